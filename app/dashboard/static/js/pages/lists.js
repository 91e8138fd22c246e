import { api, path, withQuery } from "../api.js";
import { fill, h } from "../dom.js";
import { number, timeZone } from "../format.js";
import { entriesTable } from "../lists/entries.js";
import { openEntryForm } from "../lists/entry-form.js";
import { openImport } from "../lists/import-form.js";
import { openListSettings, openNewList } from "../lists/list-form.js";
import { isAdmin } from "../session.js";
import { debounce } from "../timing.js";
import { button, downloadLink } from "../ui/buttons.js";
import { input } from "../ui/forms.js";
import { cardHead, pageHead } from "../ui/layout.js";
import { empty } from "../ui/states.js";

export default async function listsPage({ id, signal }) {
  const load = async () => (await api.get("v1/lists", {}, signal)).items;
  const lists = await load();
  const newList = () =>
    isAdmin() && button("New list", openNewList, { symbol: "add", look: "primary" });
  const head = pageHead("Lists", "A pass says which lists its plate is on.", newList());
  if (!lists.length) {
    const advice =
      "Keep residents, staff or blocked vehicles in a list, and see at once who is at the gate.";
    return [head, h("div.card", empty("lists", "No lists yet", advice, newList()))];
  }
  const list = lists.find(({ name }) => name === id) ?? lists[0];
  const menu = h("nav.list-menu", { "aria-label": "Lists" });
  const showMenu = (current) =>
    fill(
      menu,
      current.map((each) => menuLink(each, list)),
    );
  const recount = async () => {
    const current = await load();
    Object.assign(
      list,
      current.find(({ name }) => name === list.name),
    );
    showMenu(current);
  };
  showMenu(lists);
  return [head, h("div.with-menu", menu, listCard(list, recount, signal))];
}

const menuLink = ({ name, entries }, chosen) =>
  h(
    "a",
    { href: path`#/lists/${name}`, "aria-current": name === chosen.name && "true" },
    h("span.clipped", name),
    h("span.muted", number(entries)),
  );

function listCard(list, recount, signal) {
  const loadEntries = () => entries.load({ search: search.value.trim() });
  const changed = () => Promise.all([loadEntries(), recount()]);
  const entries = entriesTable(list, changed, signal);
  const search = input("search", {
    type: "search",
    placeholder: "Search plates and labels",
    "aria-label": "Search this list",
    oninput: debounce(loadEntries),
  });
  const outcome = h("div.outcome", { role: "status" });
  const imported = (notice) => changed().then(() => fill(outcome, notice));
  loadEntries();

  const title = [
    list.name,
    h(
      "span.badge",
      { class: list.near_matches && "warn" },
      list.near_matches ? "Near matches" : "Exact matches",
    ),
  ];
  const head = cardHead(
    title,
    isAdmin() && button("Import", () => openImport(list, imported), { symbol: "upload" }),
    downloadLink(
      "Export",
      withQuery(path`v1/lists/${list.name}/entries.csv`, { time_zone: timeZone }),
    ),
    isAdmin() && button("Settings", () => openListSettings(list)),
  );
  const add = button("Add plate", () => openEntryForm({ lists: [list.name], onSaved: changed }), {
    symbol: "add",
  });
  return h(
    "section.card.list",
    head,
    h("div.toolbar", search, isAdmin() && add),
    outcome,
    entries.element,
  );
}
