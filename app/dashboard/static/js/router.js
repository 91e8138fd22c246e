import { withQuery } from "./api.js";
import { fill } from "./dom.js";
import { failure } from "./ui/states.js";

export const SECTIONS = ["live", "history", "lists", "cameras"];

/** The place that an address such as `#/lists/residents?search=ann` names. */
export function currentPlace() {
  const { pathname, searchParams } = new URL(location.hash.slice(1), location.origin);
  const [, named, id] = pathname.split("/").map(decodeURIComponent);
  const section = SECTIONS.includes(named) ? named : SECTIONS[0];
  return { section, id, query: Object.fromEntries(searchParams) };
}

/** Records a page's state in the address, without showing the page anew. */
export function rememberQuery(query) {
  history.replaceState(null, "", withQuery(location.hash.split("?")[0], query));
}

export function goTo(hash) {
  if (location.hash === hash) dispatchEvent(new Event("hashchange"));
  else location.hash = hash;
}

/** A page is an async function that returns its content. It stops when its signal aborts. */
export function route(pageFor, outlet, stop) {
  let leaving;
  async function show() {
    leaving?.abort();
    leaving = new AbortController();
    const signal = AbortSignal.any([stop, leaving.signal]);
    const place = currentPlace();
    document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
    const content = await pageFor(place)
      .then((page) => page({ ...place, signal }))
      .catch((error) => failure(error, show));
    if (signal.aborted) return;
    fill(outlet, content).focus({ preventScroll: true });
    document.title = [outlet.querySelector("h1")?.textContent, "Platewatch"]
      .filter(Boolean)
      .join(" · ");
    scrollTo(0, 0);
  }
  addEventListener("hashchange", show, { signal: stop });
  show();
}
