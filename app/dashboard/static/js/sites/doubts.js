import { api, path } from "../api.js";
import { fill, h } from "../dom.js";
import { number, percent, sentence } from "../format.js";
import { openPass } from "../passes/details.js";
import { plateChip, plateThumbnail } from "../passes/parts.js";
import { can } from "../session.js";
import { button } from "../ui/buttons.js";
import { cardHead } from "../ui/layout.js";
import { when } from "./visits.js";

const COUNTED = 20;

/** The queue of doubtful exits. One is shown, and stays until it is settled or passed over. */
export function doubtsCard(site, changed, signal) {
  const element = h("section.card", { hidden: true, "aria-label": "Doubtful exits" });
  let [queue, hasMore, current, drawn] = [[], false];

  function show(doubt) {
    current = doubt;
    element.hidden = !doubt;
    const size = `${number(queue.length)}${hasMore ? "+" : ""}`;
    const state = JSON.stringify([doubt, size]);
    if (state === drawn) return;
    drawn = state;
    if (!doubt) return fill(element);
    const next = () => show(queue[(queue.indexOf(current) + 1) % queue.length]);
    const pair = (entry) => () =>
      api.post(path`v1/visits/${doubt.id}/pair`, { entry }).finally(changed);
    const choice = (label, entry, look) => can("operator") && button(label, pair(entry), { look });
    const option = ({ visit, chance }) =>
      picture(
        visit.entry,
        `In: ${when(visit.entered)} · ${percent(chance)} likely`,
        choice("This one", visit.id, "primary"),
      );
    fill(
      element,
      cardHead(
        ["Whose exit is this?", h("span.badge.warn", `${size} waiting`)],
        queue.length > 1 && button("Skip", next, { look: "quiet" }),
      ),
      h(
        "div.card-body.doubt",
        picture(doubt.exit, `Out: ${when(doubt.exited)}`, choice("None of these", null)),
        doubt.options.map(option),
      ),
    );
  }

  async function refresh() {
    const query = { site: site.id, status: "doubtful", limit: COUNTED };
    const { items, next } = await api.get("v1/visits", query, signal);
    [queue, hasMore] = [items, Boolean(next)];
    show(queue.find(({ id }) => id === current?.id) ?? queue[0]);
  }
  return { element, refresh };
}

function picture(pass, caption, action) {
  const frame = pass.frame_image
    ? h("img", { src: pass.frame_image, alt: "" })
    : h("span.muted", "No picture is kept");
  const looks = [pass.vehicle.color, pass.vehicle.type].filter(Boolean).join(" ");
  const opens = {
    type: "button",
    "aria-label": `The pass of ${pass.display_text}`,
    onclick: () => openPass(pass.id),
  };
  return h(
    "figure",
    h("button.bare.frame", opens, frame),
    h("span.line", plateThumbnail(pass), plateChip(pass.display_text)),
    h("figcaption", caption, looks && h("small", sentence(looks))),
    action,
  );
}
