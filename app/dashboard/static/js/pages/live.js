import { followCameras } from "../cameras/health.js";
import { noCameras, tile } from "../cameras/tile.js";
import { h } from "../dom.js";
import { feed } from "../passes/feed.js";

export default async function livePage({ signal }) {
  const grid = h("div.tiles");
  await followCameras(grid, tile, signal);
  return [
    h("h1.unseen", "Live"),
    h("div.with-side.live", h("div", grid, noCameras()), feed(signal)),
  ];
}
