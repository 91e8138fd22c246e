import { api } from "../api.js";
import { h } from "../dom.js";
import { count, number, words } from "../format.js";
import { repeat } from "../timing.js";
import { facts } from "../ui/layout.js";

export const STATUS_INTERVAL_MS = 2000;
const ANSWER_TIMEOUT_MS = 5000;

const ORIGINS = {
  stored: "Added here",
  settings: "Settings file",
  command_line: "Command line",
  elsewhere: "Another server",
};

export const originBadge = ({ origin }) => h("span.badge", ORIGINS[origin]);

export function stateBadge({ state, picture_fault: fault, error, problems }) {
  const trouble = state === "live" && (fault ? `${words(fault)} picture` : error && "Not analysed");
  const warning = state === "live" && problems.length > 0 && "Needs a look";
  const look = trouble ? "offline" : warning ? "connecting" : state;
  const attributes = { "data-state": look, title: problems.join("\n") || null };
  return h("span.state", attributes, trouble || warning || words(state));
}

/** A camera as last seen, when the service no longer vouches for it. */
export const lostCamera = (camera, state) => ({ ...camera, state, error: null, problems: [] });

/** So that a service that has hung shows as one. */
export const askInTime = (url, signal) =>
  api.get(url, {}, AbortSignal.any([signal, AbortSignal.timeout(ANSWER_TIMEOUT_MS)]));

export const streamSummary = ({ state, width, height, fps }) =>
  state === "live" && width ? `${width}×${height} · ${Math.round(fps)} fps` : "";

export const healthFacts = (camera) =>
  facts({
    Stream: streamSummary(camera),
    Delay: camera.state === "live" && `${number(Math.round(camera.delay_s * 1000))} ms`,
    Received: count(camera.frames_received, "frame"),
    Decoded:
      camera.frames_decoded < 0.9 * camera.frames_received &&
      count(camera.frames_decoded, "frame"),
    Analysed: count(camera.frames_analysed, "frame"),
    Dropped: count(camera.frames_dropped, "frame"),
    Reconnects: number(camera.reconnects),
  });

/** Keeps one child of `container` for each camera. `make` returns its `element` and `update`. */
export function followCameras(container, make, signal) {
  const shown = new Map();
  let items = [];
  async function refresh() {
    try {
      ({ items } = await askInTime("v1/cameras", signal));
    } catch (error) {
      for (const camera of items) shown.get(camera.id).update(lostCamera(camera, "unknown"));
      throw error;
    }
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
