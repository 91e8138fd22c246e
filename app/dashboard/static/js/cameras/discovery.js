import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { button } from "../ui/buttons.js";

const SECONDS = 3;
const NONE =
  "No camera answered. Switch ONVIF on in the camera, or type its address. A search does not cross a router, or leave a container's own network.";

/** A button that searches the service's networks, and then the cameras to pick from. */
export function discovery(onPick) {
  const found = h("div.discovered", { role: "status" });
  async function search() {
    fill(found);
    const { items } = await api.post("v1/cameras/discover", { seconds: SECONDS });
    fill(found, items.length ? items.map(choice) : h("p.muted", NONE));
  }
  function choice(camera) {
    const title = [...new Set([camera.name, camera.model])].join(" ").trim() || "Camera";
    return h(
      "button.button",
      { type: "button", onclick: () => onPick(camera) },
      h("span.clipped", title),
      h("code.muted", camera.host),
      camera.camera && h("span.badge", { title: camera.camera }, "Added"),
    );
  }
  return [h("div.actions", button("Search the network", search, { symbol: "cameras" })), found];
}
