import { fill, h } from "../dom.js";
import { notice } from "./states.js";

export const input = (name, attributes) =>
  h("input", { name, autocomplete: "off", spellcheck: "false", ...attributes });

/** `options` are pairs of value and text. */
export function select(name, options, chosen = "") {
  const option = ([value, text]) => h("option", { value, selected: value === chosen }, text);
  return h("select", { name }, options.map(option));
}

export const field = (label, control, hint) =>
  h("div.field", h("label", h("span", label), control), hint && h("small", hint));

export function checkbox(name, label, checked, { value = "true", hint } = {}) {
  const box = h("input", { type: "checkbox", name, value, checked: Boolean(checked) });
  return h("div.choice", h("label", box, label), hint && h("small", hint));
}

export const valuesOf = (element) => Object.fromEntries(new FormData(element));

/** A form that shows why `submit` failed, and keeps what was typed. */
export function form(fields, buttons, submit) {
  const fault = h("div.fault", { role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    const pressed = element.querySelector("[type=submit]");
    if (pressed.ariaBusy) return;
    pressed.ariaBusy = "true";
    fill(fault);
    await submit(valuesOf(element), element).catch((e) => fill(fault, notice("bad", e.message)));
    pressed.ariaBusy = null;
  }
  const element = h("form.stack", { onsubmit }, fields, fault, h("div.actions.end", buttons));
  return element;
}

export const submitButton = (label, look = "primary") =>
  h("button.button", { type: "submit", class: look }, label);
