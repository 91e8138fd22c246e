import { connection } from "./api.js";
import { fill } from "./dom.js";
import { cameraPage } from "./pages/camera.js";
import { camerasPage } from "./pages/cameras.js";
import { historyPage } from "./pages/history.js";
import { listsPage } from "./pages/lists.js";
import { livePage } from "./pages/live.js";
import { signInPage } from "./pages/sign-in.js";
import { route } from "./router.js";
import { loadSession, session } from "./session.js";
import { shell } from "./shell.js";
import { failure } from "./ui/states.js";

const PAGES = { live: livePage, history: historyPage, lists: listsPage, cameras: camerasPage };

function pageFor({ section, id }) {
  if (section === "cameras" && id) return cameraPage;
  return Object.hasOwn(PAGES, section) ? PAGES[section] : livePage;
}

function showSignIn() {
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
  loadSession().then(
    () => (session.role ? showDashboard() : showSignIn()),
    (error) => fill(document.body, failure(error, start)),
  );
}

start();
