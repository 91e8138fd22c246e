import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { clock, nearDay } from "../format.js";
import { pause } from "../timing.js";
import { cardHead } from "../ui/layout.js";
import { empty } from "../ui/states.js";
import { openPass } from "./details.js";
import { correctedBadge, matchBadges, plateChip, plateThumbnail } from "./parts.js";

const LENGTH = 30;
const RECONNECT_MS = 2000;

/** The latest passes, kept current by the websocket. */
export function feed(signal) {
  const list = h("ol.feed");
  const status = h("span.state");
  const showStatus = (state, text) => fill(status, text).setAttribute("data-state", state);
  const nothing = empty("live", "Waiting for a vehicle", "Passes appear here as they happen.");

  async function load() {
    const { items, seq } = await api.get("v1/plates", { limit: LENGTH }, signal);
    fill(
      list,
      items.map((pass) => item(pass, load)),
    );
    return seq;
  }

  function receive({ type, plate: pass }) {
    if (!pass) return;
    const shown = list.querySelector(`[data-id="${pass.id}"]`);
    if (shown) fill(shown.firstChild, summary(pass));
    else if (type === "seen") {
      list.prepend(item(pass, load));
      list.firstChild.classList.add("fresh");
      list.children[LENGTH]?.remove();
    }
  }

  (async () => {
    showStatus("connecting", "Connecting");
    while (!signal.aborted) {
      const follow = (seq) => listen(seq, receive, () => showStatus("live", "Live"), signal);
      await load().then(follow, () => {});
      showStatus("connecting", "Reconnecting");
      await pause(RECONNECT_MS);
    }
  })();
  return h("section.card.feed-card", cardHead("Passes", status), list, nothing);
}

/** Resolves when the socket closes. */
function listen(after, receive, onOpen, signal) {
  const url = new URL(`v1/plates/live?after=${after ?? 0}`, document.baseURI);
  const socket = new WebSocket(url.href.replace(/^http/, "ws"));
  const close = () => socket.close();
  signal.addEventListener("abort", () => {
    // Closing a socket that is still connecting is logged as an error.
    if (socket.readyState === WebSocket.CONNECTING) socket.onopen = close;
    else close();
  });
  socket.onopen = onOpen;
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  return new Promise((resolve) => (socket.onclose = resolve));
}

function item(pass, onChange) {
  const open = h(
    "button",
    { type: "button", onclick: () => openPass(pass.id, onChange) },
    summary(pass),
  );
  return h("li", { "data-id": pass.id }, open);
}

function summary(pass) {
  const when = nearDay(pass.first_seen);
  const time = h("time", when !== "Today" && h("span", when), h("span", clock(pass.first_seen)));
  const place = h("span.muted.clipped", [pass.camera, ...pass.zones].join(" · "));
  const text = h("span.line", plateChip(pass.text), correctedBadge(pass));
  return [plateThumbnail(pass), h("span.about", text, place), time, matchBadges(pass)];
}
