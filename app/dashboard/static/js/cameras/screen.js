import { api, path } from "../api.js";
import { fill, h, svg } from "../dom.js";
import { sentence } from "../format.js";
import { repeat } from "../timing.js";
import { icon } from "../ui/icons.js";

const BLANK = {
  connecting: "Connecting…",
  offline: "Offline",
  ended: "The video has ended",
  unknown: "No word from the service",
  removed: "This camera has been removed",
};

const PICTURES_A_SECOND = 12;

/** The screens in view share one rate, so that a wall of cameras costs no more than one. */
const watched = new Set();
const sharedInterval = () => (1000 * Math.max(1, watched.size)) / PICTURES_A_SECOND;

const share = (value) => `${100 * value}%`;

export const placeAt = ([x, y]) => ({ left: share(x), top: share(y) });

/** Its coordinates run from 0 to 1 across and down the picture. */
export const overlay = (...shapes) =>
  svg("svg.overlay", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, shapes);

/** A camera's live picture. It asks for pictures only while it is on the screen. */
export function screen(camera, signal) {
  const picture = h("canvas", {
    role: "img",
    "aria-label": `The picture of ${camera.name}`,
    hidden: true,
  });
  const [areas, found, blank] = [h("div.layer"), h("div.layer"), h("p.blank")];
  const surface = h("div.screen", picture, areas, found, blank);
  const element = h("div.stage", surface);
  let isLive = false;

  async function refresh() {
    if (!watched.has(element) || !(isLive || picture.hidden)) return;
    const view = await api.get(path`v1/cameras/${camera.id}/live`, {}, signal);
    if (!view) return;
    await paint(picture, view.picture);
    picture.hidden = false;
    element.style.setProperty("--ratio", view.width / view.height);
    fill(found, isLive && plates(view));
  }

  function showState({ state, error }) {
    isLive = state === "live";
    blank.hidden = isLive;
    fill(blank, icon("cameras"), h("b", BLANK[state]), error && h("span", sentence(error)));
    if (!isLive) fill(found);
  }

  const watcher = new IntersectionObserver((changes) =>
    changes.at(-1).isIntersecting ? watched.add(element) : watched.delete(element),
  );
  watcher.observe(element);
  signal.addEventListener("abort", () => {
    watcher.disconnect();
    watched.delete(element);
  });
  if (camera.width) element.style.setProperty("--ratio", camera.width / camera.height);
  showState(camera);
  repeat(refresh, sharedInterval, signal);
  return { element, surface, showState, showAreas: (view) => fill(areas, drawnAreas(view)) };
}

/** An `img` would keep every `data:` URL in the browser's cache, and grow by megabytes a second. */
async function paint(canvas, dataUrl) {
  const text = atob(dataUrl.slice(dataUrl.indexOf(",") + 1));
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  const image = await createImageBitmap(new Blob([bytes]));
  Object.assign(canvas, { width: image.width, height: image.height });
  canvas.getContext("2d").drawImage(image, 0, 0);
  image.close();
}

function drawnAreas({ zones, masks }) {
  const outline = (className, polygon) =>
    svg("polygon", { class: className, points: polygon.join(" ") });
  const topLeft = (polygon) =>
    polygon.reduce((a, b) => (b[0] + 2 * b[1] < a[0] + 2 * a[1] ? b : a));
  return [
    overlay(
      masks.map((mask) => outline("mask", mask)),
      zones.map((zone) => outline("zone", zone.polygon)),
    ),
    zones.map(({ name, polygon }) =>
      h("span.tag.zone", { style: placeAt(topLeft(polygon)) }, name),
    ),
  ];
}

function plates({ plates: inView, width, height }) {
  const scaled = ([x, y]) => [x / width, y / height];
  const outline = ({ corners }) => svg("polygon.found", { points: corners.map(scaled).join(" ") });
  const tag = ({ text, box }) =>
    h("span.tag.found", { style: placeAt(scaled([box.x + box.width / 2, box.y])) }, text);
  return [overlay(inView.map(outline)), inView.map(tag)];
}
