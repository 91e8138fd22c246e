import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { count, number, shortClock, weekday } from "../format.js";
import { newestOnly } from "../timing.js";

const HOUR_MS = 3_600_000;
const DEFAULT_HOURS = 24;
const MOST_HOURS = 31 * 24;
const TICKS = 4;

/** Passes by hour. Choosing a bar calls `onChosen(since, until)`. */
export function hourChart(onChosen, signal) {
  const element = h("section.chart", { "aria-label": "Passes by hour" });
  const nextSignal = newestOnly(signal);

  async function load(filters) {
    const current = nextSignal();
    const query = { ...filters, ...chartRange(filters) };
    const page = await api.get("v1/statistics/hours", query, current).catch(() => null);
    // The table shows the cause, as it has the same filters.
    if (!current.aborted) fill(element, page?.items.length > 0 && plot(page.items, onChosen));
  }
  return { element, load };
}

function chartRange({ since, until }) {
  const end = until ? Date.parse(until) : new Date().setMinutes(60, 0, 0);
  const start = since ? Date.parse(since) : end - DEFAULT_HOURS * HOUR_MS;
  const earliest = end - MOST_HOURS * HOUR_MS;
  return {
    since: new Date(Math.max(start, earliest)).toISOString(),
    until: new Date(end).toISOString(),
  };
}

const dayAndHour = (time) => `${weekday(time)}, ${shortClock(time)}`;

function plot(hours, onChosen) {
  const total = hours.reduce((sum, { passes }) => sum + passes, 0);
  const peak = Math.max(...hours.map(({ passes }) => passes));
  const summary = `${count(total, "pass", "passes")} from ${dayAndHour(hours[0].start)}`;
  const bars = hours.map((hour) => bar(hour, peak, onChosen));
  (bars.findLast((each) => !each.disabled) ?? bars[0]).tabIndex = 0;
  return [
    h(
      "div.spread",
      h("p", h("b", "By hour"), h("span.muted", summary)),
      peak > 0 && h("span.muted", `Peak ${number(peak)}`),
    ),
    h("div.bars", { class: hours.length > 72 && "dense", onkeydown: moveFocus }, bars),
    axis(hours),
  ];
}

function bar({ start, passes }, peak, onChosen) {
  const label = `${dayAndHour(start)}: ${count(passes, "pass", "passes")}`;
  const onclick = () => onChosen(start, Date.parse(start) + HOUR_MS);
  const attributes = {
    type: "button",
    title: label,
    "aria-label": label,
    tabindex: -1,
    disabled: !passes,
    onclick,
  };
  return h(
    "button",
    attributes,
    h("span", { style: { height: `${(100 * passes) / (peak || 1)}%` } }),
  );
}

/** The chart is one stop of the Tab key, and the arrow keys move within it. */
function moveFocus({ key, target, currentTarget }) {
  const bars = [...currentTarget.querySelectorAll(":enabled")];
  bars[bars.indexOf(target) + { ArrowLeft: -1, ArrowRight: 1 }[key]]?.focus();
}

function axis(hours) {
  const byDays = hours.length > 48;
  const unit = byDays ? 24 : 1;
  const step = Math.ceil(hours.length / TICKS / unit) * unit;
  const tick = ({ start }, index) => {
    const style = { flexGrow: Math.min(step, hours.length - index) };
    return index % step === 0 && h("span", { style }, (byDays ? weekday : shortClock)(start));
  };
  return h("div.axis", { "aria-hidden": "true" }, hours.map(tick));
}
