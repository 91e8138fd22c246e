import { connection } from "./api.js";
import { fill } from "./dom.js";
import { currentPlace, PAGES, route, SECTIONS } from "./router.js";
import { loadSession, session } from "./session.js";
import { shell } from "./shell.js";
import { failure } from "./ui/states.js";

const PREFETCH_DELAY_MS = 3000;

const loadPage = async (name) => (await import(`./pages/${name}.js`)).default;

const pageFor = ({ section, id }) => loadPage((id && PAGES[section].detail) || section);

/** The other pages wait for the first, and are then at hand even during an outage. */
const prefetchPages = () => Promise.allSettled([...SECTIONS, "camera", "sign-in"].map(loadPage));

async function showSignIn() {
  const signInPage = await loadPage("sign-in");
  fill(document.body, signInPage(showDashboard)).querySelector("input").focus();
}

function showDashboard() {
  const signedIn = new AbortController();
  const { signal } = signedIn;
  connection.addEventListener("unauthorised", () => signedIn.abort(), { signal });
  signal.addEventListener("abort", showSignIn);
  fill(document.body, shell(signal));
  route(pageFor, document.querySelector("main"), signal);
}

function start() {
  pageFor(currentPlace()).catch(() => {}); // while the session loads; the router reports a failure
  loadSession().then(
    () => (session.role ? showDashboard() : showSignIn()),
    (error) => fill(document.body, failure(error, start)),
  );
}

start();
setTimeout(prefetchPages, PREFETCH_DELAY_MS);
