import { api, path } from "../api.js";
import { AreaEditor } from "../cameras/area-editor.js";
import { openCheck } from "../cameras/check.js";
import { openCameraForm } from "../cameras/form.js";
import { healthFacts, originBadge, stateBadge, STATUS_INTERVAL_MS } from "../cameras/health.js";
import { rejectionsCard } from "../cameras/rejections.js";
import { screen } from "../cameras/screen.js";
import { fill, h } from "../dom.js";
import { goTo } from "../router.js";
import { isAdmin } from "../session.js";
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
  const load = () => api.get(path`v1/cameras/${id}`, {}, signal);
  const camera = await load();
  const picture = screen(camera, signal);
  const [state, health] = [h("span"), h("div.card-body.stack")];
  function showHealth(current) {
    picture.showState(current);
    fill(state, stateBadge(current));
    fill(health, current.error && notice("bad", current.error), healthFacts(current));
  }
  picture.element.classList.add("card", "large");
  showHealth(camera);
  picture.showAreas(camera);
  repeat(() => load().then(showHealth), STATUS_INTERVAL_MS, signal);

  const origin = h(
    "span.line",
    originBadge(camera),
    camera.source && h("code.clipped", camera.source),
  );
  const side = [
    isAdmin() && camera.origin !== "elsewhere" && new AreaEditor(camera, picture).element,
    h("section.card", cardHead("Health", state), health),
  ];
  return [
    h("a.back", { href: "#/cameras" }, icon("back"), "Cameras"),
    pageHead(camera.name, origin, isAdmin() && camera.origin !== "elsewhere" && tools(camera)),
    isAdmin() && FIXED[camera.origin] && notice("plain", FIXED[camera.origin]),
    h("div.with-side", picture.element, h("div.stack", side)),
    rejectionsCard(camera, signal),
  ];
}

function tools(camera) {
  const remove = () => api.delete(path`v1/cameras/${camera.id}`).then(() => goTo("#/cameras"));
  const consequence =
    "It stops at once, and its zones and masks are lost. Its passes stay in the history.";
  const confirmRemoval = () =>
    confirmDialog(`Remove ${camera.name}?`, consequence, "Remove", remove);
  return [
    /^\w+:\/\//.test(camera.source) && button("Test", () => openCheck(camera), { symbol: "check" }),
    ["stored", "command_line"].includes(camera.origin) &&
      button("Change", () => openCameraForm(camera), { symbol: "edit" }),
    camera.origin === "stored" && button("Remove", confirmRemoval, { symbol: "delete" }),
  ];
}
