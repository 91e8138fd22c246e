import { fill, h, svg } from "../dom.js";
import { FEWEST_POINTS, pointIn } from "./handles.js";
import { overlay, placeAt } from "./screen.js";

const RECTANGLE = [
  [0.2, 0.3],
  [0.8, 0.3],
  [0.8, 0.9],
  [0.2, 0.9],
];
const SAME_POINT = 0.02;

const isNear = (a, b) => b && Math.hypot(a[0] - b[0], a[1] - b[1]) < SAME_POINT;

/** A layer on which clicks draw a new polygon. `onDone` gets it, or null after Escape. */
export function sketch(kind, onDone) {
  const points = [];

  function draw(pointer = []) {
    const line = svg("polygon.sketched", {
      class: kind,
      points: [...points, ...pointer].join(" "),
    });
    fill(
      layer,
      overlay(line),
      points.map((point) => h("span.handle", { style: placeAt(point) })),
    );
  }

  /** Finishing without an outline gives a rectangle to adjust, which needs no pointer. */
  const finish = () => onDone(points.length >= FEWEST_POINTS ? points : structuredClone(RECTANGLE));

  function onclick(event) {
    const point = pointIn(layer, event);
    if (!isNear(point, points[0]) && !isNear(point, points.at(-1))) points.push(point);
    else if (points.length >= FEWEST_POINTS) return finish();
    draw();
  }

  function onkeydown(event) {
    if (event.key === "Enter") finish();
    else if (event.key === "Escape") onDone(null);
    else if (event.key === "Backspace") points.pop();
    else return;
    event.preventDefault();
    draw();
  }

  const onpointermove = (event) => draw([pointIn(layer, event)]);
  const label = `Drawing a ${kind}. Enter finishes, Escape cancels.`;
  const layer = h("div.layer.sketch", {
    tabindex: 0,
    role: "application",
    "aria-label": label,
    onclick,
    onkeydown,
    onpointermove,
  });
  return { layer, finish };
}
