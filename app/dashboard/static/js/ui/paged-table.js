import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { newestOnly } from "../timing.js";
import { button } from "./buttons.js";
import { table } from "./layout.js";
import { failure } from "./states.js";

const PAGE_SIZE = 50;

/** A table of an API collection that grows by pages. `load(query)` starts it over. */
export function pagedTable({ url, className, headings, row, nothing, signal }) {
  const element = h("div.paged");
  const nextSignal = newestOnly(signal);

  async function load(query) {
    const current = nextSignal();
    const body = h("tbody");
    const more = h("div.more");
    async function append(cursor) {
      const { items, next } = await api.get(url, { ...query, limit: PAGE_SIZE, cursor }, current);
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

  return { element, load };
}
