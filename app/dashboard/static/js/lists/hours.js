import { h } from "../dom.js";
import { timeZone } from "../format.js";
import { field, input, select } from "../ui/forms.js";

const HINT = "Such as Mon-Fri 08:00-18:00; Sat 09:00-12:00. Leave it empty for any time.";

/** Weekly hours and their zone. `value()` gives them as the API takes them. */
export function hoursField({ hours = [], time_zone: chosen } = {}) {
  const zones = new Set([...Intl.supportedValuesOf("timeZone"), "UTC", timeZone, chosen ?? "UTC"]);
  const text = input("hours", { value: hours.join("; "), placeholder: "Any time" });
  const zone = select(
    "time_zone",
    [...zones].sort().map((name) => [name, name.replaceAll("_", " ")]),
    chosen ?? timeZone,
  );
  const spans = () => text.value.split(";").filter((span) => span.trim());
  return {
    element: h(
      "div.field",
      h("div.pair", field("Hours", text), field("Time zone", zone)),
      h("small", HINT),
    ),
    value: () => ({ hours: spans(), time_zone: zone.value }),
  };
}
