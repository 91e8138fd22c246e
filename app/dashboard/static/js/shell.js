import { api, connection } from "./api.js";
import { fill, h } from "./dom.js";
import { currentPlace, PAGES, SECTIONS } from "./router.js";
import { isAdmin, session, signOut } from "./session.js";
import { repeat } from "./timing.js";
import { brand, themeButton } from "./ui/brand.js";
import { iconButton } from "./ui/buttons.js";
import { icon } from "./ui/icons.js";
import { notice } from "./ui/states.js";

const HEALTH_INTERVAL_MS = 5000;

export function shell(signal) {
  const tools = h(
    "div.tools",
    !isAdmin() && h("span.badge", "Read only"),
    h("a.button.quiet", { href: "docs" }, "API"),
    themeButton(),
    session.token_required && iconButton("exit", "Sign out", signOut),
  );
  return [
    h("header.top", brand(), navigation(signal), tools),
    healthBanner(signal),
    h("main", { tabindex: -1 }),
  ];
}

function navigation(signal) {
  const links = SECTIONS.map((name) => h("a", { href: `#/${name}` }, icon(name), PAGES[name].title));
  const markCurrent = () => {
    const current = SECTIONS.indexOf(currentPlace().section);
    links.forEach((link, index) => (link.ariaCurrent = index === current ? "page" : null));
  };
  addEventListener("hashchange", markCurrent, { signal });
  markCurrent();
  return h("nav.sections", { "aria-label": "Sections" }, links);
}

function healthBanner(signal) {
  const outage = notice("bad", "The service can't be reached. Trying again…");
  const problems = h("div");
  outage.classList.add("outage");
  outage.hidden = true;
  connection.addEventListener("unreachable", () => (outage.hidden = false), { signal });
  connection.addEventListener("reachable", () => (outage.hidden = true), { signal });
  async function check() {
    // A failing service answers 503, with its problems.
    const health = await api.get("healthz", {}, signal).catch((error) => error.answer);
    const notOnTiles = health?.problems?.filter((problem) => !problem.startsWith("camera "));
    const tone = health?.status === "failing" ? "bad" : "warn";
    fill(
      problems,
      notOnTiles?.map((problem) => notice(tone, problem)),
    );
  }
  repeat(check, HEALTH_INTERVAL_MS, signal);
  return h("div.banner", { role: "status" }, outage, problems);
}
