import { fill, h, svg } from "../dom.js";
import { FEWEST_POINTS, pointIn } from "./handles.js";
import { overlay, placeAt } from "./screen.js";

const RECTANGLE = [
  [0.2, 0.3],
  [0.8, 0.3],
  [0.8, 0.9],
  [0.2, 0.9],
];
const SAME_POINT_PX = 6;
const CLOSING_PX = { mouse: 12, other: 24 };

/** A layer on which clicks draw a new polygon. `onDone` gets it, or null after Escape. */
export function sketch(kind, onDone) {
  const points = [];
  const isOutline = () => points.length >= FEWEST_POINTS;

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
  const finish = () => onDone(isOutline() ? points : structuredClone(RECTANGLE));

  function onclick(event) {
    const point = pointIn(layer, event);
    const { width, height } = layer.getBoundingClientRect();
    const isWithin = (pixels, other) =>
      other && Math.hypot((point[0] - other[0]) * width, (point[1] - other[1]) * height) < pixels;
    const isRepeat = isWithin(SAME_POINT_PX, points.at(-1));
    const closes = isRepeat || isWithin(CLOSING_PX[event.pointerType] ?? CLOSING_PX.other, points[0]);
    if (closes && isOutline()) return finish();
    if (!isRepeat && !isWithin(SAME_POINT_PX, points[0])) points.push(point);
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
  return { layer, finish, isOutline };
}
