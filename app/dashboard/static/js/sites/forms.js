import { api, path } from "../api.js";
import { h } from "../dom.js";
import { sentence, timeZone } from "../format.js";
import { goTo } from "../router.js";
import { button, iconButton } from "../ui/buttons.js";
import { confirmDialog, formDialog } from "../ui/dialog.js";
import { checkbox, field, input, select } from "../ui/forms.js";

const DIRECTIONS = ["approaching", "receding", "left", "right", "up", "down"];
const EXPIRY_HINT =
  "A visit with no exit then stops counting. If empty, it is learnt from past stays.";

const pairs = (names) => [...new Set(names)].filter(Boolean).map((name) => [name, name]);
const labelled = (label, control) => Object.assign(control, { ariaLabel: label });

/** Rows of camera, direction and zone, and a function that gives their lanes. */
function lanesField(title, noun, lanes, cameras) {
  const rows = h("div.lanes");
  function add(lane) {
    const names = [...cameras.map(({ name }) => name), lane.camera];
    const camera = labelled(
      `${noun} camera`,
      select("", [["", "Choose a camera"], ...pairs(names)], lane.camera),
    );
    const ways = [["", "Any direction"], ...DIRECTIONS.map((way) => [way, sentence(way)])];
    const direction = labelled(`${noun} direction`, select("", ways, lane.direction ?? ""));
    function zoneSelect(chosen) {
      const zones = cameras.find(({ name }) => name === camera.value)?.zones ?? [];
      const options = [["", "Any zone"], ...pairs([...zones.map(({ name }) => name), chosen])];
      return labelled(`${noun} zone`, select("", options, chosen ?? ""));
    }
    camera.required = true;
    camera.onchange = () => direction.nextSibling.replaceWith(zoneSelect());
    const remove = iconButton(
      "close",
      `Remove this ${noun.toLowerCase()}`,
      () => rows.children.length > 1 && row.remove(),
    );
    const row = h("div.lane", camera, direction, zoneSelect(lane.zone), remove);
    rows.append(row);
  }
  lanes.forEach(add);
  const laneOf = (row) => {
    const [camera, direction, zone] = [...row.querySelectorAll("select")].map(
      (s) => s.value || null,
    );
    return { camera, direction, zone };
  };
  const head = h(
    "div.spread",
    h("b", title),
    button(`Add an ${noun.toLowerCase()}`, () => add({}), { look: "link" }),
  );
  return { element: h("div", head, rows), value: () => [...rows.children].map(laneOf) };
}

/** With no site, it makes one. Only what was changed in the form is sent. */
export async function openSiteForm(site) {
  const url = site ? path`v1/sites/${site.id}` : "v1/sites";
  const [cameras, lists, old] = await Promise.all([
    api.get("v1/cameras"),
    api.get("v1/lists"),
    site ? api.get(url) : { entries: [{}], exits: [{}], exempt_lists: [], time_zone: timeZone },
  ]);
  const entries = lanesField("Ways in", "Entry", old.entries, cameras.items);
  const exits = lanesField("Ways out", "Exit", old.exits, cameras.items);
  const amount = (name, value, step = "any") =>
    input(name, { type: "number", min: 0, step, value: value || null });
  const exempt = [...new Set([...lists.items.map(({ name }) => name), ...old.exempt_lists])];
  const zones = [
    ["", "The service's own"],
    ...pairs([old.time_zone, ...Intl.supportedValuesOf("timeZone")]),
  ];
  const fields = [
    h(
      "div.pair",
      field("Name", input("name", { value: old.name, required: true, maxlength: 100 })),
      field("Spaces", amount("capacity", old.capacity, 1)),
    ),
    entries.element,
    exits.element,
    h(
      "div.pair",
      field("Stay limit (min)", amount("limit", old.max_stay_s / 60)),
      field("Expiry (min)", amount("expiry", old.expire_after_s / 60), EXPIRY_HINT),
    ),
    exempt.length > 0 &&
      h(
        "div.exempt",
        h("b", "Exempt from the limit"),
        exempt.map((name) =>
          checkbox("exempt", name, old.exempt_lists.includes(name), { value: name }),
        ),
      ),
    field("Time zone of its days", select("zone", zones, old.time_zone ?? "")),
  ];
  function bodyOf(form) {
    const data = new FormData(form);
    return {
      name: data.get("name"),
      entries: entries.value(),
      exits: exits.value(),
      capacity: Number(data.get("capacity")) || null,
      max_stay_s: Math.round(60 * data.get("limit")) || null,
      expire_after_s: Math.round(60 * data.get("expiry")) || null,
      exempt_lists: data.getAll("exempt"),
      time_zone: data.get("zone") || null,
    };
  }
  async function submit(_, form) {
    const isChanged = ([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]);
    const changes = Object.fromEntries(Object.entries(bodyOf(form)).filter(isChanged));
    const saved = await (site ? api.patch(url, changes) : api.post(url, bodyOf(form)));
    goTo(path`#/sites/${saved.id}`);
  }
  const remove = () => api.delete(url).then(() => goTo("#/sites"));
  const consequence = "This removes its visits and reports for good. Their passes stay.";
  const confirmRemoval = () => confirmDialog(`Delete ${old.name}?`, consequence, "Delete", remove);
  const dialog = formDialog({
    title: site ? `Settings of ${old.name}` : "New car park",
    fields,
    action: site ? "Save" : "Create",
    extra: site && button("Delete", confirmRemoval, { symbol: "delete", look: "apart" }),
    submit,
  });
  const before = bodyOf(dialog.querySelector("form"));
}

export function openCount(site, changed) {
  const hint = "If that is fewer than are listed, the oldest visits are closed.";
  const inside = input("inside", { type: "number", min: 0, value: site.inside, required: true });
  const submit = () =>
    api.put(path`v1/sites/${site.id}/count`, { inside: inside.valueAsNumber }).then(changed);
  formDialog({
    title: "Set the count",
    fields: field("Vehicles inside now", inside, hint),
    action: "Save",
    submit,
  });
}
