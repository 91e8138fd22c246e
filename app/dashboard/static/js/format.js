// Times and numbers follow the browser's language and time zone.

export const dates = (options) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (time) => format.format(new Date(time));
};

export const timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
export const clock = dates({ timeStyle: "medium" });
export const shortClock = dates({ timeStyle: "short" });
export const day = dates({ dateStyle: "medium" });
export const weekday = dates({ weekday: "short", day: "numeric", month: "short" });
export const moment = dates({ dateStyle: "medium", timeStyle: "medium" });

export const number = (value) => value.toLocaleString();
export const percent = (share) => `${Math.floor(share * 100)}%`;
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const words = (code) => sentence(code.replaceAll("_", " "));

export function midnight(daysAgo = 0) {
  const now = new Date();
  return new Date(now.getFullYear(), now.getMonth(), now.getDate() - daysAgo);
}

export function nearDay(time) {
  const daysAgo = [0, 1].find((n) => day(midnight(n)) === day(time));
  if (daysAgo !== undefined) return ["Today", "Yesterday"][daysAgo];
  return new Date(time).getFullYear() === new Date().getFullYear() ? weekday(time) : day(time);
}

export function duration(from, to) {
  const seconds = Math.round((new Date(to) - new Date(from)) / 1000);
  if (seconds < 90) return seconds ? `${seconds} s` : "under 1 s";
  const minutes = Math.round(seconds / 60);
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** As a `datetime-local` input holds it, to the second. */
export function localInput(time) {
  if (!time) return "";
  const date = new Date(time);
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}
