import { path } from "../api.js";
import { h } from "../dom.js";
import { percent, sentence } from "../format.js";

const SURE = 0.9;

const MISS_REASONS = {
  blocked: "on a block list",
  used_up: "used up",
  uncounted: "its use could not be counted",
  clock_wrong: "the clock was wrong",
  outside_hours: "outside its hours",
  not_yet_valid: "not valid yet",
  expired: "expired",
  other_camera: "listed for another camera",
  look_alike: "only looks like it",
};

/** In the plate's own order. Only a text that begins with Arabic letters runs from the right. */
export function plateText(text, selector = "code") {
  const runs = text.split(/(\p{sc=Arabic}+)/u);
  const parts = runs.map((run, place) => (place % 2 ? h("bdi", run) : run));
  return h(selector, { dir: runs[0] ? "ltr" : "rtl" }, parts);
}

export const plateChip = (text) => plateText(text, "span.plate");

export const plateAddress = (text) => path`#/plates/${text}`;

export const plateLink = ({ text, display_text: shown }) =>
  h("a.bare", { href: plateAddress(text), title: "All its passes" }, plateChip(shown ?? text));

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

/** Such as "White van, from the front". What is not known is left out. */
export function vehicleWords({ vehicle: { color, type, view } }, withView = true) {
  const kind = [color, type].filter(Boolean).join(" ");
  return sentence([kind, withView && view && `from the ${view}`].filter(Boolean).join(", "));
}

export function reviewBadge({ review, original_text: original }) {
  if (original) return h("span.badge", { title: `Read as ${original}` }, "Corrected");
  return review === "confirmed" && h("span.badge", "Confirmed");
}

export const isBlocked = (pass) => pass.lists.some(({ kind }) => kind === "block");

export const matchBadges = (pass) =>
  h(
    "span.matches",
    pass.lists.map((match) => matchBadge("span", match)),
  );

/** Each leads to its list. Entries that have the plate and did not match say why. */
export const listLinks = (pass) =>
  h(
    "span.matches",
    pass.lists.map((match) => matchBadge("a", match)),
    pass.misses.map(missBadge),
  );

const listAddress = (entry) => path`#/lists/${entry.list_id || entry.list}`;

function matchBadge(tag, match) {
  const { list, plate, label, exact, kind } = match;
  const entry = [!exact && `≈ ${plate}`, label].filter(Boolean).join(" · ");
  const attributes = {
    class: kind === "block" ? "bad" : exact ? "listed" : "warn",
    title: `${exact ? "Matches" : "Nearly matches"} ${plate} on the ${kind} list ${list}`,
    href: tag === "a" && listAddress(match),
  };
  const name = kind === "block" ? `Blocked: ${list}` : list;
  return h(`${tag}.badge`, attributes, h("b", name), entry && h("span", " ", h("bdi", entry)));
}

function missBadge(miss) {
  const why = [miss.label, MISS_REASONS[miss.reason] ?? miss.reason].filter(Boolean).join(" · ");
  const attributes = { href: listAddress(miss), title: `Did not match ${miss.plate}` };
  return h("a.badge.miss", attributes, h("b", `Not ${miss.list}`), h("span", " ", h("bdi", why)));
}
