import { h } from "../dom.js";
import { placeAt } from "./screen.js";

export const FEWEST_POINTS = 3;

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEP = 0.01;

const inPicture = (value) => Math.round(Math.min(1, Math.max(0, value)) * 1000) / 1000;

/** Where a pointer is, from 0 to 1 across and down an element. */
export function pointIn(element, { clientX, clientY }) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map(inPicture);
}

/**
 * Buttons that change a polygon in place: one on each corner, and one on each side to split it.
 * `onReshaped(index)` is called when corners come or go, with the one to focus.
 */
export function handles(polygon, onMoved, onReshaped) {
  const middleOf = (index) => {
    const [from, to] = [polygon[index], polygon[(index + 1) % polygon.length]];
    return from.map((value, axis) => inPicture((value + to[axis]) / 2));
  };
  const place = () => {
    corners.forEach((corner, index) => Object.assign(corner.style, placeAt(polygon[index])));
    sides.forEach((side, index) => Object.assign(side.style, placeAt(middleOf(index))));
  };
  const move = (index, point) => {
    polygon[index] = point;
    place();
    onMoved();
  };
  const split = (index) => {
    polygon.splice(index + 1, 0, middleOf(index));
    onReshaped(index + 1);
  };
  const remove = (index) => {
    if (polygon.length === FEWEST_POINTS) return;
    polygon.splice(index, 1);
    onReshaped(Math.max(0, index - 1));
  };
  const corners = polygon.map((_, index) => cornerHandle(polygon, index, move, remove));
  const sides = polygon.map((_, index) =>
    h("button.handle.side", { type: "button", title: "Add a corner", onclick: () => split(index) }),
  );
  place();
  return [corners, sides];
}

function cornerHandle(polygon, index, move, remove) {
  const handle = h("button.handle.corner", {
    type: "button",
    "aria-label": `Corner ${index + 1}`,
    onpointerdown: ({ pointerId }) => handle.setPointerCapture(pointerId),
    onpointermove(event) {
      if (handle.hasPointerCapture(event.pointerId))
        move(index, pointIn(handle.parentElement, event));
    },
    ondblclick: () => remove(index),
    onkeydown(event) {
      const arrow = ARROWS[event.key];
      const distance = event.shiftKey ? 5 * STEP : STEP;
      if (arrow)
        move(
          index,
          polygon[index].map((value, axis) => inPicture(value + arrow[axis] * distance)),
        );
      else if (["Delete", "Backspace"].includes(event.key)) remove(index);
      else return;
      event.preventDefault();
    },
  });
  return handle;
}
