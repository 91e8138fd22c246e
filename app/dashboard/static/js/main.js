import { connection } from "./api.js";
import { fill } from "./dom.js";
import { route } from "./router.js";
import { loadSession, session } from "./session.js";
import { shell } from "./shell.js";
import { failure } from "./ui/states.js";

/** A page's code is fetched when it is first needed. */
async function pageFor({ section, id }) {
  const name = section === "cameras" && id ? "camera" : section;
  return (await import(`./pages/${name}.js`)).default;
}

async function showSignIn() {
  const { signInPage } = await import("./pages/sign-in.js");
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
