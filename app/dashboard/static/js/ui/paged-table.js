import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { newestOnly } from "../timing.js";
import { button } from "./buttons.js";
import { table } from "./layout.js";
import { failure } from "./states.js";

const PAGE_SIZE = 50;
const MAX_PAGE_SIZE = 1000;

/** A table of an API collection that grows by pages. `load(query)` starts it over. */
export function pagedTable({ url, className, headings, row, nothing, signal }) {
  const element = h("div.paged");
  const nextSignal = newestOnly(signal);

  let shownQuery;

  async function load(query, firstSize = PAGE_SIZE) {
    shownQuery = query;
    const current = nextSignal();
    const body = h("tbody");
    const more = h("div.more");
    async function append(cursor) {
      const limit = cursor ? PAGE_SIZE : firstSize;
      const { items, next } = await api.get(url, { ...query, limit, cursor }, current);
      const rows = items.map(row);
      body.append(...rows);
      if (cursor) rows[0]?.querySelector("button")?.focus({ preventScroll: true });
      fill(more, next && button("Show more", () => append(next)));
    }
    const content = await append().then(
      () => (body.rows.length ? [table(className, headings, body), more] : nothing(query)),
      (error) => failure(error, () => load(query)),
    );
    if (!current.aborted) fill(element, content);
  }

  /** Loads as many rows as are shown, so that the reader keeps their place. */
  function refresh() {
    const shown = element.querySelector("tbody")?.rows.length ?? 0;
    return load(shownQuery, Math.min(Math.max(shown, PAGE_SIZE), MAX_PAGE_SIZE));
  }

  return { element, load, refresh };
}
