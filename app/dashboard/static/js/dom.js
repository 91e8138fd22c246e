// Elements are built, never parsed from strings, so users' text can't become markup.

/** `h("a.button", { href }, "Text")`. The attributes are optional, and `onclick` is a listener. */
export const h = (selector, ...rest) => build("http://www.w3.org/1999/xhtml", selector, rest);
export const svg = (selector, ...rest) => build("http://www.w3.org/2000/svg", selector, rest);

/** Replaces an element's children. Arrays are flattened, and null and false left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

const stylesheets = new Map();

/** Loads `css/NAME.css` once. A module awaits it at its top, so nothing shows unstyled. */
export function stylesheet(name) {
  const href = `assets/css/${name}.css`;
  const load = (done) =>
    document.head.append(h("link", { rel: "stylesheet", href, onload: done, onerror: done }));
  if (!stylesheets.has(name)) stylesheets.set(name, new Promise(load));
  return stylesheets.get(name);
}

const isShown = (value) => value !== null && value !== undefined && value !== false;

function build(namespace, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElementNS(namespace, tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (!isShown(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  return fill(element, rest);
}
