// While they are edited, zones and masks are one list of `{ kind, id, name, polygon }`.

export const areasOf = ({ zones, masks }) =>
  structuredClone([
    ...zones.map((zone) => ({ kind: "zone", ...zone })),
    ...masks.map((polygon) => ({ kind: "mask", polygon })),
  ]);

export function viewOf(areas) {
  const ofKind = (wanted) => areas.filter(({ kind }) => kind === wanted);
  return {
    zones: ofKind("zone").map(({ id, name, polygon }) => ({ id, name, polygon })),
    masks: ofKind("mask").map(({ polygon }) => polygon),
  };
}

export function freeZoneName(areas, number = 1) {
  const name = `Zone ${number}`;
  return areas.some((area) => area.name === name) ? freeZoneName(areas, number + 1) : name;
}

export function faultOf(areas) {
  const names = viewOf(areas).zones.map(({ name }) => name.trim());
  if (names.includes("")) return "Give each zone a name.";
  return new Set(names).size < names.length ? "Two zones have the same name." : null;
}

/** The lines for the camera's table in the settings file. */
export function asToml({ zones, masks }) {
  const points = (polygon) => JSON.stringify(polygon).replaceAll(",", ", ");
  const array = (lines) =>
    lines.length ? `[\n${lines.map((line) => `  ${line},\n`).join("")}]` : "[]";
  const zone = ({ name, polygon }) =>
    `{ name = ${JSON.stringify(name)}, polygon = ${points(polygon)} }`;
  return `zones = ${array(zones.map(zone))}\nmasks = ${array(masks.map(points))}`;
}
