import { h } from "../dom.js";
import { icon } from "./icons.js";
import { toast } from "./toast.js";

/** While an async action runs its button looks busy, and a failure is shown. */
function act(action) {
  return async ({ currentTarget: pressed }) => {
    if (pressed.ariaBusy) return;
    pressed.ariaBusy = "true";
    try {
      await action();
    } catch (error) {
      if (error.name !== "AbortError") toast(error.message, "bad");
    }
    pressed.ariaBusy = null;
  };
}

/** `look` is `primary`, `danger` or `quiet`. */
export const button = (label, action, { symbol, look } = {}) =>
  h(
    "button.button",
    { type: "button", class: look, onclick: act(action) },
    symbol && icon(symbol),
    label,
  );

export function iconButton(symbol, label, action) {
  const attributes = { type: "button", title: label, "aria-label": label, onclick: act(action) };
  return h("button.button.quiet.square", attributes, icon(symbol));
}

export const downloadLink = (label, href) =>
  h("a.button", { href, download: "" }, icon("download"), label);
