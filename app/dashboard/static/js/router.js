import { withQuery } from "./api.js";
import { fill } from "./dom.js";
import { closeDialogs } from "./ui/dialog.js";
import { failure } from "./ui/states.js";

/** The place that an address such as `#/lists/residents?search=ann` names. */
export function currentPlace() {
  const { pathname, searchParams } = new URL(location.hash.slice(1), location.origin);
  const [, section, id] = pathname.split("/").map(decodeURIComponent);
  return { section: section || "live", id, query: Object.fromEntries(searchParams) };
}

/** Records a page's state in the address, without showing the page anew. */
export function rememberQuery(query) {
  history.replaceState(null, "", withQuery(location.hash.split("?")[0], query));
}

export const reloadPage = () => dispatchEvent(new Event("hashchange"));

export function goTo(hash) {
  if (location.hash === hash) reloadPage();
  else location.hash = hash;
}

/** A page is an async function that returns its content, and stops its work when its signal aborts. */
export function route(pageFor, outlet, stop) {
  let leaving;
  async function show() {
    leaving?.abort();
    leaving = new AbortController();
    const signal = AbortSignal.any([stop, leaving.signal]);
    const place = currentPlace();
    closeDialogs();
    const content = await pageFor(place)({ ...place, signal }).catch((e) => failure(e, show));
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
