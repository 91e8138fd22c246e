import { api, path } from "../api.js";
import { fill, h } from "../dom.js";
import { button, iconButton } from "../ui/buttons.js";
import { openDialog } from "../ui/dialog.js";
import { input } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { cardHead } from "../ui/layout.js";
import { notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";
import { areasOf, asToml, faultOf, freeZoneName, viewOf } from "./areas.js";
import { handles } from "./handles.js";
import { sketch } from "./sketch.js";

const HINTS = {
  idle: "With a zone, only plates that enter it make a pass. Plates under a mask are ignored.",
  drawing:
    "Click each corner on the picture, then the first one again. Or finish now for a rectangle.",
  selected:
    "Drag a corner, or move it with the arrow keys. A small dot adds a corner, and a double click or Delete removes one.",
};

const CONFLICTS = {
  drawn: "Other zones or masks were saved while you drew. Discard yours to see them.",
  turned: "The picture was turned while you drew. Discard this drawing, and draw again.",
};

/** What was drawn and not saved, by camera id. It is still there after a look at another page. */
const drafts = new Map();
addEventListener("beforeunload", (event) => {
  if (document.querySelector(".unsaved:not([hidden])")) event.preventDefault();
});

/** Draws a camera's zones and masks on its `screen`. */
export class AreaEditor {
  #camera;
  #screen;
  #areas;
  #sketch = null;
  #savedAt = 0;
  #fault = h("div", { role: "alert" });
  #layer = h("div.layer.handles");
  #rows = h("ul.areas");
  #hint = h("p.muted", { role: "status" });
  #tools = h("div.actions");
  #saving = h("div.actions.unsaved");

  constructor(camera, screen) {
    const draft = drafts.get(camera.id);
    [this.#camera, this.#screen] = [draft?.camera ?? camera, screen];
    const isInFile = camera.origin === "settings";
    const save = isInFile
      ? button("Show as settings", () => this.#showToml(), { look: "primary" })
      : button("Save", () => this.#save(), { look: "primary" });
    fill(
      this.#saving,
      h("span", "Not saved"),
      button("Discard", () => this.#discard()),
      save,
    );
    const parts = [this.#rows, this.#hint, this.#tools, this.#fault, this.#saving];
    const body = h("div.card-body.stack", parts);
    this.element = h("section.card", cardHead("Zones and masks"), body);
    screen.surface.append(this.#layer);
    this.#reset(draft?.areas);
  }

  /** Shows what was saved elsewhere, unless something is being drawn here. */
  follow(camera, askedAt) {
    const isIdle = this.#saving.hidden && !this.#sketch && askedAt > this.#savedAt;
    if (!isIdle || camera.version === this.#camera.version) return;
    this.#camera = camera;
    this.#reset();
  }

  #reset(areas = areasOf(this.#camera)) {
    [this.#areas, this.#sketch] = [areas, null];
    fill(this.#fault);
    this.#showRows(null);
  }

  #showRows(selected) {
    fill(
      this.#rows,
      this.#areas.map((area) => this.#row(area)),
    );
    this.#select(selected);
  }

  #row(area) {
    const oninput = ({ target }) => {
      area.name = target.value;
      this.#changed();
    };
    const remove = () => {
      this.#areas = this.#areas.filter((other) => other !== area);
      this.#showRows(null);
    };
    const select = () => this.#select(area);
    const name =
      area.kind === "zone"
        ? input("zone", {
            value: area.name,
            "aria-label": "Zone name",
            maxlength: 100,
            oninput,
            onfocus: select,
          })
        : h("span.name", "Mask");
    const reshape = iconButton("edit", `Reshape this ${area.kind}`, () => this.#select(area, 0));
    return h(
      "li",
      { class: area.kind },
      icon(area.kind),
      name,
      reshape,
      iconButton("delete", `Remove this ${area.kind}`, remove),
    );
  }

  #select(area, focusedCorner) {
    if (this.#sketch?.isOutline()) return this.#sketch.finish();
    this.#sketch = null;
    const reshaped = (corner) => this.#select(area, corner);
    fill(this.#layer, area && handles(area.polygon, () => this.#changed(), reshaped));
    this.#layer.children[focusedCorner]?.focus();
    const add = (kind) => button(`Add ${kind}`, () => this.#draw(kind), { symbol: kind });
    fill(this.#tools, add("zone"), add("mask"));
    this.#hint.textContent = area ? HINTS.selected : HINTS.idle;
    [...this.#rows.children].forEach(
      (row, index) => (row.ariaCurrent = this.#areas[index] === area ? "true" : null),
    );
    this.#changed();
  }

  #changed() {
    const view = viewOf(this.#areas);
    this.#screen.showAreas(view);
    this.#saving.hidden = JSON.stringify(view) === JSON.stringify(viewOf(areasOf(this.#camera)));
    const draft = { camera: this.#camera, areas: this.#areas };
    drafts.set(this.#camera.id, this.#saving.hidden ? undefined : draft);
  }

  #draw(kind) {
    const done = (polygon) => {
      const area = polygon && {
        kind,
        polygon,
        name: kind === "zone" ? freeZoneName(this.#areas) : "",
      };
      if (area) this.#areas.push(area);
      this.#sketch = null;
      this.#showRows(area);
      this.#layer.firstChild?.focus({ preventScroll: true });
    };
    const { layer, finish } = (this.#sketch = sketch(kind, done));
    fill(this.#layer, layer);
    fill(
      this.#tools,
      button(`Finish ${kind}`, finish, { look: "primary" }),
      button("Cancel", () => done(null)),
    );
    this.#hint.textContent = HINTS.drawing;
    layer.focus();
  }

  /** An outline that is still open is closed. Any other fault is shown. */
  #isComplete() {
    if (this.#sketch?.isOutline()) this.#sketch.finish();
    const fault = this.#sketch ? "Finish the outline first, or cancel it." : faultOf(this.#areas);
    if (fault) this.#showFault(notice("bad", fault));
    return !fault;
  }

  #showFault(content) {
    fill(this.#fault, content).scrollIntoView({ block: "center" });
  }

  get #url() {
    return path`v1/cameras/${this.#camera.id}`;
  }

  async #save(over = this.#camera) {
    if (!this.#isComplete()) return;
    try {
      this.#camera = await api.patch(this.#url, { ...viewOf(this.#areas), version: over.version });
    } catch (error) {
      const current = await api.get(this.#url);
      if (current.version === over.version) throw error;
      return this.#resolve(current);
    }
    this.#savedAt = performance.now();
    this.#reset();
    toast("Zones and masks are saved");
  }

  /** The camera has changed since this drawing began. */
  #resolve(current) {
    const differ = (...names) =>
      names.some((name) => JSON.stringify(current[name]) !== JSON.stringify(this.#camera[name]));
    if (differ("rotation", "flip")) return this.#showFault(notice("warn", CONFLICTS.turned));
    if (!differ("zones", "masks")) return this.#save(current);
    const replace = button("Replace them with mine", () => this.#save(current));
    this.#showFault(notice("warn", CONFLICTS.drawn, replace));
  }

  async #discard() {
    this.#camera = await api.get(this.#url).catch(() => this.#camera);
    this.#reset();
  }

  #showToml() {
    if (!this.#isComplete()) return;
    const how = `Put these lines in the [[cameras]] table of ${this.#camera.name}, and restart the service.`;
    openDialog(
      "For the settings file",
      h("div.stack", h("p", how), h("pre.copyable", asToml(viewOf(this.#areas)))),
    );
  }
}
