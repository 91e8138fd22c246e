import { h } from "../dom.js";
import { sentence } from "../format.js";
import { button } from "./buttons.js";
import { icon } from "./icons.js";

export const empty = (symbol, title, advice, action) =>
  h("div.empty", icon(symbol), h("strong", title), h("p", advice), action);

export const failure = (error, retry) =>
  empty("alert", "That didn't load", sentence(error.message), button("Try again", retry));

/** `tone` is `good`, `warn`, `bad` or `plain`. */
export function notice(tone, text, ...more) {
  const symbol = icon(tone === "good" ? "check" : "alert");
  return h("div.notice", { class: tone }, symbol, h("div", h("p", sentence(text)), more));
}
