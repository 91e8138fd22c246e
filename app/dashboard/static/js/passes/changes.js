import { api, withQuery } from "../api.js";
import { pause } from "../timing.js";

export const RECONNECT_MS = 2000;

const inThisTab = new EventTarget();

/** Tells this tab's followers at once, and of what makes no event. */
export const announce = (change) =>
  inThisTab.dispatchEvent(new CustomEvent("change", { detail: change }));

/**
 * Calls `receive` with `{ corrected: pass }` or `{ deleted: id }` for what anyone does after the
 * event `after`, and with `{ erased: texts }` for what this tab does. One change may come twice.
 */
export async function followChanges(receive, signal, after) {
  inThisTab.addEventListener("change", ({ detail }) => receive(detail), { signal });
  function onEvent({ type, seq, plate, id }) {
    after = seq ?? after;
    if (type === "corrected") receive({ corrected: plate });
    if (type === "deleted") receive({ deleted: id });
  }
  async function follow() {
    after ??= (await api.get("v1/plates", { limit: 1 }, signal)).seq;
    await listen(["corrected", "deleted"], after, onEvent, signal);
  }
  while (!signal.aborted) {
    await follow().catch(() => {}); // the shell reports an outage
    await pause(RECONNECT_MS);
  }
}

export const isGone = ({ id, text }, { deleted, erased }) =>
  id === deleted || Boolean(erased?.includes(text));

/** Resolves when the socket closes. */
export function listen(types, after, receive, signal, onOpen) {
  signal.throwIfAborted();
  const address = withQuery("v1/plates/live", { type: types, after: String(after) });
  const socket = new WebSocket(new URL(address, document.baseURI).href.replace(/^http/, "ws"));
  function close() {
    // Closing a socket that is still connecting is logged as an error.
    if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close();
    else socket.close();
  }
  signal.addEventListener("abort", close);
  socket.onopen = onOpen;
  socket.onmessage = ({ data }) => signal.aborted || receive(JSON.parse(data));
  return new Promise((resolve) => (socket.onclose = resolve)).then(() =>
    signal.removeEventListener("abort", close),
  );
}
