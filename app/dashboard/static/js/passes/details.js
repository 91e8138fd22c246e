import { api, path } from "../api.js";
import { fill, h, svg } from "../dom.js";
import { duration, moment, number, words } from "../format.js";
import { can } from "../session.js";
import { newestOnly, repeat } from "../timing.js";
import { button } from "../ui/buttons.js";
import { openDialog } from "../ui/dialog.js";
import { facts } from "../ui/layout.js";
import { empty, failure, notice } from "../ui/states.js";
import { followChanges, isGone } from "./changes.js";
import { passDecisions } from "./decisions.js";
import { addToList, correctionForm, openErasure } from "./editing.js";
import {
  confidence,
  listLinks,
  plateAddress,
  plateLink,
  plateText,
  plateThumbnail,
  reviewBadge,
  vehicleWords,
} from "./parts.js";

const VISITS_SHOWN = 5;
const POLL_MS = 1500;
/** For so long after a vehicle has left, its clip may still arrive. */
const SETTLING_MS = 60_000;
/** For so long, it may be waiting just out of sight. */
const WAITING_MS = 10 * 60_000;

/** Shows a pass in a dialog. Closing it gives the focus back to the `[data-id]` of that pass. */
export function openPass(id) {
  const body = h("div");
  const dialog = openDialog("Pass", body, "wide");
  const closed = new AbortController();
  const nextSignal = newestOnly(closed.signal);
  const link = h("a.own-address", "Link to this pass");
  dialog.querySelector("h2").after(link);
  closeOnBackdrop(dialog);
  dialog.addEventListener("close", () => {
    closed.abort();
    // The browser does this too, but not if the row was clicked, or has been replaced since.
    const opener = document.querySelector(`[data-id="${CSS.escape(id)}"] button`);
    if (!document.querySelector("dialog[open]")) opener?.focus({ preventScroll: true });
  });

  function show(shownId) {
    link.href = path`#/passes/${shownId}`;
    const onGone = () => dialog.close();
    fill(body, passView(shownId, { signal: nextSignal(), show, onGone }).element);
    dialog.focus();
  }
  show(id);
}

/** The second half of the double click that opened it must neither close it nor press anything. */
function closeOnBackdrop(dialog) {
  let hasOwnPress, pressedOutside;
  const swallowLeftover = (event) => {
    hasOwnPress ||= event.detail < 2;
    if (hasOwnPress) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of ["mousedown", "click"]) dialog.addEventListener(type, swallowLeftover, true);
  const isOutside = ({ target, clientX: x, clientY: y }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    return target === dialog && (x < left || x > right || y < top || y > bottom);
  };
  dialog.addEventListener("mousedown", (event) => (pressedOutside = isOutside(event)));
  dialog.addEventListener("click", (event) => pressedOutside && isOutside(event) && dialog.close());
}

/** One pass, kept current. `show` gets the id of another that the reader asks for. */
export function passView(id, { signal: parent, show, onGone }) {
  const gone = new AbortController();
  const signal = AbortSignal.any([parent, gone.signal]);
  const element = h("div");
  const decisions = passDecisions(id, signal);
  const parts = [
    part(pictures, (pass) => [pass.frame_image, pass.corners, pass.clip]),
    part((pass) => earlierVisits(pass, show, signal), textOf),
    part(about, (pass) => pass),
    part((pass) => tools(pass, onListed), textOf),
  ];
  const [media, visits, summary, editing] = parts.map((each) => each.element);
  const layout = h(
    "div.pass",
    h("div.stack", media, visits),
    h("div.stack", summary, decisions.element, editing),
  );
  let shown;

  async function load() {
    const pass = await api.get(path`v1/plates/${id}`, {}, signal).catch(showFailure);
    if (!pass || signal.aborted) return;
    shown = pass;
    parts.forEach((each) => each.update(pass));
    if (layout.parentNode !== element) fill(element, layout);
    await decisions.refresh();
  }

  function showFailure(error) {
    if (/^(no such pass|not found)$/i.test(error.message)) showGone();
    else if (!shown && !signal.aborted) fill(element, failure(error, load));
  }

  function showGone() {
    gone.abort();
    const advice = "It was deleted, or its address is mistyped.";
    const link = h("a.button", { href: "#/history" }, "History");
    fill(element, empty("search", "There is no such pass", advice, link));
    if (shown) onGone?.();
  }

  function receive(change) {
    if (isGone(shown ?? { id }, change)) showGone();
    else if (change.corrected?.id === id) load();
  }

  const wasSeenWithin = (ms) => shown?.in_view || Date.now() - Date.parse(shown?.last_seen) < ms;
  const onListed = () => (wasSeenWithin(WAITING_MS) ? decisions.offerToRun() : decisions.refresh());
  const poll = async () => (wasSeenWithin(SETTLING_MS) || decisions.arePending()) && load();
  const loaded = load();
  loaded.then(() => setTimeout(() => repeat(poll, POLL_MS, signal), POLL_MS));
  followChanges(receive, signal);
  return { element, loaded };
}

