import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { count, sentence } from "../format.js";
import { openDialog } from "../ui/dialog.js";
import { facts } from "../ui/layout.js";
import { notice } from "../ui/states.js";

export const waiting = (text = "Connecting, and watching for a few seconds…") =>
  h("p.waiting", { role: "status" }, text);

/** What `platewatch check` would say of a camera. */
export async function checkReport(camera) {
  const report = await api.post("v1/cameras/check", camera);
  const { error, codec, width, height, fps, plates, picture } = report;
  const advice = report.advice.map((line) => h("p.muted", sentence(line)));
  if (error) return notice("bad", error, advice);
  const read = `${plates.join(", ")}, about ${report.plate_width_px} px wide`;
  return [
    notice("good", `Connected: ${codec} · ${width}×${height} · ${Math.round(fps)} fps`, advice),
    picture && h("img", { src: picture, alt: "What the camera sees" }),
    facts({ Plates: plates.length > 0 && read, Cost: cost(report) }),
  ];
}

function cost({ cores, cores_at_rest: atRest, machine_cores: all }) {
  const share = (used) => (used < all / 100 ? "under 1%" : `${Math.round((100 * used) / all)}%`);
  const whole = sentence(`${share(cores)} of this machine's ${count(all, "core")}`);
  return atRest === null ? whole : `${whole} while something moves, and ${share(atRest)} at rest`;
}

export async function openCheck({ id, name }) {
  const content = h("div.stack.report", waiting());
  openDialog(`Test of ${name}`, content);
  fill(content, await checkReport({ camera_id: id }).catch((e) => notice("bad", e.message)));
}
