import { h } from "../dom.js";
import { sentence } from "../format.js";

const SHOWN_MS = { good: 3500, bad: 8000 };

export function toast(message, tone = "good") {
  document.querySelector(".toast")?.remove();
  // As a popover it shows above an open dialog.
  const element = h("div.toast", { class: tone, popover: "manual", role: "status" });
  document.body.append(element);
  element.showPopover();
  element.textContent = sentence(message);
  setTimeout(() => element.remove(), SHOWN_MS[tone]);
}
