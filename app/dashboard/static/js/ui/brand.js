import { h } from "../dom.js";

export const brand = () =>
  h("a.brand", { href: "#/live" }, h("img", { src: "assets/logo.svg", alt: "" }), "Platewatch");

/** Switching back to the system's theme follows the system again. */
export function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (dataset.theme || system) === "dark" ? "light" : "dark";
  dataset.theme = next === system ? "" : next;
  localStorage.setItem("theme", dataset.theme);
}