const textOf = (pass) => [pass.text, pass.review, pass.in_view && pass.review === "doubtful"];

/** It is drawn again only when its `key` changes, so a playing clip or typed text stays. */
function part(draw, key) {
  const element = h("div.stack");
  let drawn;
  function update(pass) {
    const wanted = JSON.stringify(key(pass));
    if (wanted === drawn) return;
    const hadFocus = element.contains(document.activeElement);
    fill(element, draw(pass));
    if (hadFocus) element.querySelector("input, button")?.focus();
    drawn = wanted;
  }
  return { element, update };
}

const pictures = (pass) => [framePicture(pass), pass.clip && clipPlayer(pass)];

export function framePicture({ frame_image: src, corners }) {
  if (!src) return h("div.screen", h("p.blank", "No picture is stored for this pass"));
  const overlay = svg("svg.overlay", svg("polygon.found", { points: corners.join(" ") }));
  const onload = ({ target }) =>
    overlay.setAttribute("viewBox", `0 0 ${target.naturalWidth} ${target.naturalHeight}`);
  const picture = h("img", { src, alt: "The camera's picture", onload });
  return h(
    "a.screen.fitted",
    { href: src, target: "_blank", title: "Open at full size" },
    picture,
    overlay,
  );
}

function clipPlayer({ clip: src, id }) {
  const unplayable = notice("warn", "This browser can't play the clip, which may be H.265.");
  const onerror = () => video.replaceWith(unplayable);
  const attributes = { src, controls: true, playsinline: true, preload: "metadata", onerror };
  const video = h("video", { ...attributes, "aria-label": "The clip" });
  const download = h("a", { href: src, download: `${id}.mp4` }, "Download");
  return h("section.clip", h("div.spread", h("h3", "Clip"), download), video);
}

function about(pass) {
  const candidate = (each) => h("li", plateText(each.text), confidence(each.confidence));
  return [
    h("div.headline", plateLink(pass), plateThumbnail(pass)),
    listLinks(pass),
    facts({
      "Read as": pass.original_text && plateText(pass.original_text),
      Review: pass.review === "confirmed" && reviewBadge(pass),
      Camera: pass.camera,
      "First seen": moment(pass.first_seen),
      "In view": pass.in_view ? "Now" : duration(pass.first_seen, pass.last_seen),
      Vehicle: vehicleWords(pass),
      Direction: pass.direction && words(pass.direction),
      Zones: pass.zones.join(", "),
      Region: pass.region?.toUpperCase(),
      "Frames read": number(pass.reads),
    }),
    h("section", h("h3", "Candidates"), h("ul.rows", pass.candidates.map(candidate))),
  ];
}

const tools = (pass, onListed) =>
  can("operator") && [
    correctionForm(pass),
    h(
      "div.actions",
      button("Add to a list", () => addToList(pass, onListed), { symbol: "lists" }),
      can("admin") && button("Delete", () => openErasure(pass), { symbol: "delete" }),
    ),
  ];

function earlierVisits(pass, show, signal) {
  const list = h("ul.rows");
  const note = h("p.muted");
  const visit = ({ id, first_seen, camera }) =>
    h(
      "li",
      { "data-visit": id },
      button(moment(first_seen), () => show(id), { look: "link" }),
      h("span.muted.clipped", camera),
    );
  function draw({ items, seq }) {
    fill(list, items.map(visit));
    if (!items.length) fill(note, "This is the first.");
    else followChanges(dropChanged, signal, seq);
  }
  function dropChanged({ deleted, corrected }) {
    const id = deleted ?? (corrected?.text !== pass.text && corrected?.id);
    [...list.children].find(({ dataset }) => dataset.visit === id)?.remove();
  }
  const earlier = { text: pass.text, until: pass.first_seen, limit: VISITS_SHOWN };
  api.get("v1/plates", earlier, signal).then(draw, (error) => fill(note, error.message));
  const all = h("a", { href: plateAddress(pass.text) }, "All visits");
  return h("section", h("div.spread", h("h3", "Earlier visits"), all), list, note);
}
