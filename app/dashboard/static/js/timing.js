import { fill } from "./dom.js";

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const RETRY_MS = 2000;
const FOLLOW_MS = 2000;

/** Repeats a task until the signal aborts, resting while the tab is hidden. */
export async function repeat(task, intervalMs, signal) {
  while (!signal.aborted) {
    const interval = pause(intervalMs instanceof Function ? intervalMs() : intervalMs);
    // The shell reports an outage once, for all who poll.
    if (!document.hidden) await task().catch(() => pause(RETRY_MS));
    await interval;
  }
}

/**
 * Keeps an element showing what `load` gives, and resolves to a function that refreshes it.
 * It is redrawn only when the answer has changed, so that a button keeps its focus.
 */
export async function following(element, load, draw, signal) {
  let shown;
  async function refresh() {
    const answer = await load();
    if (JSON.stringify(answer) !== shown) fill(element, draw(answer, refresh));
    shown = JSON.stringify(answer);
  }
  await refresh();
  repeat(refresh, FOLLOW_MS, signal);
  return refresh;
}

export function debounce(task, delayMs = 250) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(task, delayMs);
  };
}

/** Gives signals of which only the newest is live, so a slow answer can't replace a newer one. */
export function newestOnly(parent) {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return AbortSignal.any([parent, controller.signal]);
  };
}
