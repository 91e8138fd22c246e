import { h } from "../dom.js";
import { button, iconButton } from "./buttons.js";
import { form, submitButton } from "./forms.js";

export function openDialog(title, content, className) {
  const head = h(
    "div.card-head",
    h("h2", title),
    iconButton("close", "Close", () => dialog.close()),
  );
  const attributes = {
    class: className,
    "aria-label": title,
    tabindex: -1,
    onclose: () => dialog.remove(),
  };
  const dialog = h("dialog", attributes, head, h("div.card-body", content));
  document.body.append(dialog);
  dialog.showModal();
  (dialog.querySelector("input:enabled") ?? dialog).focus();
  return dialog;
}

/** Stays open, with the cause shown, until `submit` succeeds. */
export function formDialog({ title, fields, action, look, extra, submit }) {
  const buttons = [extra, button("Cancel", () => dialog.close()), submitButton(action, look)];
  const submitAndClose = async (...given) => {
    await submit(...given);
    dialog.close();
  };
  const dialog = openDialog(title, form(fields, buttons, submitAndClose));
  return dialog;
}

export const confirmDialog = (title, consequence, action, submit) =>
  formDialog({ title, fields: h("p", consequence), action, look: "danger", submit });
