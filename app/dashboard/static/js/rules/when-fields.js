import { h } from "../dom.js";
import { words } from "../format.js";
import { hoursField } from "../lists/hours.js";
import { checkbox, field, input, select } from "../ui/forms.js";

const EVENTS = {
  seen: "A vehicle arrives",
  left: "A vehicle leaves the view",
  corrected: "A plate is corrected",
  deleted: "A pass is erased",
  problem: "Something goes wrong",
  recovered: "It works again",
};
const WITHOUT_A_PASS = ["deleted", "problem", "recovered"];
const PLATES = [
  ["listed", "On one of these lists"],
  ["unlisted", "On no list"],
  ["any", "Any plate"],
];
const CHOICES = {
  zones: ["Zones", "in"],
  directions: ["Direction", "going"],
  vehicle_types: ["Type of vehicle", "of type"],
  colors: ["Colour", "coloured"],
  views: ["Side in view", "from the"],
};
const OF_A_PASS = ["lists", "unlisted", "min_confidence", ...Object.keys(CHOICES)];
const IN_THE_FORM = [
  ...["types", "cameras", "hours", "time_zone", "pause_s", "even_if_blocked"],
  ...OF_A_PASS,
];

const eventName = (type) => EVENTS[type] ?? words(type);
const anyOf = (names) => names.join(" or ");

/** A rule's conditions as one sentence. */
export function describeWhen(when) {
  const others = Object.entries(when).filter(([name]) => !IN_THE_FORM.includes(name));
  return [
    anyOf(when.types.map((type) => eventName(type).toLowerCase())),
    when.cameras && `at ${anyOf(when.cameras)}`,
    when.lists && `on ${anyOf(when.lists)}`,
    when.unlisted && "on no list",
    when.even_if_blocked && "even if blocked",
    ...Object.entries(CHOICES).map(([name, [, as]]) => when[name] && `${as} ${anyOf(when[name])}`),
    when.min_confidence && `${Math.round(100 * when.min_confidence)}% sure`,
    when.hours && `${when.hours.join("; ")} (${when.time_zone})`,
    when.pause_s && `once in ${when.pause_s} s`,
    ...others.map(([name, value]) => `${words(name).toLowerCase()}: ${value}`),
  ]
    .filter(Boolean)
    .join(", ");
}

/** What is chosen stays a choice even if it was deleted, so that saving can't widen the rule. */
function choices(legend, name, options, chosen = [], { hint, label = String } = {}) {
  const all = [...new Set([...options, ...chosen])];
  const boxes = all.map((value) => checkbox(name, label(value), chosen.includes(value), { value }));
  const group = [h("legend", legend), h("div.choices", boxes), hint && h("small", hint)];
  return all.length > 0 && h("fieldset.field", group);
}

/** `value(form)` gives the conditions as the API takes them, with those that it doesn't show. */
export function whenFields(when, { lists, cameras, options }) {
  const hours = hoursField(when);
  const mode = when.unlisted ? "unlisted" : when.lists || !when.types ? "listed" : "any";
  const plates = select("plates", PLATES, mode);
  const listChoices = h(
    "div",
    choices("Lists", "lists", lists, when.lists) ||
      h("small", "There are no lists yet. Make one on the Lists page."),
  );
  const number = (name, value, max) => input(name, { type: "number", min: 0, max, step: "any", value });
  const sure = when.min_confidence && Math.round(1e4 * when.min_confidence) / 100;
  const ofAPass = [
    h("div.stack", field("Plates", plates), listChoices),
    h(
      "div.stack",
      Object.entries(CHOICES).map(([name, [legend]]) =>
        choices(legend, name, options[name], when[name], { label: name === "zones" ? String : words }),
      ),
      field("Least confidence (%)", number("min_confidence", sure, 100)),
      checkbox("even_if_blocked", "Even for a plate on a block list", when.even_if_blocked, {
        hint: "For an exit. Otherwise a blocked plate opens nothing.",
      }),
    ),
  ];
  const element = h(
    "div.stack",
    { onchange: showWhatApplies },
    choices("Event", "types", options.types, when.types ?? ["seen"], { label: eventName }),
    ofAPass[0],
    choices("Cameras", "cameras", cameras, when.cameras, { hint: "With none ticked, all." }),
    hours.element,
    h(
      "details",
      h("summary", "More conditions"),
      h("div.stack", ofAPass[1], field("Pause before the same plate fires again (s)", number("pause_s", when.pause_s))),
    ),
  );
  const ticked = (name) => [...element.querySelectorAll(`[name=${name}]:checked`)].map((box) => box.value);
  const hasPass = () => ticked("types").some((type) => !WITHOUT_A_PASS.includes(type));

  function showWhatApplies() {
    ofAPass.forEach((part) => (part.hidden = !hasPass()));
    listChoices.hidden = plates.value !== "listed";
  }

  function value(values) {
    if (!ticked("types").length) throw new Error("Tick at least one event.");
    const isListed = hasPass() && plates.value === "listed";
    if (isListed && !ticked("lists").length) throw new Error("Tick a list, or choose other plates.");
    const ofItsPass = hasPass() && {
      ...Object.fromEntries(Object.keys(CHOICES).map((name) => [name, ticked(name)])),
      lists: isListed && ticked("lists"),
      unlisted: plates.value === "unlisted",
      min_confidence: values.min_confidence / 100,
      even_if_blocked: Boolean(values.even_if_blocked),
    };
    const all = {
      ...Object.fromEntries(Object.entries(when).filter(([name]) => !IN_THE_FORM.includes(name))),
      ...ofItsPass,
      ...hours.value(),
      types: ticked("types"),
      cameras: ticked("cameras"),
      pause_s: Number(values.pause_s),
    };
    return Object.fromEntries(Object.entries(all).filter(([, set]) => set && set.length !== 0));
  }

  showWhatApplies();
  return { element, value };
}
