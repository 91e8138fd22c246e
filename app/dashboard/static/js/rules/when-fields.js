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
  entered: "A vehicle enters a car park",
  exited: "A vehicle leaves a car park",
  overstayed: "A vehicle overstays",
  full: "A car park fills up",
};
const WITHOUT_A_PASS = ["deleted", "problem", "recovered", "full"];
const OF_A_SITE = ["entered", "exited", "overstayed", "full"];
const ALL = "With none ticked, all.";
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
const FLAGS = {
  even_if_blocked: [
    "Even if the plate is blocked",
    "For an exit. Otherwise a blocked plate opens nothing.",
  ],
  unless_full: ["Not while the car park is full"],
  unless_inside: ["Not if the plate is already inside"],
};
const IN_THE_FORM = [
  ...["types", "cameras", "sites", "lists", "unlisted", "min_confidence"],
  ...["hours", "time_zone", "pause_s", ...Object.keys({ ...CHOICES, ...FLAGS })],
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
    when.sites && `in ${anyOf(when.sites)}`,
    ...Object.entries(FLAGS).map(([name, [label]]) => when[name] && label.toLowerCase()),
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
export function whenFields(when, options) {
  const { lists, cameras, sites } = options;
  const hours = hoursField(when);
  const mode = when.unlisted ? "unlisted" : when.lists || !when.types ? "listed" : "any";
  const plates = select("plates", PLATES, mode);
  const listChoices = h(
    "div",
    choices("Lists", "lists", lists, when.lists) ||
      h("small", "There are no lists yet. Make one on the Lists page."),
  );
  const number = (name, value, max) =>
    input(name, { type: "number", min: 0, max, step: "any", value });
  const sure = when.min_confidence && Math.round(1e4 * when.min_confidence) / 100;
  const flags = Object.entries(FLAGS).filter(
    ([name]) => sites.length || when[name] || !name.startsWith("unless"),
  );
  const types = options.types.filter((type) => sites.length || !OF_A_SITE.includes(type));
  const siteChoices = h("div", choices("Car parks", "sites", sites, when.sites, { hint: ALL }));
  const ofAPass = [
    h("div.stack", field("Plates", plates), listChoices),
    h(
      "div.stack",
      Object.entries(CHOICES).map(([name, [legend]]) =>
        choices(legend, name, options[name], when[name], {
          label: name === "zones" ? String : words,
        }),
      ),
      field("Least confidence (%)", number("min_confidence", sure, 100)),
      flags.map(([name, [label, hint]]) => checkbox(name, label, when[name], { hint })),
    ),
  ];
  const element = h(
    "div.stack",
    { onchange: showWhatApplies },
    choices("Event", "types", types, when.types ?? ["seen"], { label: eventName }),
    ofAPass[0],
    choices("Cameras", "cameras", cameras, when.cameras, { hint: ALL }),
    siteChoices,
    hours.element,
    h(
      "details",
      h("summary", "More conditions"),
      h(
        "div.stack",
        ofAPass[1],
        field("Pause before the same plate fires again (s)", number("pause_s", when.pause_s)),
      ),
    ),
  );
  const ticked = (name) =>
    [...element.querySelectorAll(`[name=${name}]:checked`)].map((box) => box.value);
  const hasPass = () => ticked("types").some((type) => !WITHOUT_A_PASS.includes(type));

  function showWhatApplies() {
    ofAPass.forEach((part) => (part.hidden = !hasPass()));
    siteChoices.hidden = !ticked("types").some((type) => OF_A_SITE.includes(type));
    listChoices.hidden = plates.value !== "listed";
  }

  function value(values) {
    if (!ticked("types").length) throw new Error("Tick at least one event.");
    const isListed = hasPass() && plates.value === "listed";
    if (isListed && !ticked("lists").length)
      throw new Error("Tick a list, or choose other plates.");
    const ofItsPass = hasPass() && {
      ...Object.fromEntries(Object.keys(CHOICES).map((name) => [name, ticked(name)])),
      lists: isListed && ticked("lists"),
      unlisted: plates.value === "unlisted",
      min_confidence: values.min_confidence / 100,
      ...Object.fromEntries(flags.map(([name]) => [name, Boolean(values[name])])),
    };
    const all = {
      ...Object.fromEntries(Object.entries(when).filter(([name]) => !IN_THE_FORM.includes(name))),
      ...ofItsPass,
      ...hours.value(),
      types: ticked("types"),
      cameras: ticked("cameras"),
      sites: !siteChoices.hidden && ticked("sites"),
      pause_s: Number(values.pause_s),
    };
    return Object.fromEntries(Object.entries(all).filter(([, set]) => set && set.length !== 0));
  }

  showWhatApplies();
  return { element, value };
}
