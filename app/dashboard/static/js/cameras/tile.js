import { path } from "../api.js";
import { fill, h } from "../dom.js";
import { can } from "../session.js";
import { button } from "../ui/buttons.js";
import { empty } from "../ui/states.js";
import { openCameraForm } from "./form.js";
import { stateBadge, streamSummary } from "./health.js";
import { screen } from "./screen.js";

/** A camera's picture and health, as a link to its page. `footer` adds lines about it. */
export function tile(camera, signal, footer = () => null) {
  const picture = screen(camera, signal);
  const [head, foot] = [h("div.card-head"), h("div.tile-foot")];
  const element = h(
    "a.card.tile",
    { href: path`#/cameras/${camera.id}` },
    head,
    picture.element,
    foot,
  );
  function update(current) {
    fill(
      head,
      h("h2.clipped", current.name),
      h("span.line", h("span.muted", streamSummary(current)), stateBadge(current)),
    );
    fill(foot, footer(current));
    picture.showState(current);
    picture.showAreas(current);
  }
  return { element, update };
}

export const addCameraButton = () =>
  can("admin") &&
  button("Add camera", () => openCameraForm(), { symbol: "add", look: "primary" });

export function noCameras() {
  const advice = can("admin")
    ? "Search the network for one, or type its address."
    : "An admin can add one.";
  return h("div.card.no-cameras", empty("cameras", "No cameras yet", advice, addCameraButton()));
}
