import { svg } from "../dom.js";

const CIRCLE = "M12 3a9 9 0 1 0 0 18a9 9 0 1 0 0-18";

const PATHS = {
  add: "M12 5v14M5 12h14",
  alert: `${CIRCLE}M12 8v5M12 16.2v.1`,
  audit: "M12 3l7.5 2.5V12c0 4.5-3.2 7.5-7.5 9-4.3-1.5-7.5-4.5-7.5-9V5.5zM9 10h6M9 13.5h4",
  back: "M14 6l-6 6 6 6",
  cameras: "M3 8a2 2 0 0 1 2-2h9a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2zM16 11l5-3v8l-5-3",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
  code: "M8.5 7l-5 5 5 5M15.5 7l5 5-5 5",
  delete: "M4.5 7h15M9.5 7V4.5h5V7M6.5 7l1 12.5h9l1-12.5",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  edit: "M4.5 19.5l1-4.5L16 4.5l3.5 3.5L9 18.5zM13.5 7l3.5 3.5",
  exit: "M10 4.5H5v15h5M10 12h10M16.5 8l4 4-4 4",
  history: `${CIRCLE}M12 7.5V12l3 2`,
  key: "M8 12a4 4 0 1 0 0 8a4 4 0 1 0 0-8M11 13l8.5-8.5M16 8l3 3",
  lists: "M9 6.5h11M9 12h11M9 17.5h11M4.5 6.5h.1M4.5 12h.1M4.5 17.5h.1",
  live: "M12 10.5a1.5 1.5 0 1 0 0 3a1.5 1.5 0 1 0 0-3M8 8a5.6 5.6 0 0 0 0 8M16 8a5.6 5.6 0 0 1 0 8M5 5.5a9.5 9.5 0 0 0 0 13M19 5.5a9.5 9.5 0 0 1 0 13",
  mask: "M4.5 4.5h15v15h-15zM4.5 12L12 4.5M4.5 19.5l15-15M12 19.5l7.5-7.5",
  menu: "M4 7h16M4 12h16M4 17h16",
  review: "M9 4.5H5.5v16h13v-16H15M9 3h6v3H9zM8.5 13.5l2.5 2.5 4.5-5",
  rules: "M13 3L5 13.5h6L10.5 21 19 10.5h-6z",
  sites: "M4.5 4.5h15v15h-15zM9.5 16.5v-9h3.5a2.6 2.6 0 0 1 0 5.2H9.5",
  system: "M3 12h4l2.5-6.5 5 13L17 12h4",
  search: "M10.5 4a6.5 6.5 0 1 0 0 13a6.5 6.5 0 1 0 0-13M15.5 15.5L20 20",
  theme: `${CIRCLE}M12 3v18M12 8h8M12 12h9M12 16h8`,
  upload: "M12 15.5v-11M7.5 9L12 4.5 16.5 9M5 20h14",
  users: "M12 4a4 4 0 1 0 0 8a4 4 0 1 0 0-8M4.5 20.5c.8-3.6 3.6-5.5 7.5-5.5s6.7 1.9 7.5 5.5",
  zone: "M8 5h10l3 14H3z",
};

/** One of the above by its name, or a path of your own in a square of 24. */
export function icon(name) {
  const drawing = svg("path", { d: name.startsWith("M") ? name : PATHS[name] });
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, drawing);
}
