import { withQuery } from "./api.js";
import { fill } from "./dom.js";
import { failure } from "./ui/states.js";

/**
 * Each is `pages/NAME.js`, or its `detail` if the address has an id. The `daily` ones are always
 * in sight. One that is `under` another has no link of its own.
 */
export const PAGES = {
  live: { title: "Live", group: "daily" },
  history: { title: "History", group: "daily" },
  passes: { under: "history", detail: "pass" },
  plates: { under: "history", detail: "plate" },
  review: { title: "Review", group: "daily", role: "operator" },
  sites: { title: "Car parks", group: "daily" },
  lists: { title: "Lists", group: "daily" },
  rules: { title: "Rules", group: "setup" },
  cameras: { title: "Cameras", group: "setup", detail: "camera" },
  system: { title: "System", group: "setup" },
  users: { title: "Users", group: "setup", role: "admin" },
  audit: { title: "Audit", group: "setup", role: "admin" },
};

/** The place that an address such as `#/lists/residents?search=ann` names. */
export function currentPlace() {
  const { pathname, searchParams } = new URL(location.hash.slice(1), location.origin);
  const [, named, id, ...rest] = pathname.split("/").map(decoded);
  const section = Object.hasOwn(PAGES, named) ? named : "live";
  return { section, id, rest, query: Object.fromEntries(searchParams) };
}

/** An address that was typed by hand may have a stray `%`. */
function decoded(segment) {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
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
