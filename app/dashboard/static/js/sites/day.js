import { api, path } from "../api.js";
import { fill, h } from "../dom.js";
import { count, number, timeZone } from "../format.js";
import { newestOnly } from "../timing.js";
import { input } from "../ui/forms.js";
import { cardHead } from "../ui/layout.js";
import { toast } from "../ui/toast.js";
import { span } from "./visits.js";

const QUARTERS = 96;
const TICKS = 4;

/** One local day's occupancy and lengths of stay. Until a day is chosen, it follows today. */
export function dayCard(site, signal) {
  const body = h("div.card-body.day");
  const nextSignal = newestOnly(signal);
  let chosen, shownDay;
  function choose() {
    if (!picker.validity.valid) return;
    chosen = picker.value;
    refresh().catch((error) => error.name === "AbortError" || toast(error.message, "bad"));
  }
  const picker = input("day", {
    type: "date",
    min: "2000-01-01",
    max: "2999-12-31",
    "aria-label": "Day",
    onchange: choose,
  });
  async function refresh() {
    const query = { day: chosen, time_zone: site.time_zone ?? timeZone };
    const day = await api.get(path`v1/sites/${site.id}/day`, query, nextSignal());
    if (!chosen && shownDay !== day.day) picker.value = day.day;
    shownDay = day.day;
    fill(body, occupancy(day, site.capacity), stays(day.stays));
  }
  return {
    element: h("section.card", { "aria-label": "The day" }, cardHead("The day", picker), body),
    refresh,
  };
}

function occupancy({ occupancy: quarters, time_zone: zone }, capacity) {
  const format = new Intl.DateTimeFormat(undefined, { timeStyle: "short", timeZone: zone });
  const peak = Math.max(0, ...quarters.map((quarter) => quarter.peak_inside));
  const top = Math.max(peak, capacity ?? 0, 1);
  const slots = Math.max(quarters.length, QUARTERS);
  const bar = ({ start, peak_inside: inside }) =>
    h("span", {
      class: capacity && inside >= capacity ? "bad" : null,
      title: `${format.format(new Date(start))}: ${number(inside)} inside`,
      style: { height: `${(100 * inside) / top}%`, width: `${100 / slots}%` },
    });
  const startMs = Date.parse(quarters[0]?.start);
  const tick = (_, n) => h("span", format.format(startMs + (n * slots * 900_000) / TICKS));
  return h(
    "div",
    h("div.spread", h("b", "Occupancy"), h("span.muted", `Peak ${number(peak)}`)),
    h(
      "div.quarters",
      { role: "img", "aria-label": `At most ${number(peak)} inside` },
      quarters.map(bar),
    ),
    quarters.length > 0 &&
      h("div.ticks", { "aria-hidden": "true" }, Array.from({ length: TICKS }, tick)),
  );
}

function stays(bands) {
  const most = Math.max(1, ...bands.map(({ visits }) => visits));
  const total = bands.reduce((sum, { visits }) => sum + visits, 0);
  const brief = (seconds) => (seconds % 3600 ? span(seconds) : `${seconds / 3600} h`);
  function label(from, to) {
    if (!from) return `Under ${brief(to)}`;
    return to ? `${brief(from)} to ${brief(to)}` : `Over ${brief(from)}`;
  }
  const band = ({ under_s: under, visits }, place) => [
    h("span.muted", label(bands[place - 1]?.under_s, under)),
    h("span.gauge", h("span", { style: { width: `${(100 * visits) / most}%` } })),
    h("span", number(visits)),
  ];
  return h(
    "div",
    h("div.spread", h("b", "Lengths of stay"), h("span.muted", count(total, "visit"))),
    h("div.stays", bands.map(band)),
  );
}
