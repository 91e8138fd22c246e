import { api, path } from "../api.js";
import { fill, h } from "../dom.js";
import { count, moment, number, words } from "../format.js";
import { followChanges } from "../passes/changes.js";
import { framePicture } from "../passes/details.js";
import { correct, exportForTraining } from "../passes/editing.js";
import { confidence, plateChip, plateText, plateThumbnail } from "../passes/parts.js";
import { repeat } from "../timing.js";
import { button } from "../ui/buttons.js";
import { field, form, input, submitButton } from "../ui/forms.js";
import { cardHead, pageHead } from "../ui/layout.js";
import { empty } from "../ui/states.js";
import { toast } from "../ui/toast.js";

const BATCH = 50;
const MOST_IN_A_BATCH = 1000;
const NEXT_SHOWN = 6;
const POLL_MS = 3000;

/** One plate at a time, least sure first. An item with a `reason` made no pass. */
export default async function reviewPage({ query: { sure }, signal }) {
  const stage = h("section.card.review");
  const upcoming = h("section.card.upcoming");
  const skipped = new Set();
  const answered = new Set();
  const done = [];
  let queue, waiting, shown;

  async function load() {
    const limit = Math.min(BATCH + skipped.size, MOST_IN_A_BATCH);
    const answer = await api.get("v1/review", { sure, limit }, signal);
    queue = answer.items.filter(({ id }) => !skipped.has(id));
    waiting = answer.waiting - (answer.items.length - queue.length);
    return answer.seq;
  }

  async function drop(id) {
    if (!queue.some((item) => item.id === id)) return;
    queue = queue.filter((item) => item.id !== id);
    waiting--;
    try {
      if (!queue.length) await load();
    } finally {
      draw();
    }
  }

  /** `text` is null for a plate that can't be read. */
  async function answer(item, text) {
    const isPass = !item.reason && text !== null;
    const label = path`v1/review/${item.id}`;
    answered.add(item.id);
    await (isPass ? correct(item, { text, confirmed: true }) : api.put(label, { text }));
    const undo = () =>
      isPass ? correct(item, { text: item.text, confirmed: false }) : api.delete(label);
    done.push({ item, undo });
    await drop(item.id);
  }

  function skip(item) {
    skipped.add(item.id);
    done.push({ item, undo: () => skipped.delete(item.id) });
    return drop(item.id);
  }

  async function back() {
    if (!done.length) throw new Error("There is nothing to take back.");
    const { item, undo } = done.pop();
    await undo();
    queue = [item, ...queue.filter(({ id }) => id !== item.id)];
    waiting++;
    draw();
  }

  function draw() {
    const [item, ...rest] = queue;
    const key = item?.id ?? `${done.length} done`;
    if (key !== shown) {
      fill(stage, item ? question(item, { answer, skip, back }) : finished());
      focusText();
    }
    shown = key;
    upcoming.hidden = !item;
    fill(upcoming, nextUp(rest, waiting));
  }

  function focusText() {
    const text = stage.querySelector("input");
    text?.focus({ preventScroll: true });
    text?.select();
  }

  function finished() {
    const advice = [
      done.length > skipped.size && `You have dealt with ${number(done.length - skipped.size)}.`,
      skipped.size > 0 && `${count(skipped.size, "plate")} that you skipped will come again.`,
      "New doubtful reads appear here as they happen.",
    ];
    const actions = h(
      "div.actions",
      done.length > 0 && button("Back", back),
      !sure && h("a.button", { href: "#/review?sure=true" }, "Go on with sure reads"),
    );
    return empty("check", "Nothing to review", advice.filter(Boolean).join(" "), actions);
  }

  function receive({ deleted, corrected }) {
    const isOthersWork = corrected?.original_text && !answered.has(corrected.id);
    drop(isOthersWork ? corrected.id : deleted).catch(() => {});
  }
  followChanges(receive, signal, await load());
  draw();
  repeat(async () => queue.length || draw(await load()), POLL_MS, signal);
  // The router takes the focus as it shows the page.
  setTimeout(focusText);
  const purpose = "Confirm or correct the least sure reads, then export them to train on.";
  return [pageHead("Review", purpose, exportForTraining()), h("div.reviewing", stage, upcoming)];
}

function question(item, { answer, skip, back }) {
  const text = input("text", { value: item.text, required: true, class: "plate-input" });
  const actions = { ArrowDown: () => skip(item), ArrowUp: back };
  text.addEventListener("keydown", (event) => {
    if (event.isComposing || !(event.key === "Enter" || event.key in actions)) return;
    // A key that is held down must not answer for plates that nobody has seen.
    if (event.repeat || event.key in actions) event.preventDefault();
    if (!event.repeat) actions[event.key]?.().catch((error) => toast(error.message, "bad"));
  });
  const buttons = [
    button("Back", back, { look: "quiet apart" }),
    button("Can't be read", () => answer(item, null)),
    button("Skip", () => skip(item)),
    submitButton("Confirm"),
  ];
  const keys = "Enter confirms. Type to correct. ↓ skips, and ↑ takes the last one back.";
  const other = (candidate) =>
    button(plateText(candidate.text), () => answer(item, candidate.text));
  const others = item.candidates?.slice(1, 4) ?? [];
  const origin = item.reason
    ? h("span.badge.warn", `Made no pass: ${words(item.reason).toLowerCase()}`)
    : h("a", { href: path`#/passes/${item.id}` }, "Open the pass");
  return h(
    "div.card-body.stack",
    h("div.spread", h("span.muted", `${item.camera} · ${moment(item.first_seen)}`), origin),
    h("img.crop", { src: item.plate_image, alt: "The plate" }),
    item.text &&
      h("div.headline", plateChip(item.display_text ?? item.text), confidence(item.confidence)),
    form(field("Right text", text, keys), buttons, (values) => answer(item, values.text)),
    others.length > 0 && h("div.actions", h("span.muted", "Or is it"), others.map(other)),
    item.frame_image && framePicture(item),
  );
}

function nextUp(items, waiting) {
  const line = (item) =>
    h("li", plateThumbnail(item), plateText(item.text ?? "?"), confidence(item.confidence));
  return [
    cardHead("Next", h("span.muted", `${number(waiting)} waiting`)),
    h("ul.rows", items.slice(0, NEXT_SHOWN).map(line)),
  ];
}
