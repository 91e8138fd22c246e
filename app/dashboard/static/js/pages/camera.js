import { api, path } from "../api.js";
import { AreaEditor } from "../cameras/area-editor.js";
import { openCheck } from "../cameras/check.js";
import { openCameraForm } from "../cameras/form.js";
import {
  askInTime,
  healthFacts,
  lostCamera,
  originBadge,
  stateBadge,
  STATUS_INTERVAL_MS,
} from "../cameras/health.js";
import { rejectionsCard } from "../cameras/rejections.js";
import { screen } from "../cameras/screen.js";
import { fill, h } from "../dom.js";
import { goTo } from "../router.js";
import { can } from "../session.js";
import { repeat } from "../timing.js";
import { button } from "../ui/buttons.js";
import { confirmDialog } from "../ui/dialog.js";
import { icon } from "../ui/icons.js";
import { cardHead, pageHead } from "../ui/layout.js";
import { notice } from "../ui/states.js";

const FIXED = {
  settings:
    "This camera comes from the settings file, and is changed there. Zones that you draw here give you the lines to paste.",
  elsewhere:
    "Another server on the same database has this camera in its settings. Its picture is on that server's dashboard.",
};

export default async function cameraPage({ id, signal }) {
  const load = () => askInTime(path`v1/cameras/${id}`, signal);
  let camera = await load();
  const picture = screen(camera, signal);
  const mayChange = can("admin") && camera.origin !== "elsewhere";
  const editor = mayChange && new AreaEditor(camera, picture);
  const [head, state, health] = [h("div"), h("span"), h("div.card-body.stack")];
  let title;

  function show(askedAt) {
    picture.showState(camera);
    if (editor) editor.follow(camera, askedAt);
    else picture.showAreas(camera);
    fill(state, stateBadge(camera));
    const tone = camera.error ? "bad" : "warn";
    const problems = camera.problems.map((problem) => notice(tone, problem));
    fill(health, problems, healthFacts(camera));
    const isRemoved = camera.state === "removed";
    if (editor) editor.element.hidden = isRemoved;
    if (title === (title = [camera.name, camera.source, isRemoved].join())) return;
    const source = camera.source && h("code.clipped", camera.source);
    const actions = mayChange && !isRemoved && tools(() => camera);
    fill(head, pageHead(camera.name, h("span.line", originBadge(camera), source), actions));
  }

  async function refresh() {
    const askedAt = performance.now();
    const lost = ({ answer }) => (answer?.detail === "no such camera" ? "removed" : "unknown");
    camera = await load().catch((error) => lostCamera(camera, lost(error)));
    show(askedAt);
  }

  picture.element.classList.add("card", "large");
  show(0);
  repeat(refresh, STATUS_INTERVAL_MS, signal);
  const side = [editor && editor.element, h("section.card", cardHead("Health", state), health)];
  return [
    h("a.back", { href: "#/cameras" }, icon("back"), "Cameras"),
    head,
    can("admin") && FIXED[camera.origin] && notice("plain", FIXED[camera.origin]),
    h("div.with-side", picture.element, h("div.stack", side)),
    rejectionsCard(camera, signal),
  ];
}

function tools(latest) {
  const { id, source, origin } = latest();
  const url = path`v1/cameras/${id}`;
  const remove = () => api.delete(url).then(() => goTo("#/cameras"));
  const consequence =
    "It stops at once, and its zones and masks are lost. Its passes stay in the history.";
  const confirmRemoval = () =>
    confirmDialog(`Remove ${latest().name}?`, consequence, "Remove", remove);
  return [
    /^\w+:\/\//.test(source) && button("Test", () => openCheck(latest()), { symbol: "check" }),
    ["stored", "command_line"].includes(origin) &&
      button("Change", () => api.get(url).then(openCameraForm), { symbol: "edit" }),
    origin === "stored" && button("Remove", confirmRemoval, { symbol: "delete" }),
  ];
}
