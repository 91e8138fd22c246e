// An entry's limits, in words.

import { count, day, localInput, shortClock, timeZone } from "../format.js";

export function dates({ valid_from: from, valid_until: until }) {
  const written = (time, implied) =>
    localInput(time).endsWith(implied) ? day(time) : `${day(time)}, ${shortClock(time)}`;
  const [start, end] = [from && written(from, "00:00:00"), until && written(until, "23:59:59")];
  return start && end ? `${start} – ${end}` : start ? `From ${start}` : end && `Until ${end}`;
}

export const hours = ({ hours, time_zone: zone }) =>
  hours.join("; ") + (zone && zone !== timeZone ? ` (${zone})` : "");

export const uses = ({ uses, used }) =>
  uses !== null && `${Math.max(0, uses - used)} of ${count(uses, "use")} left`;

export const timesAndUses = (entry) => [dates(entry), hours(entry), uses(entry)].filter(Boolean);

/** Why it matches nothing now, whatever the hour. */
export const lapse = (entry) =>
  (Date.parse(entry.valid_until) < Date.now() && "Expired") ||
  (entry.uses !== null && entry.used >= entry.uses && "Used up") ||
  (Date.parse(entry.valid_from) > Date.now() && "Not yet");
