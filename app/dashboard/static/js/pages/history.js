import { api, withQuery } from "../api.js";
import { fill, h } from "../dom.js";
import { timeZone } from "../format.js";
import { exportForTraining } from "../passes/editing.js";
import { filterForm } from "../passes/filters.js";
import { searchResults } from "../passes/results.js";
import { currentPlace, rememberQuery } from "../router.js";
import { debounce } from "../timing.js";
import { downloadLink } from "../ui/buttons.js";
import { pageHead } from "../ui/layout.js";
import { empty, notice } from "../ui/states.js";

export default async function historyPage({ query, signal }) {
  const names = await api.get("v1/names", {}, signal);
  const csv = downloadLink("Export CSV");
  const fault = h("div.fault", { role: "alert" });
  const searchSoon = debounce(search);
  const form = filterForm(query, names, () => {
    read(); // the export follows at once, while the table waits for a pause in typing
    searchSoon();
  });
  const results = searchResults({ seq: names.seq, signal, nothing, onBar, onErased });
  const tableCard = h("div.card", results.table);

  function read() {
    try {
      const chosen = form.read();
      csv.href = withQuery("v1/plates.csv", { ...chosen.filters, time_zone: timeZone });
      return chosen;
    } catch (problem) {
      csv.removeAttribute("href");
      return { problem };
    }
  }

  function search() {
    if (signal.aborted) return;
    const { address, filters, problem } = read();
    fill(fault, problem && notice("bad", problem.message));
    tableCard.hidden = results.chart.hidden = Boolean(problem);
    if (problem) return results.clear();
    rememberQuery(address);
    results.search(filters);
  }

  function onBar(since, until) {
    history.pushState(null, ""); // so that Back leads to the wider search
    form.narrowTo(since, until);
    search();
  }

  function onErased() {
    form.text.value = "";
    search();
  }

  search();
  return [
    pageHead("History", `Times are in ${timeZone}.`, exportForTraining(), csv),
    h("div.card.search", form.element, fault, results.chart),
    tableCard,
  ];
}

function nothing(filters) {
  if (!Object.values(filters).some(Boolean)) {
    return empty("history", "No passes yet", "Each vehicle that a camera reads is kept here.");
  }
  const link = (label, query) => h("a.button", { href: withQuery("#/history", query) }, label);
  const { text } = filters;
  if (!text || text.includes("*")) {
    return empty("search", "No pass matches", "Try fewer filters.", link("Clear the filters"));
  }
  const asPart = link(`Search for *${text.toUpperCase()}*`, {
    ...currentPlace().query,
    text: `*${text}*`,
  });
  const advice = "A search is for the whole plate. A star stands for any run of characters.";
  return empty("search", "No pass matches", advice, asPart);
}
