import { h } from "../dom.js";

export const pageHead = (title, subtitle, ...actions) =>
  h("div.page-head", h("div", h("h1", title), h("p.muted", subtitle)), h("div.actions", actions));

export const cardHead = (title, ...actions) =>
  h("div.card-head", h("h2", title), h("div.actions", actions));

/** Names and their values. One without a value is left out. */
export function facts(values) {
  const given = Object.entries(values).filter(([, value]) => value);
  return h(
    "dl.facts",
    given.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

export function table(className, headings, body) {
  const cells = headings.map((heading) => h("th", { scope: "col" }, heading));
  return h("table", { class: className }, h("thead", h("tr", cells)), body);
}
