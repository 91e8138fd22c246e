import { api, withQuery } from "../api.js";
import { fill, h, svg } from "../dom.js";
import { duration, moment, number, words } from "../format.js";
import { openEntryForm } from "../lists/entry-form.js";
import { isAdmin } from "../session.js";
import { button } from "../ui/buttons.js";
import { openDialog } from "../ui/dialog.js";
import { facts } from "../ui/layout.js";
import { failure } from "../ui/states.js";
import { correctionForm, openDeletion } from "./editing.js";
import { confidence, matchBadges, plateChip, plateThumbnail } from "./parts.js";

const VISITS_SHOWN = 5;

/** `onChange` gets `{ corrected: pass }`, or `{ deleted }` with the `id` or `text` that is gone. */
export function openPass(id, onChange) {
  const body = h("div");
  const dialog = openDialog("Pass", body, "wide");
  dialog.setAttribute("closedby", "any");

  async function show(shownId) {
    const pass = await api.get(`v1/plates/${shownId}`).catch((error) => {
      fill(
        body,
        failure(error, () => show(shownId)),
      );
    });
    if (!pass) return;
    const onCorrected = (corrected) => Promise.all([show(shownId), onChange({ corrected })]);
    const onDeleted = (deleted) => Promise.all([dialog.close(), onChange({ deleted })]);
    const left = h("div.stack", framePicture(pass), earlierVisits(pass, show));
    const right = h("div.stack", about(pass), isAdmin() && tools(pass, onCorrected, onDeleted));
    fill(body, h("div.pass", left, right));
    dialog.focus();
  }
  show(id);
}

function framePicture({ frame_image: src, corners }) {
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

function about(pass) {
  const candidate = (c) => h("li", h("code", c.text), confidence(c.confidence));
  return [
    h("div.headline", plateChip(pass.text), plateThumbnail(pass)),
    matchBadges(pass),
    facts({
      "Read as": pass.original_text && h("code", pass.original_text),
      Camera: pass.camera,
      "First seen": moment(pass.first_seen),
      "In view": pass.in_view ? "Now" : duration(pass.first_seen, pass.last_seen),
      "Frames read": number(pass.reads),
      Direction: pass.direction && words(pass.direction),
      Zones: pass.zones.join(", "),
      Region: pass.region?.toUpperCase(),
    }),
    h("section", h("h3", "Candidates"), h("ul.rows", pass.candidates.map(candidate))),
  ];
}

function tools(pass, onCorrected, onDeleted) {
  const addToList = async () => {
    const { items } = await api.get("v1/lists");
    if (!items.length) throw new Error("There are no lists yet. Make one on the Lists page.");
    await openEntryForm({ lists: items.map(({ name }) => name), entry: { plate: pass.text } });
  };
  const remove = () => openDeletion(pass, onDeleted);
  return [
    correctionForm(pass, onCorrected),
    h(
      "div.actions",
      button("Add to a list", addToList, { symbol: "lists" }),
      button("Delete", remove, { symbol: "delete" }),
    ),
  ];
}

function earlierVisits(pass, show) {
  const content = h("div");
  const all = h("a", { href: withQuery("#/history", { text: pass.text }) }, "All visits");
  const visit = ({ id, first_seen, camera }) =>
    h(
      "li",
      button(moment(first_seen), () => show(id), { look: "link" }),
      h("span.muted.clipped", camera),
    );
  api.get("v1/plates", { text: pass.text, until: pass.first_seen, limit: VISITS_SHOWN + 1 }).then(
    ({ items }) => {
      const visits = items.filter(({ id }) => id !== pass.id).slice(0, VISITS_SHOWN);
      fill(
        content,
        visits.length ? h("ul.rows", visits.map(visit)) : h("p.muted", "This is the first."),
      );
    },
    (error) => fill(content, h("p.muted", error.message)),
  );
  return h("section", h("div.spread", h("h3", "Earlier visits"), all), content);
}
