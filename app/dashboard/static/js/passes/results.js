import { h } from "../dom.js";
import { clock, nearDay, words } from "../format.js";
import { debounce } from "../timing.js";
import { pagedTable } from "../ui/paged-table.js";
import { followChanges, isGone } from "./changes.js";
import { passChart } from "./chart.js";
import { openPass } from "./details.js";
import {
  confidence,
  isBlocked,
  matchBadges,
  plateChip,
  plateThumbnail,
  reviewBadge,
  vehicleWords,
} from "./parts.js";

const HEADINGS = ["Picture", "Plate", "Time", "Camera", "Vehicle", "Lists", "Confidence"];

/**
 * The chart and the table of one search, which follow corrections and erasures.
 * `onErased` is called in place of searching again for a plate that has gone, since that search
 * would write its text back into the audit log. `onChanged` is called for other changes to its passes.
 */
export function searchResults({ seq, signal, nothing, onBar, onErased, onChanged }) {
  const chart = passChart(onBar, signal);
  const options = { url: "v1/plates", className: "passes", headings: HEADINGS };
  const table = pagedTable({ ...options, row, nothing, signal });
  const rows = () => [...table.element.querySelectorAll("tbody tr")];
  let filters, total;
  let news = noNews();

  async function search(wanted) {
    [filters, news] = [wanted, noNews()];
    table.load(filters);
    total = await chart.load(filters);
  }

  async function catchUp() {
    const [{ removed, corrected }, before, searched] = [news, total, filters];
    news = noNews();
    if (signal.aborted || !filters) return;
    if (removed.some(wasLastOf)) return onErased();
    const isStale = rows().some(({ dataset }) => corrected.includes(dataset.id));
    if (isStale || (removed.length && !rows().length)) refreshTable();
    total = await chart.load(filters);
    const mayHaveJoined = corrected.length > 0 && total !== before && filters === searched;
    if (mayHaveJoined && !isStale) refreshTable();
    if (isStale || mayHaveJoined || removed.length) onChanged?.();
  }

  function wasLastOf(text) {
    if (!filters.text || /[*?]/.test(filters.text)) return false;
    const typed = filters.text.toUpperCase().replace(/[^\p{L}\p{M}\p{N}]/gu, "");
    const left = rows().map(({ dataset }) => dataset.text);
    return !left.length || (text === typed && !left.includes(text));
  }

  let focusedId;
  const noteFocus = ({ target }) => (focusedId = target.closest("tr")?.dataset.id);
  document.addEventListener("focusin", noteFocus, { signal });

  async function refreshTable() {
    await table.refresh();
    if (!focusedId || document.activeElement !== document.body) return;
    const replacement = rows().find(({ dataset }) => dataset.id === focusedId);
    replacement?.querySelector("button").focus({ preventScroll: true });
  }

  const catchUpSoon = debounce(catchUp, 150);
  function receive(change) {
    if (change.corrected) news.corrected.push(change.corrected.id);
    for (const gone of rows().filter(({ dataset }) => isGone(dataset, change))) {
      news.removed.push(gone.dataset.text);
      gone.remove();
    }
    catchUpSoon();
  }
  followChanges(receive, signal, seq);

  function clear() {
    filters = undefined;
    chart.clear();
  }
  return { chart: chart.element, table: table.element, search, clear };
}

const noNews = () => ({ removed: [], corrected: [] });

function row(pass) {
  const attributes = {
    "data-id": pass.id,
    "data-text": pass.text,
    class: isBlocked(pass) && "blocked",
    onclick: () => openPass(pass.id),
  };
  const open = h("button.bare", { type: "button" }, plateChip(pass.display_text));
  const place = [...pass.zones, pass.direction && words(pass.direction)].filter(Boolean);
  const time = h("time", { datetime: pass.first_seen }, clock(pass.first_seen));
  return h(
    "tr",
    attributes,
    h("td", plateThumbnail(pass)),
    h("td", h("span.line", open, reviewBadge(pass))),
    h("td.when", h("span.muted", nearDay(pass.first_seen)), " ", time),
    h("td", pass.camera, place.length > 0 && h("span.muted", ` · ${place.join(" · ")}`)),
    h(
      "td",
      vehicleWords(pass, false),
      pass.vehicle.view && h("span.muted.view", pass.vehicle.view),
    ),
    h("td.lists", matchBadges(pass)),
    h("td", confidence(pass.confidence)),
  );
}
