import { h } from "../dom.js";
import { localInput, midnight, weekday } from "../format.js";
import { field, input, select } from "../ui/forms.js";

const FIRST_DAY = "1970-01-01";
const LAST_DAY = "9998-12-31";

/** These move with the calendar, also in a bookmark. */
const RECENT = {
  "": ["Any time", () => []],
  today: ["Today", () => [midnight()]],
  yesterday: ["Yesterday", () => [midnight(1), midnight()]],
  week: ["Last 7 days", () => [midnight(6)]],
  month: ["Last 30 days", () => [midnight(29)]],
};
const DAYS_AGO = [2, 3, 4, 5, 6, 7];

/**
 * The choice of a period. Its bounds are instants, so that an address names the same passes in any
 * time zone, and an hour that comes twice is told from its double.
 */
export function periodFields({ period, since, until }) {
  const options = [
    ...Object.entries(RECENT).map(([key, [label]]) => [key, label]),
    ...DAYS_AGO.map((days) => [String(days), weekday(midnight(days))]),
    ["custom", "Between…"],
  ];
  const isRecent = period && Object.hasOwn(RECENT, period);
  const chosen = isRecent ? period : period === "custom" || since || until ? "custom" : "";
  const choice = select(null, options, chosen);
  const [from, to] = [bound("From", 0), bound("To", 1)];
  const range = h("div.range", from.element, to.element);

  function set(start, end) {
    from.set(start);
    to.set(end);
    choice.value = "custom";
    range.hidden = false;
  }
  if (chosen === "custom") set(since, until);
  else range.hidden = true;

  choice.addEventListener("input", () => {
    const days = Number(choice.value);
    if (days) set(midnight(days), midnight(days - 1));
    range.hidden = choice.value !== "custom";
  });

  /** The period for the address, and its bounds. It throws what is wrong with them. */
  function read() {
    const isCustom = choice.value === "custom";
    const [start, end] = isCustom ? [from.read(), to.read()] : RECENT[choice.value][1]();
    if (start >= end) throw new Error("From must be before To.");
    const bounds = { since: start?.toISOString(), until: end?.toISOString() };
    return { address: { period: choice.value, ...(isCustom && bounds) }, bounds };
  }
  return { choice: field("Time", choice), range, set, read };
}

/** A day and a time. With no time, the bound is the midnight `daysLater` after the day's start. */
function bound(label, daysLater) {
  const day = input(null, { type: "date", min: FIRST_DAY, max: LAST_DAY });
  const time = input(null, { type: "time", "aria-label": `${label} time` });
  let given;
  const forget = () => (given = undefined);
  const element = h("div.bound", { oninput: forget }, field(label, day), time);

  function set(instant) {
    // JavaScript takes a day alone for UTC, but a day with a time for local.
    given = instant ? new Date(/^[\d-]{10}$/.test(instant) ? `${instant}T00:00` : instant) : null;
    day.value = time.value = "";
    if (!given || isNaN(given)) return;
    const [, clock] = localInput(given).split("T");
    const isMidnight = clock === "00:00:00";
    day.value = localInput(given - (isMidnight ? daysLater : 0)).slice(0, 10);
    if (!isMidnight) time.value = clock.slice(0, 5);
  }

  function read() {
    if (given && isNaN(given)) throw new Error(`The address has no valid time for ${label}.`);
    if (day.validity.badInput || (time.value && !day.value)) {
      throw new Error(`${label} needs a whole date.`);
    }
    if (!day.validity.valid) throw new Error(`${label} needs a year of four digits, from 1970.`);
    if (time.validity.badInput) throw new Error(`${label} needs a whole time, or none.`);
    if (given || !day.value) return given ?? undefined;
    if (time.value) return new Date(`${day.value}T${time.value}`);
    const [year, month, date] = day.value.split("-").map(Number);
    return new Date(year, month - 1, date + daysLater);
  }
  return { element, set, read };
}
