import { api, path, withQuery } from "../api.js";
import { fill, h } from "../dom.js";
import { moment, number, sentence, timeZone } from "../format.js";
import { entriesTable } from "../lists/entries.js";
import { openEntryForm } from "../lists/entry-form.js";
import { openImport } from "../lists/import-form.js";
import { openListSettings, openNewList } from "../lists/list-form.js";
import { can } from "../session.js";
import { debounce } from "../timing.js";
import { button, downloadLink } from "../ui/buttons.js";
import { confirmDialog } from "../ui/dialog.js";
import { input } from "../ui/forms.js";
import { cardHead, pageHead } from "../ui/layout.js";
import { empty, notice } from "../ui/states.js";

const KIND_TONES = { allow: "good", block: "bad", watch: "listed" };

export default async function listsPage({ id, signal }) {
  const load = async () => (await api.get("v1/lists", {}, signal)).items;
  const lists = await load();
  const newList = () =>
    can("operator") && button("New list", openNewList, { symbol: "add", look: "primary" });
  const head = pageHead("Lists", "A pass says which lists its plate is on.", newList());
  if (!lists.length && !id) {
    const advice =
      "Keep residents, staff or blocked vehicles in a list, and see at once who is at the gate.";
    return [head, h("div.card", empty("lists", "No lists yet", advice, newList()))];
  }
  const list = id ? await api.get(path`v1/lists/${id}`, {}, signal).catch(refusal) : lists[0];
  const menu = h("nav.list-menu", { "aria-label": "Lists" });
  const showMenu = (current) =>
    fill(
      menu,
      current.map((each) => menuLink(each, list)),
    );
  const refresh = async () => {
    const current = await load();
    Object.assign(
      list,
      current.find((each) => each.id === list.id),
    );
    showMenu(current);
  };
  showMenu(lists);
  const card = list.id ? listCard(list, refresh, signal) : noSuchList(id, list.detail);
  return [head, h("div.with-menu", menu, card)];
}

const refusal = (error) =>
  error.answer?.detail?.startsWith?.("no such list") ? error.answer : Promise.reject(error);

function noSuchList(name, detail) {
  const renamed = detail.split(/: (.*)/)[1];
  const advice = renamed ? `${sentence(renamed)}.` : `No list is named ${name}.`;
  return h("div.card", empty("lists", "No such list", advice));
}

const menuLink = ({ id, name, kind, entries }, chosen) =>
  h(
    "a",
    { href: path`#/lists/${name}`, "aria-current": id === chosen.id && "true" },
    h("span.clipped", name),
    h("span.muted", kind !== "allow" && `${kind} · `, number(entries)),
  );

function listCard(list, refresh, signal) {
  const [title, outcome, undo] = [h("span.line"), h("div", { role: "status" }), h("div")];
  const showList = () => {
    const near = list.near_matches && h("span.badge.warn", "Near matches");
    const kind = h("span.badge", { class: KIND_TONES[list.kind] }, sentence(list.kind));
    fill(title, list.name, kind, near);
    fill(undo, can("operator") && list.last_import && lastImport(list, report));
  };
  const changed = () => Promise.all([entries.reload(), refresh()]).then(showList);
  const report = (done) => changed().then(() => fill(outcome, done));
  const entries = entriesTable(list, changed, signal);
  const search = input("search", {
    type: "search",
    dir: "auto",
    placeholder: "Search plates and labels",
    "aria-label": "Search this list",
    oninput: debounce(() => entries.load(search.value.trim())),
  });
  entries.load("");
  showList();

  const file = withQuery(path`v1/lists/${list.id}/entries.csv`, { time_zone: timeZone });
  const head = cardHead(
    title,
    can("operator") && button("Import", () => openImport(list, report), { symbol: "upload" }),
    downloadLink("Export", file),
    can("operator") && button("Settings", () => openListSettings(list)),
  );
  const addPlate = () => openEntryForm({ lists: [list], onSaved: changed });
  const add = can("operator") && button("Add plate", addPlate, { symbol: "add" });
  const toolbar = h("div.toolbar", search, add);
  return h("section.card.list", head, toolbar, h("div.outcome", outcome, undo), entries.element);
}

function lastImport(list, report) {
  const { at, added, changed, removed } = list.last_import;
  const counts = `${number(added)} added, ${number(changed)} changed, ${number(removed)} removed`;
  const undo = () =>
    api
      .post(withQuery(path`v1/lists/${list.id}/import/undo`, { at }))
      .then(() => report(notice("good", "The import is undone.")));
  const consequence = `This takes back what it did: ${counts}. Other edits since then stay.`;
  const confirm = () => confirmDialog("Undo the last import?", consequence, "Undo", undo);
  const action = button("Undo import", confirm, { look: "link" });
  return h("p.muted", `Last import, ${moment(at)}: ${counts}. `, action);
}
