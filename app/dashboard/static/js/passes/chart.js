import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { count, dates, day, number, shortClock, timeZone, weekday } from "../format.js";
import { newestOnly } from "../timing.js";

const HOUR_MS = 3_600_000;
const TICKS = 4;
const DENSE_BARS = 60;

const dayAndMonth = dates({ day: "numeric", month: "short" });
const month = dates({ month: "short", year: "numeric" });
const year = dates({ year: "numeric" });
const zonedClock = dates({ hour: "2-digit", minute: "2-digit", timeZoneName: "short" });

/** When the clocks go back an hour comes twice, and only its zone's name tells which is meant. */
function hourName(start) {
  const neighbours = [-HOUR_MS, HOUR_MS].map((step) => Date.parse(start) + step);
  const comesTwice = neighbours.some((other) => shortClock(other) === shortClock(start));
  return `${weekday(start)}, ${(comesTwice ? zonedClock : shortClock)(start)}`;
}

/** For each unit, a bar's name and its mark on the axis. */
const NAMES = {
  hour: [hourName, (start) => [h("span", shortClock(start)), h("span", weekday(start))]],
  day: [weekday, dayAndMonth],
  week: [(start) => `Week from ${day(start)}`, day],
  month: [month, month],
  year: [year, year],
};

/** The passes of a search over time. Choosing a bar calls `onChosen(since, until)`. */
export function passChart(onChosen, signal) {
  const element = h("section.chart", { "aria-label": "Passes over time" });
  const nextSignal = newestOnly(signal);

  /** Gives the number of passes. */
  async function load(filters) {
    const current = nextSignal();
    element.ariaBusy = "true";
    const query = { ...filters, time_zone: timeZone };
    const answer = await api.get("v1/statistics/periods", query, current).catch((error) => error);
    if (current.aborted) return;
    element.ariaBusy = null;
    const note = h("p.muted", answer.message ?? "No passes to chart.");
    fill(element, answer.items?.length ? plot(answer, onChosen) : note);
    return answer.items && totalOf(answer.items);
  }

  function clear() {
    nextSignal();
    fill(element);
  }
  return { element, load, clear };
}

const totalOf = (periods) => periods.reduce((sum, { passes }) => sum + passes, 0);

function plot({ unit, items: periods }, onChosen) {
  const [name, mark] = NAMES[unit];
  const peak = Math.max(...periods.map(({ passes }) => passes));
  const from = (unit === "hour" ? name : day)(periods[0].start);
  const summary = `${count(totalOf(periods), "pass", "passes")} from ${from}`;
  const bars = periods.map((period) => bar(period, name, peak, onChosen));
  (bars.findLast((each) => !each.disabled) ?? bars[0]).tabIndex = 0;
  return [
    h(
      "div.spread",
      h("p", h("b", `By ${unit}`), h("span.muted", summary)),
      h("span.muted", `Peak ${number(peak)}`),
    ),
    h("div.bars", { class: periods.length > DENSE_BARS && "dense", onkeydown: moveFocus }, bars),
    axis(periods, mark),
  ];
}

function bar({ start, end, passes }, name, peak, onChosen) {
  const label = `${name(start)}: ${count(passes, "pass", "passes")}`;
  const attributes = {
    type: "button",
    title: label,
    "aria-label": label,
    tabindex: -1,
    disabled: !passes,
    onclick: () => onChosen(start, end),
  };
  const height = `${(100 * passes) / (peak || 1)}%`;
  return h("button", attributes, h("span", { style: { height } }));
}

/** The chart is one stop of the Tab key, and the arrow keys move within it. */
function moveFocus({ key, target, currentTarget }) {
  const bars = [...currentTarget.querySelectorAll(":enabled")];
  bars[bars.indexOf(target) + { ArrowLeft: -1, ArrowRight: 1 }[key]]?.focus();
}

/** Each mark names the bar that it stands under. The last takes the rest, so it is never cut. */
function axis(periods, mark) {
  const step = Math.max(1, Math.floor(periods.length / TICKS));
  const marked = periods.filter((_, index) => index % step === 0).slice(0, TICKS);
  const tick = ({ start }, place) => {
    const flexGrow = place < marked.length - 1 ? step : periods.length - place * step;
    return h("span", { style: { flexGrow } }, mark(start));
  };
  return h("div.axis", { "aria-hidden": "true" }, marked.map(tick));
}
