import { h } from "../dom.js";
import { percent } from "../format.js";

const SURE = 0.9;

export const plateChip = (text) => h("span.plate", text);

export const plateThumbnail = (pass) =>
  h(
    "span.thumbnail",
    pass.plate_image && h("img", { src: pass.plate_image, alt: "", loading: "lazy" }),
  );

export function confidence(share) {
  const bar = h("span", { style: { width: percent(share) } });
  return h(
    "span.confidence",
    { class: share < SURE && "doubtful" },
    h("span.meter", bar),
    percent(share),
  );
}

export const correctedBadge = (pass) =>
  pass.original_text && h("span.badge", { title: `Read as ${pass.original_text}` }, "Corrected");

export const matchBadges = (pass) => h("span.matches", pass.lists.map(matchBadge));

function matchBadge({ list, plate, label, exact }) {
  const entry = [!exact && `≈ ${plate}`, label].filter(Boolean).join(" · ");
  const title = `${exact ? "Matches" : "Nearly matches"} ${plate} on the list ${list}`;
  const className = exact ? "listed" : "warn";
  return h(
    "span.badge",
    { class: className, title },
    h("b", list),
    entry && h("span", ` ${entry}`),
  );
}
