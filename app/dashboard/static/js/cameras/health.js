import { api } from "../api.js";
import { h } from "../dom.js";
import { count, number, words } from "../format.js";
import { repeat } from "../timing.js";
import { facts } from "../ui/layout.js";

export const STATUS_INTERVAL_MS = 2000;

const ORIGINS = {
  stored: "Added here",
  settings: "Settings file",
  command_line: "Command line",
  elsewhere: "Another server",
};

export const originBadge = ({ origin }) => h("span.badge", ORIGINS[origin]);

export function stateBadge({ state, picture_fault: fault, error }) {
  const trouble = state === "live" && (fault ? `${words(fault)} picture` : error && "Not analysed");
  return h(
    "span.state",
    { "data-state": trouble ? "offline" : state, title: error },
    trouble || words(state),
  );
}

export const streamSummary = ({ state, width, height, fps }) =>
  state === "live" && width ? `${width}×${height} · ${Math.round(fps)} fps` : "";

export const healthFacts = (camera) =>
  facts({
    Stream: streamSummary(camera),
    Delay: camera.state === "live" && `${number(Math.round(camera.delay_s * 1000))} ms`,
    Received: count(camera.frames_received, "frame"),
    Analysed: count(camera.frames_analysed, "frame"),
    Dropped: count(camera.frames_dropped, "frame"),
    Reconnects: number(camera.reconnects),
  });

/** Keeps one child of `container` for each camera. `make` returns its `element` and `update`. */
export function followCameras(container, make, signal) {
  const shown = new Map();
  async function refresh() {
    const { items } = await api.get("v1/cameras", {}, signal);
    for (const [id, { element, removal }] of shown) {
      if (items.some((camera) => camera.id === id)) continue;
      removal.abort();
      element.remove();
      shown.delete(id);
    }
    for (const camera of items) (shown.get(camera.id) ?? add(camera)).update(camera);
    container.dataset.count = items.length;
  }
  function add(camera) {
    const removal = new AbortController();
    const child = { ...make(camera, AbortSignal.any([signal, removal.signal])), removal };
    container.append(child.element);
    shown.set(camera.id, child);
    return child;
  }
  return refresh().then(() => void repeat(refresh, STATUS_INTERVAL_MS, signal));
}
