import { api, withQuery } from "../api.js";
import { fill, h } from "../dom.js";
import { moment, timeZone } from "../format.js";
import { addToList, openErasure } from "../passes/editing.js";
import { plateChip, vehicleWords } from "../passes/parts.js";
import { searchResults } from "../passes/results.js";
import { goTo } from "../router.js";
import { can } from "../session.js";
import { visitsCard } from "../sites/visits.js";
import { button, downloadLink } from "../ui/buttons.js";
import { pageHead } from "../ui/layout.js";
import { empty } from "../ui/states.js";

/** All that is known of one plate. */
export default async function platePage({ id: typed, signal }) {
  const { items, seq } = await api.get("v1/plates", { text: typed, limit: 1 }, signal);
  const [latest] = items;
  // The search also finds a twin, such as MA1123 for MAI123, whose name this page must not take.
  const plate = latest?.text === typed ? latest : { text: typed, display_text: typed };
  const inHistory = (query) => withQuery("#/history", { text: typed, ...query });
  const nothing = () =>
    empty(
      "search",
      "No pass has this plate",
      "It may have been misread, or its passes deleted.",
      h("a.button", { href: inHistory({ fuzzy: true }) }, "Search for near matches"),
    );
  const visits = h("div.plate-visits", visitsCard(typed, signal));
  const results = searchResults({
    seq,
    signal,
    nothing,
    onBar: (since, until) => goTo(inHistory({ period: "custom", since, until })),
    onErased: () => location.replace("#/history"),
    onChanged: () => fill(visits, visitsCard(typed, signal)),
  });
  results.search({ text: typed });

  const csv = withQuery("v1/plates.csv", { text: typed, time_zone: timeZone });
  const actions = [
    can("operator") && button("Add to a list", () => addToList(plate), { symbol: "lists" }),
    latest && downloadLink("Export CSV", csv),
    latest && can("admin") && button("Erase", () => openErasure(plate), { symbol: "delete" }),
  ];
  return [
    pageHead(
      h("span.headline", plateChip(plate.display_text)),
      latest && lastSeen(latest),
      actions,
    ),
    latest && h("div.card", results.chart),
    visits,
    h("div.card", results.table),
  ];
}

function lastSeen(pass) {
  const vehicle = vehicleWords(pass, false);
  return `${vehicle && `${vehicle}. `}Last seen ${moment(pass.first_seen)}, at ${pass.camera}.`;
}
