import { followCameras, originBadge } from "../cameras/health.js";
import { addCameraButton, noCameras, tile } from "../cameras/tile.js";
import { h } from "../dom.js";
import { pageHead } from "../ui/layout.js";

export default async function camerasPage({ signal }) {
  const grid = h("div.tiles.small");
  const footer = (camera) => [h("code.muted.clipped", camera.source), originBadge(camera)];
  const make = (camera, until) => tile(camera, until, footer);
  await followCameras(grid, make, signal);
  const subtitle = "Open a camera to draw its zones, or to see why a plate wasn't read.";
  return [pageHead("Cameras", subtitle, addCameraButton()), grid, noCameras()];
}
