import { h } from "../dom.js";
import { words } from "../format.js";
import { button } from "../ui/buttons.js";
import { checkbox, field, input, select, valuesOf } from "../ui/forms.js";
import { periodFields } from "./period.js";

const CHOICES = {
  color: "black white grey red blue green yellow orange brown purple",
  type: "car van pickup truck bus motorcycle",
  view: "front rear",
  direction: "approaching receding left right up down",
  review: "doubtful corrected confirmed",
};
const SELDOM_USED = ["zone", "direction", "view", "list", "label", "review"];

/** The form of a search. `values` are those of the address, and `names` is `GET /v1/names`. */
export function filterForm(values, names, onInput) {
  const text = input("text", {
    type: "search",
    value: values.text,
    placeholder: "AB12CDE, AB1* or ?B12*",
    class: "plate-input",
  });
  const period = periodFields(values);
  const given = { type: values.vehicle_type, ...values };
  const among = (name, options, any = "Any") => choice(name, any, options, given[name]);
  const fixed = (name) =>
    among(
      name,
      CHOICES[name].split(" ").map((value) => [value, words(value)]),
    );
  const more = h(
    "div.seldom",
    { hidden: !SELDOM_USED.some((name) => values[name]) },
    field("Zone", among("zone", zoneOptions(names.zones))),
    field("Direction", fixed("direction")),
    field("View", fixed("view")),
    field("List", among("list", namedOptions(names.lists))),
    field("Label", input("label", { type: "search", value: values.label, dir: "auto" })),
    field("Reads", fixed("review")),
  );
  const opener = button("More filters", showMore, { look: "link" });
  function showMore() {
    [more.hidden, opener.hidden] = [false, true];
    more.querySelector("select").focus();
  }
  opener.hidden = !more.hidden;
  const element = h(
    "form.filters",
    {
      role: "search",
      novalidate: true,
      oninput: onInput,
      // A date that is half typed has no value yet, and so makes no `input`.
      onfocusout: ({ target }) => target.validity?.badInput && onInput(),
      onsubmit: (event) => event.preventDefault(),
    },
    h("div.text", field("Plate", text), checkbox("fuzzy", "Near matches", values.fuzzy)),
    field("Camera", among("camera", namedOptions(names.cameras), "All cameras")),
    field("Colour", fixed("color")),
    field("Vehicle", fixed("type")),
    period.choice,
    period.range,
    more,
    opener,
  );

  /** The search, for the address and for `GET /v1/plates`. It throws what is wrong with it. */
  function read() {
    const { address, bounds } = period.read();
    const chosen = valuesOf(element);
    const typed = { text: chosen.text.trim(), label: chosen.label.trim() };
    return {
      address: { ...chosen, ...typed, ...address },
      filters: { ...chosen, ...typed, fuzzy: typed.text && chosen.fuzzy, ...bounds },
    };
  }
  return { element, text, read, narrowTo: period.set };
}

/** What the address names stays a choice, though nothing by that name may be known. */
function choice(name, anyLabel, options, chosen = "") {
  const all = [["", anyLabel], ...options];
  const same = (text) => text.toLowerCase() === chosen.toLowerCase();
  const known = all.find(([value]) => same(value));
  return select(name, known ? all : [...all, [chosen, chosen]], known?.[0] ?? chosen);
}

/** By id, so that a search outlasts a rename, and two that have had one name stay apart. */
function namedOptions(items) {
  return items.map(({ id, name, former_names: former, removed }) => {
    const note = removed ? "removed" : former.length > 0 && `was ${former.join(", ")}`;
    return [id, note ? `${name} (${note})` : name];
  });
}

/** By name, as a zone of one name may be at several cameras. */
const zoneOptions = (zones) =>
  [...new Set(zones.map(({ name }) => name))].map((name) => [name, name]);
