import { api, path } from "../api.js";
import { fill, h } from "../dom.js";
import { clock, count, moment, sentence, words } from "../format.js";
import { repeat } from "../timing.js";
import { cardHead } from "../ui/layout.js";
import { empty } from "../ui/states.js";

const INTERVAL_MS = 3000;

export function rejectionsCard(camera, signal) {
  const content = h("div");
  let shown;
  async function refresh() {
    const { items } = await api.get(path`v1/cameras/${camera.id}/rejections`, {}, signal);
    const times = items.map(({ time }) => time).join();
    if (times !== shown) fill(content, items.length ? byReason(items) : nothing());
    shown = times;
  }
  repeat(refresh, INTERVAL_MS, signal);
  return h("section.card", cardHead("Why wasn't it read?"), content);
}

const nothing = () =>
  empty(
    "check",
    "No plate was turned down lately",
    "A plate that is found but makes no pass shows here, with the reason. If a vehicle left no trace at all, its plate is too small or too dark to find: test the camera while one is in view.",
  );

function byReason(items) {
  const groups = [...Map.groupBy(items, ({ reason }) => reason)];
  return groups.map(([reason, plates]) =>
    h(
      "div.reason",
      h(
        "div",
        h("h3", words(reason), h("span.badge", count(plates.length, "plate"))),
        h("p.muted", sentence(plates[0].advice)),
      ),
      h("ul.crops", plates.map(crop)),
    ),
  );
}

const crop = ({ picture, text, width_px: width, time }) =>
  h(
    "li",
    h("span.thumbnail", h("img", { src: picture, alt: "" })),
    h("code", text ? `${text}?` : "No text"),
    h("small", { title: moment(time) }, `${clock(time)} · ${Math.round(width)} px`),
  );
