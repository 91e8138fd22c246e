import { api, path, withQuery } from "../api.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { plateChip } from "../passes/parts.js";
import { can } from "../session.js";
import { newestOnly } from "../timing.js";
import { button, iconButton } from "../ui/buttons.js";
import { formDialog } from "../ui/dialog.js";
import { checkbox } from "../ui/forms.js";
import { table } from "../ui/layout.js";
import { empty, failure, notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";
import { openEntryForm } from "./entry-form.js";
import { lapse, timesAndUses } from "./limits.js";

const PAGE_SIZE = 50;
const MAX_PAGE_SIZE = 1000;

/** `load(search)` starts the table over. `reload()` keeps as many rows as it shows. */
export function entriesTable(list, onChanged, signal) {
  const url = path`v1/lists/${list.id}/entries`;
  const element = h("div.paged");
  const nextSignal = newestOnly(signal);
  let shown = { search: "", items: [], next: null };

  async function grow({ search, items, next }, size) {
    const current = nextSignal();
    try {
      do {
        const limit = Math.min(size - items.length, MAX_PAGE_SIZE);
        const page = await api.get(url, { search, limit, cursor: next }, current);
        [items, next] = [[...items, ...page.items], page.next];
      } while (next && items.length < size);
      shown = { search, items, next };
      fill(element, items.length ? rows() : nothing(search));
    } catch (error) {
      if (!current.aborted) fill(element, failure(error, reload));
    }
  }
  const load = (search) => grow({ search, items: [] }, PAGE_SIZE);
  const reload = () =>
    grow({ search: shown.search, items: [] }, Math.max(shown.items.length, PAGE_SIZE));

  async function showMore() {
    const first = shown.items.length;
    await grow(shown, first + PAGE_SIZE);
    element.querySelector("tbody")?.rows[first]?.querySelector("a").focus({ preventScroll: true });
  }

  function rows() {
    const headings = ["Plate", "Label", "Valid", "Cameras", h("span.unseen", "Actions")];
    const body = h("tbody", shown.items.map(row));
    const more = shown.next && button("Show more", showMore);
    return [table("entries", headings, body), h("div.more", more)];
  }

  function row(entry) {
    const history = { href: withQuery("#/history", { text: entry.plate }), title: "Its passes" };
    const limits = timesAndUses(entry).map((limit) => h("div", limit));
    const change = () => openEntryForm({ lists: [list], entry, onSaved: onChanged });
    const tools = () => [
      iconButton("edit", `Change ${entry.plate}`, change),
      iconButton("delete", `Remove ${entry.plate}`, () => confirmRemoval(list, entry, onChanged)),
    ];
    return h(
      "tr",
      h("td", h("a.bare", history, plateChip(entry.display_text))),
      h("td", h("span.line", entry.label !== "" && h("bdi", entry.label), badges(list, entry))),
      h("td", limits.length ? limits : h("span.muted", "Always")),
      h("td", entry.cameras.join(", ") || h("span.muted", "All cameras")),
      h("td", can("operator") && tools()),
    );
  }

  return { element, load, reload };
}

const nothing = (search) =>
  search
    ? empty("search", "No entry matches", "A search looks in plates and labels.")
    : empty("lists", "This list is empty", "Add a plate, or import a spreadsheet.");

function badges(list, entry) {
  const repeats = entry.others.filter((other) => other.list === list.name).length;
  const block = list.kind === "allow" && entry.others.find(({ kind }) => kind === "block");
  return [
    lapse(entry) && h("span.badge.warn", lapse(entry)),
    repeats > 0 && h("span.badge.warn", `Listed ${repeats + 1} times`),
    block && h("span.badge.bad", `Also on ${block.list}`),
  ];
}

/** The plate's entries are asked for afresh, since another tab may have added one. */
async function confirmRemoval(list, entry, onRemoved) {
  const url = path`v1/lists/${list.id}/entries`;
  const { items } = await api.get(url, { plate: entry.display_text });
  const others = items.filter(({ id }) => id !== entry.id).length;
  const more = count(others, "other entry", "other entries");

  async function submit({ all }) {
    await api.delete(`${url}/${entry.id}`, { others: all }).finally(onRemoved);
    if (others && !all) toast(`${entry.plate} is still on ${list.name}, by ${more}`, "bad");
  }
  const fields = others
    ? [
        notice("warn", `It has ${more} on ${list.name}, by which it would still match.`),
        checkbox("all", "Remove all of its entries"),
      ]
    : h("p", `It comes off ${list.name} at once.`);
  formDialog({ title: `Remove ${entry.plate}?`, fields, action: "Remove", look: "danger", submit });
}
