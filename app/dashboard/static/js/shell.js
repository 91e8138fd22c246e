import { openPasswordForm } from "./accounts/forms.js";
import { api, connection } from "./api.js";
import { fill, h } from "./dom.js";
import { sentence } from "./format.js";
import { currentPlace, PAGES } from "./router.js";
import { can, loadSession, session, signOut } from "./session.js";
import { repeat } from "./timing.js";
import { brand, switchTheme } from "./ui/brand.js";
import { iconButton } from "./ui/buttons.js";
import { icon } from "./ui/icons.js";
import { notice } from "./ui/states.js";

// Together they bound how long an outage goes unseen.
const CHECK_INTERVAL_MS = 3000;
const ANSWER_TIMEOUT_MS = 5000;

const TOKEN_NAMES = { token: "Admin token", read_token: "Read token" };

export function shell(signal) {
  const links = (group) => pageLinks(group, signal);
  const pages = h(
    "nav.sections",
    { "aria-label": "Sections" },
    h("div.daily", links("daily")),
    h("div.setup", links("setup")),
  );
  const tools = h(
    "div.tools",
    menu(links("setup")),
    session.token_required && iconButton("exit", "Sign out", signOut),
  );
  followSession(signal);
  return [h("header.top", brand(), pages, tools), healthBanner(signal), h("main", { tabindex: -1 })];
}

function pageLinks(group, signal) {
  const isOffered = ([, page]) => page.group === group && can(page.role ?? "viewer");
  return Object.entries(PAGES)
    .filter(isOffered)
    .map(([name, { title }]) => {
      const link = h("a", { href: `#/${name}` }, icon(name), title);
      const markIfCurrent = () => {
        const { section } = currentPlace();
        link.ariaCurrent = (PAGES[section].under ?? section) === name ? "page" : null;
      };
      addEventListener("hashchange", markIfCurrent, { signal });
      markIfCurrent();
      return link;
    });
}

/** It also holds the pages for setting up, where the bar has no room for them. */
function menu(setupLinks) {
  const name = session.token_required && (TOKEN_NAMES[session.name] ?? session.name);
  const item = (symbol, label, onclick) =>
    h("button", { type: "button", onclick }, icon(symbol), label);
  const list = h(
    "div.main-menu",
    { id: "main-menu", popover: true, onclick: () => list.hidePopover() },
    name && h("p.spread", h("strong", name), h("span.badge", sentence(session.role))),
    h("nav.setup", { "aria-label": "Setting up" }, setupLinks),
    session.kind === "user" && item("key", "Change password", openPasswordForm),
    item("theme", "Light or dark", switchTheme),
    h("a", { href: "docs" }, icon("code"), "API reference"),
  );
  const opener = h(
    "button.button.quiet.menu-opener",
    { type: "button", popovertarget: list.id, "aria-label": "Menu" },
    icon("menu"),
    h("span.clipped", name || "Menu"),
  );
  return [opener, list];
}

const timely = (signal) => AbortSignal.any([signal, AbortSignal.timeout(ANSWER_TIMEOUT_MS)]);

/** Also in a hidden tab, which must not keep its plates for whoever opens it next. */
function followSession(signal) {
  const check = () => loadSession(timely(signal)).catch(() => {});
  const timer = setInterval(check, CHECK_INTERVAL_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  connection.addEventListener("unauthorised", check, { signal });
  document.addEventListener("visibilitychange", check, { signal });
}

function healthBanner(signal) {
  const outage = notice("bad", "The service can't be reached. Trying again…");
  const problems = h("div.problems");
  outage.classList.add("outage");
  outage.hidden = true;
  connection.addEventListener("unreachable", () => (outage.hidden = false), { signal });
  connection.addEventListener("reachable", () => (outage.hidden = true), { signal });
  let shown;
  async function check() {
    // A failing service answers 503, with its problems.
    const health = await api.get("healthz", {}, timely(signal)).catch((error) => error.answer);
    if (!health?.problems) return;
    const state = JSON.stringify([health.status, health.problems]);
    if (state !== shown) fill(problems, problemNotice(health, problems.querySelector("[open]")));
    shown = state;
  }
  repeat(check, CHECK_INTERVAL_MS, signal);
  return h("div.banner", { role: "status" }, outage, problems);
}

/** Fifty cameras that are offline must not push the page away. */
function problemNotice({ status, problems: [first, ...others] }, isOpen) {
  const lines = others.map((problem) => h("p", sentence(problem)));
  const rest =
    others.length > 1
      ? h("details", { open: Boolean(isOpen) }, h("summary", `${others.length} more`), lines)
      : lines;
  return first ? notice(status === "failing" ? "bad" : "warn", first, rest) : null;
}
