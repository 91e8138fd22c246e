import { fill } from "./dom.js";
import { currentPlace, PAGES, route } from "./router.js";
import { can, identity, loadSession, session } from "./session.js";
import { shell } from "./shell.js";
import { empty, failure } from "./ui/states.js";

const PREFETCH_DELAY_MS = 3000;

/** These wait for the first page, and are then at hand even during an outage. */
const PREFETCHED = ["live", "history", "lists", "cameras", "camera", "sign-in"];

/** A browser asks for a module only once, so trying again takes a reload. */
const loadPage = (name) =>
  import(`./pages/${name}.js`).then(
    (module) => module.default,
    (error) => () => failure(error, () => location.reload()),
  );

async function pageFor({ section, id }) {
  const { detail, under, role } = PAGES[section];
  if (role && session.role && !can(role)) {
    return () => empty("users", `This page is for ${role}s`, "An admin can change your role.");
  }
  return loadPage((id && detail) || under || section);
}

let shown;

/** Nothing that one caller saw is left for the next: no page, dialog, title or search. */
async function show() {
  if (shown?.hadCaller && !session.role) {
    const { section } = currentPlace();
    history.replaceState(null, "", `#/${PAGES[section].under ?? section}`);
  }
  shown?.stop.abort();
  shown = { stop: new AbortController(), hadCaller: Boolean(session.role) };
  const { signal } = shown.stop;
  document.title = "Platewatch";
  fill(document.body, session.role && shell(signal));
  if (session.role) return route(pageFor, document.querySelector("main"), signal);
  const signInPage = await loadPage("sign-in");
  if (!signal.aborted) fill(document.body, signInPage()).querySelector("input")?.focus();
}

function start() {
  pageFor(currentPlace()); // while the session loads
  loadSession().catch((error) => fill(document.body, failure(error, start)));
}

identity.addEventListener("changed", show);
start();
setTimeout(() => PREFETCHED.forEach(loadPage), PREFETCH_DELAY_MS);
