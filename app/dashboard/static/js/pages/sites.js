import { api, path, withQuery } from "../api.js";
import { fill, h, stylesheet } from "../dom.js";
import { count, number, timeZone } from "../format.js";
import { can } from "../session.js";
import { dayCard } from "../sites/day.js";
import { doubtsCard } from "../sites/doubts.js";
import { openCount, openSiteForm } from "../sites/forms.js";
import { span, visitsOfSite } from "../sites/visits.js";
import { repeat } from "../timing.js";
import { button } from "../ui/buttons.js";
import { formDialog } from "../ui/dialog.js";
import { field, input } from "../ui/forms.js";
import { pageHead } from "../ui/layout.js";
import { empty, notice } from "../ui/states.js";

await stylesheet("sites");

const POLL_MS = 1500;
/** Stays grow and pass their limit while nothing else changes. */
const REDRAW_MS = 10_000;

const newSite = (look) =>
  can("admin") && button("New car park", () => openSiteForm(), { symbol: "add", look });

export default async function sitesPage({ id, query, signal }) {
  const load = async () => (await api.get("v1/sites", {}, signal)).items;
  const sites = await load();
  const isNamed = (site) => site.id === id || site.name.toLowerCase() === id.toLowerCase();
  const site = id ? sites.find(isNamed) : sites[0];
  const [head, summary, page] = [h("div"), h("div.stack"), h("div.stack.site")];
  const showMissing = (all) => {
    fill(head, pageHead("Car parks", "Who is inside, and for how long.", newSite()), menu(all));
    fill(page, h("div.card", all.length || id ? noSuchSite() : noSites()));
  };
  if (!site) {
    showMissing(sites);
    return [head, page];
  }

  let shown;
  const showSite = (all) => {
    const state = JSON.stringify([all.map(({ name }) => name), { ...site, seq: null }]);
    if (state === shown) return;
    shown = state;
    fill(head, siteHead(site), menu(all, site));
    fill(summary, site.problems.map(problem), occupancy(site, changed));
  };
  let drawn;
  async function poll() {
    const all = await load();
    const current = all.find((each) => each.id === site.id);
    if (!current) return showMissing(all);
    Object.assign(site, current);
    showSite(all);
    const state = JSON.stringify([current, Math.floor(Date.now() / REDRAW_MS)]);
    if (state !== drawn) await Promise.all(cards.map((card) => card.refresh()));
    drawn = state;
  }
  function changed() {
    drawn = null;
    return poll();
  }
  const cards = [
    doubtsCard(site, changed, signal),
    dayCard(site, signal),
    visitsOfSite(site, query, changed, signal),
  ];
  showSite(sites);
  repeat(poll, POLL_MS, signal);
  return [
    head,
    fill(
      page,
      summary,
      cards.map(({ element }) => element),
    ),
  ];
}

const noSites = () =>
  empty(
    "sites",
    "No car parks yet",
    "Name the cameras at the way in and the way out, and see who is inside and for how long.",
    newSite("primary"),
  );

const noSuchSite = () => empty("sites", "No such car park", "It may have been renamed or deleted.");

const problem = (text) => notice("warn", `${text}: change this car park's settings.`);

function siteHead(site) {
  const limit = site.max_stay_s ? `Stay limit ${span(site.max_stay_s)}` : "No stay limit";
  const exempt = site.max_stay_s && site.exempt_lists.join(", ");
  return pageHead(
    site.name,
    exempt ? `${limit}, except for ${exempt}.` : `${limit}.`,
    button("Report", () => openReport(site), { symbol: "download" }),
    can("admin") && button("Settings", () => openSiteForm(site)),
    newSite(),
  );
}

function menu(sites, chosen) {
  const link = ({ id, name }) =>
    h("a.button", { href: path`#/sites/${id}`, "aria-current": id === chosen?.id && "true" }, name);
  const hasChoice = sites.some(({ id }) => id !== chosen?.id);
  return hasChoice && h("nav.actions.site-menu", { "aria-label": "Car parks" }, sites.map(link));
}

function occupancy(site, changed) {
  const { inside, capacity, free, unidentified } = site;
  const [figure, meaning] = capacity
    ? [free ? number(free) : "Full", free ? `${free === 1 ? "space" : "spaces"} free` : ""]
    : [number(inside), "inside"];
  const details = [
    capacity && `${number(inside)} inside, of ${count(capacity, "space")}`,
    unidentified && `${number(unidentified)} counted by hand, with no plate`,
  ];
  const share = { width: `${Math.min(100, (100 * inside) / capacity)}%` };
  return h(
    "section.card.card-body.occupancy",
    { class: free === 0 && "bad", "aria-label": "Occupancy" },
    h("p", h("strong", figure), " ", meaning),
    can("operator") && button("Set the count", () => openCount(site, changed)),
    capacity && h("div.gauge", h("span", { style: share })),
    h("p.muted", details.filter(Boolean).join(" · ")),
  );
}

function openReport(site) {
  const zone = site.time_zone ?? timeZone;
  const today = new Date().toLocaleDateString("sv", { timeZone: zone });
  const dayField = (label, name, value) =>
    field(label, input(name, { type: "date", value, required: true }));
  const days = h(
    "div.pair",
    dayField("First day", "first", `${today.slice(0, 8)}01`),
    dayField("Last day", "last", today),
  );
  async function submit(values) {
    const [url, query] = [path`v1/sites/${site.id}/report`, { ...values, time_zone: zone }];
    await api.get(url, query); // a refusal belongs in the form, and not in a file
    h("a", { href: withQuery(`${url}.csv`, query), download: "" }).click();
  }
  const fields = [h("p.muted", `A CSV file with a row for each day, in ${zone} time.`), days];
  formDialog({ title: `Report of ${site.name}`, fields, action: "Download", submit });
}
