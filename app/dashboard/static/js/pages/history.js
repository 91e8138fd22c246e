import { api, withQuery } from "../api.js";
import { h } from "../dom.js";
import { clock, nearDay, timeZone } from "../format.js";
import { hourChart } from "../passes/chart.js";
import { openPass } from "../passes/details.js";
import { filterForm, filtersOf } from "../passes/filters.js";
import {
  confidence,
  correctedBadge,
  matchBadges,
  plateChip,
  plateThumbnail,
} from "../passes/parts.js";
import { currentPlace, rememberQuery } from "../router.js";
import { downloadLink } from "../ui/buttons.js";
import { pageHead } from "../ui/layout.js";
import { pagedTable } from "../ui/paged-table.js";
import { empty } from "../ui/states.js";

const HEADINGS = ["Picture", "Plate", "Time", "Camera", "Lists", "Confidence"];

export default async function historyPage({ query, signal }) {
  const [cameras, lists] = await Promise.all(
    ["v1/cameras", "v1/lists"].map(async (url) => (await api.get(url, {}, signal)).items),
  );
  const csv = downloadLink("Export CSV");
  const corrections = downloadLink("Export corrections", "v1/corrections.zip");
  corrections.title = "A labelled folder for platewatch train and evaluate";
  const filters = filterForm(query, { cameras, lists }, search);
  const chart = hourChart(filters.narrowTo, signal);
  const passes = pagedTable({
    url: "v1/plates",
    className: "passes",
    headings: HEADINGS,
    row,
    nothing,
    signal,
  });

  function search(values) {
    if (signal.aborted) return;
    rememberQuery(values);
    const chosen = filtersOf(values);
    csv.href = withQuery("v1/plates.csv", chosen);
    chart.load(chosen);
    passes.load(chosen);
  }

  search(query);
  return [
    pageHead("History", `Times are in ${timeZone}.`, corrections, csv),
    h("div.card", filters.element, chart.element),
    h("div.card", passes.element),
  ];
}

/** A row follows its own pass after an edit, so the reader keeps their place in a long table. */
function row(pass) {
  const onclick = ({ currentTarget: { parentElement: body } }) =>
    openPass(pass.id, (change) => follow(body, change));
  return h("tr", { "data-id": pass.id, "data-text": pass.text, onclick }, cells(pass));
}

function follow(body, { corrected, deleted }) {
  for (const each of [...body.rows]) {
    const { id, text } = each.dataset;
    if (id === corrected?.id) each.replaceWith(row(corrected));
    if (deleted && (id === deleted.id || text === deleted.text)) each.remove();
  }
}

function cells(pass) {
  const open = h("button.bare", { type: "button" }, plateChip(pass.text));
  return [
    h("td", plateThumbnail(pass)),
    h("td", h("span.line", open, correctedBadge(pass))),
    h("td", h("span.muted", nearDay(pass.first_seen)), " ", clock(pass.first_seen)),
    h("td", pass.camera, pass.zones.length > 0 && h("span.muted", ` · ${pass.zones.join(", ")}`)),
    h("td", matchBadges(pass)),
    h("td", confidence(pass.confidence)),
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
