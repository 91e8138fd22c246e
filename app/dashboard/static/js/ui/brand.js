import { h } from "../dom.js";
import { iconButton } from "./buttons.js";

export const brand = (href = "#/live") =>
  h("a.brand", { href }, h("img", { src: "assets/logo.svg", alt: "" }), "Platewatch");

export const themeButton = () => iconButton("theme", "Switch between light and dark", switchTheme);

/** Switching back to the system's theme follows the system again. */
function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (dataset.theme || system) === "dark" ? "light" : "dark";
  dataset.theme = next === system ? "" : next;
  localStorage.setItem("theme", dataset.theme);
}
