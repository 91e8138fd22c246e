import { h } from "../dom.js";
import { localInput, midnight } from "../format.js";
import { debounce } from "../timing.js";
import { checkbox, field, input, select, valuesOf } from "../ui/forms.js";

const PERIODS = {
  "": ["Any time", () => ({})],
  today: ["Today", () => ({ since: midnight() })],
  yesterday: ["Yesterday", () => ({ since: midnight(1), until: midnight() })],
  week: ["Last 7 days", () => ({ since: midnight(6) })],
  month: ["Last 30 days", () => ({ since: midnight(29) })],
  custom: ["Between…", ({ since, until }) => ({ since, until })],
};

/** The filters of `GET /v1/plates` that the form's values stand for. */
export function filtersOf({ text, fuzzy, camera, list, period, ...times }) {
  const { since, until } = (PERIODS[period] ?? PERIODS[""])[1](times);
  const utc = (time) => time && new Date(time).toISOString();
  const near = text?.trim() && !/[*?]/.test(text) && fuzzy;
  return { text: text?.trim(), fuzzy: near, camera, list, since: utc(since), until: utc(until) };
}

export function filterForm(values, { cameras, lists }, onChange) {
  const text = input("text", {
    type: "search",
    value: values.text,
    placeholder: "AB12CDE, AB1* or ?B12*",
    class: "plate-input",
  });
  const periods = Object.entries(PERIODS).map(([key, [label]]) => [key, label]);
  const time = (name) => input(name, { type: "datetime-local", value: values[name] });
  const range = h("div.range", field("From", time("since")), field("To", time("until")));
  const changed = () => {
    range.hidden = element.elements.period.value !== "custom";
    onChange(valuesOf(element));
  };
  const element = h(
    "form.filters",
    { role: "search", oninput: debounce(changed), onsubmit: (event) => event.preventDefault() },
    h("div.text", field("Plate", text), checkbox("fuzzy", "Near matches", values.fuzzy)),
    field("Camera", choice("camera", "All cameras", cameras, values.camera)),
    field("List", choice("list", "Any", lists, values.list)),
    field("Time", select("period", periods, values.period)),
    range,
  );
  range.hidden = values.period !== "custom";

  function narrowTo(since, until) {
    element.elements.period.value = "custom";
    element.elements.since.value = localInput(since).slice(0, 16);
    element.elements.until.value = localInput(until).slice(0, 16);
    changed();
  }
  return { element, narrowTo };
}

/** A name from the address stays a choice, though its camera or list may be gone. */
function choice(name, anyLabel, items, chosen) {
  const names = new Set([...items.map((item) => item.name), chosen].filter(Boolean));
  return select(name, [["", anyLabel], ...[...names].map((each) => [each, each])], chosen);
}
