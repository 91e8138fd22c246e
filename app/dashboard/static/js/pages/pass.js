import { h } from "../dom.js";
import { timeZone } from "../format.js";
import { passView } from "../passes/details.js";
import { goTo } from "../router.js";
import { pageHead } from "../ui/layout.js";

export default async function passPage({ id, signal }) {
  const view = passView(id, { signal, show: (other) => goTo(`#/passes/${other}`) });
  await view.loaded;
  return [
    pageHead("Pass", `Times are in ${timeZone}.`),
    h("div.card", h("div.card-body", view.element)),
  ];
}
