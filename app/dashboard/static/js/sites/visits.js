import { api, path } from "../api.js";
import { fill, h, stylesheet } from "../dom.js";
import { duration, nearDay, shortClock } from "../format.js";
import { followChanges } from "../passes/changes.js";
import { openPass } from "../passes/details.js";
import { matchBadges, plateLink } from "../passes/parts.js";
import { rememberQuery } from "../router.js";
import { can } from "../session.js";
import { debounce } from "../timing.js";
import { button } from "../ui/buttons.js";
import { confirmDialog } from "../ui/dialog.js";
import { input } from "../ui/forms.js";
import { cardHead } from "../ui/layout.js";
import { pagedTable } from "../ui/paged-table.js";
import { empty } from "../ui/states.js";

await stylesheet("sites");

const VIEWS = {
  inside: { title: "Inside", query: { status: "inside" }, nothing: "Nobody is inside" },
  overstays: { title: "Overstays", query: { overstayed: true }, nothing: "No overstays" },
  all: { title: "All visits", query: {}, nothing: "No visits yet" },
};
const WITHOUT_EXIT = {
  inside: "Inside",
  reentered: "Not seen: it came again",
  expired: "Not seen: expired",
  closed: "Not seen: closed",
  refused: "Turned away",
};

export const span = (seconds) => duration(0, 1000 * seconds).replace(" 0 min", "");
export const when = (time) => `${nearDay(time)}, ${shortClock(time)}`;

const passButton = (pass, time) => button(when(time), () => openPass(pass.id), { look: "link" });

function row(visit, first, last) {
  const { entry, exit, entered, exited, status, overstayed } = visit;
  const until = status === "inside" ? Math.max(Date.now(), Date.parse(entered)) : exited;
  const cell = (label, ...content) => h("td", { "data-label": label }, content);
  const lacking = (text) => h("span.muted", text);
  return h(
    "tr",
    h("td", first),
    cell(
      "In",
      entry ? passButton(entry, entered) : lacking(status === "doubtful" ? "In doubt" : "Not seen"),
    ),
    cell("Out", exit ? passButton(exit, exited) : lacking(WITHOUT_EXIT[status])),
    h(
      "td",
      h(
        "span.line",
        entered && until && duration(entered, until),
        overstayed && h("span.badge.bad", "Overstay"),
      ),
    ),
    h("td", last),
  );
}

function closeButton(visit, changed) {
  const close = () => api.post(path`v1/visits/${visit.id}/close`).then(changed);
  const consequence = "It no longer counts as inside. If it is seen leaving, its stay is recorded.";
  const confirm = () =>
    confirmDialog(`Close the visit of ${visit.display_text}?`, consequence, "Close visit", close);
  return (
    can("operator") && visit.status === "inside" && button("Close", confirm, { look: "quiet" })
  );
}

/** Who is inside, the overstays, or all. */
export function visitsOfSite(site, query, changed, signal) {
  let view = Object.hasOwn(VIEWS, query.view) ? query.view : "inside";
  const afterClosing = () => Promise.all([changed(), search.value && table.refresh()]);
  const plateOf = (visit) =>
    h("span.line", plateLink(visit), matchBadges(visit.entry ?? visit.exit));
  const table = pagedTable({
    url: "v1/visits",
    className: "visits",
    headings: ["Plate", "In", "Out", "Stay", h("span.unseen", "Actions")],
    row: (visit) => row(visit, plateOf(visit), closeButton(visit, afterClosing)),
    nothing: ({ text }) => empty("sites", text ? "No such plate here" : VIEWS[view].nothing),
    signal,
  });
  const tabs = h("div.actions");
  const search = input("text", {
    type: "search",
    dir: "auto",
    maxlength: 30,
    placeholder: "Find a plate",
    "aria-label": "Find a plate",
    oninput: debounce(load),
  });
  for (const [name, { title }] of Object.entries(VIEWS)) {
    const choose = () => {
      view = name;
      rememberQuery({ view });
      return load();
    };
    tabs.append(Object.assign(button(title, choose), { name }));
  }
  function load() {
    for (const tab of tabs.children) tab.ariaCurrent = tab.name === view ? "true" : null;
    const text = search.value.trim();
    return table.load({ site: site.id, ...VIEWS[view].query, text: text && `*${text}*` });
  }
  load();
  followChanges(() => search.value && table.refresh(), signal);
  const element = h(
    "section.card",
    { "aria-label": "Visits" },
    h("div.card-head", tabs, search),
    table.element,
  );
  // Each search is written to the audit log, so one is not repeated by itself.
  return { element, refresh: () => search.value || table.refresh() };
}

/** One plate's visits to all car parks. It stays hidden if there are none. */
export function visitsCard(text, signal) {
  const element = h("section.card", { hidden: true, "aria-label": "Visits" });
  const table = pagedTable({
    url: "v1/visits",
    className: "visits",
    headings: ["Car park", "In", "Out", "Stay", h("span.unseen", "Actions")],
    row: (visit) =>
      row(
        visit,
        h("a", { href: path`#/sites/${visit.site_id}` }, visit.site),
        closeButton(visit, table.refresh),
      ),
    nothing: () => null,
    signal,
  });
  table.load({ text }).then(() => (element.hidden = !table.element.hasChildNodes()));
  return fill(element, cardHead("Visits"), table.element);
}
