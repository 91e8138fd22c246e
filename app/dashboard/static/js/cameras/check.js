import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { sentence } from "../format.js";
import { openDialog } from "../ui/dialog.js";
import { notice } from "../ui/states.js";

/** Fills an element with what `platewatch check` would say of a camera. */
export async function showCheck(element, camera) {
  fill(element, h("p.waiting", { role: "status" }, "Connecting, and watching for a few seconds…"));
  const content = await api
    .post("v1/cameras/check", camera)
    .then(report, (e) => notice("bad", e.message));
  fill(element, content).scrollIntoView({ block: "nearest" });
}

export function openCheck({ id, name }) {
  const content = h("div.stack.report");
  openDialog(`Test of ${name}`, content);
  return showCheck(content, { camera_id: id });
}

function report({
  error,
  codec,
  width,
  height,
  fps,
  plates,
  plate_width_px: plateWidth,
  advice,
  picture,
}) {
  const lines = advice.map((line) => h("p.muted", sentence(line)));
  if (error) return notice("bad", error, lines);
  const stream = [codec, `${width}×${height}`, fps && `${Math.round(fps)} fps`]
    .filter(Boolean)
    .join(" · ");
  const read =
    plates.length > 0 && h("p", `Read ${plates.join(", ")}, about ${plateWidth} px wide.`);
  return [
    notice("good", `Connected: ${stream}`, read, lines),
    picture && h("img", { src: picture, alt: "What the camera sees" }),
  ];
}
