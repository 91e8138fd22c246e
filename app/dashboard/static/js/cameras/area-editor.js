import { api, path } from "../api.js";
import { fill, h } from "../dom.js";
import { button, iconButton } from "../ui/buttons.js";
import { openDialog } from "../ui/dialog.js";
import { input } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { cardHead } from "../ui/layout.js";
import { toast } from "../ui/toast.js";
import { areasOf, asToml, freeZoneName, viewOf } from "./areas.js";
import { handles } from "./handles.js";
import { sketch } from "./sketch.js";

const HINTS = {
  idle: "With a zone, only plates that enter it make a pass. Plates under a mask are ignored.",
  drawing:
    "Click each corner on the picture, then the first one again. Or finish now for a rectangle.",
  selected:
    "Drag a corner, or move it with the arrow keys. A small dot adds a corner, and a double click or Delete removes one.",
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
  #layer = h("div.layer.handles");
  #rows = h("ul.areas");
  #hint = h("p.muted", { role: "status" });
  #tools = h("div.actions");
  #saving = h("div.actions.unsaved");

  constructor(camera, screen) {
    [this.#camera, this.#screen] = [camera, screen];
    const isInFile = camera.origin === "settings";
    const save = isInFile
      ? button("Show as settings", () => this.#showToml(), { look: "primary" })
      : button("Save", () => this.#save(), { look: "primary" });
    fill(
      this.#saving,
      h("span", "Not saved"),
      button("Discard", () => this.#reset()),
      save,
    );
    const body = h("div.card-body.stack", this.#rows, this.#hint, this.#tools, this.#saving);
    this.element = h("section.card", cardHead("Zones and masks"), body);
    screen.surface.append(this.#layer);
    this.#reset(drafts.get(camera.id));
  }

  #reset(areas = areasOf(this.#camera)) {
    this.#areas = areas;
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
    drafts.set(this.#camera.id, this.#saving.hidden ? undefined : this.#areas);
  }

  #draw(kind) {
    const done = (polygon) => {
      const area = polygon && {
        kind,
        polygon,
        name: kind === "zone" ? freeZoneName(this.#areas) : "",
      };
      if (area) this.#areas.push(area);
      this.#showRows(area);
      this.#layer.firstChild?.focus({ preventScroll: true });
    };
    const { layer, finish } = sketch(kind, done);
    fill(this.#layer, layer);
    fill(
      this.#tools,
      button(`Finish ${kind}`, finish, { look: "primary" }),
      button("Cancel", () => done(null)),
    );
    this.#hint.textContent = HINTS.drawing;
    layer.focus();
  }

  async #save() {
    this.#camera = await api.patch(path`v1/cameras/${this.#camera.id}`, viewOf(this.#areas));
    this.#reset();
    toast("Zones and masks are saved");
  }

  #showToml() {
    const how = `Put these lines in the [[cameras]] table of ${this.#camera.name}, and restart the service.`;
    openDialog(
      "For the settings file",
      h("div.stack", h("p", how), h("pre.copyable", asToml(viewOf(this.#areas)))),
    );
  }
}
