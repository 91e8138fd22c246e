import { api, path } from "../api.js";
import { h } from "../dom.js";
import { localInput } from "../format.js";
import { formDialog } from "../ui/dialog.js";
import { checkbox, field, input, select } from "../ui/forms.js";
import { toast } from "../ui/toast.js";
import { hoursField } from "./hours.js";

/** Adds a plate to one of `lists`, which are names or lists, or changes an entry with an id. */
export async function openEntryForm({ lists: given, entry = {}, onSaved }) {
  const lists = given.map((list) => (list.id ? list : { id: list, name: list }));
  const cameras = (await api.get("v1/cameras")).items.map(({ name }) => name);
  const hours = hoursField(entry);
  let warnedOf;

  async function warnOfRepeat(url, plate, list) {
    const { items } = await api.get(url, { plate });
    if (!items.length || warnedOf === url + plate) return;
    warnedOf = url + plate;
    const labels = items.map(({ label }) => label).filter(Boolean);
    const known = `${items[0].plate} is already on ${list.name}`;
    const whose = labels.length ? ` (${labels.join("; ")})` : "";
    throw new Error(`${known}${whose}. Press Add again to give it another entry.`);
  }

  async function submit({ list: id, plate, label, uses, ...days }, form) {
    const list = lists.find((each) => each.id === id) ?? lists[0];
    // A day that was left alone keeps its time, which an import or a script may have set.
    const time = (name) => (days[name] === dayOf(entry[name]) ? entry[name] : days[name] || null);
    const body = {
      plate,
      label,
      valid_from: time("valid_from"),
      valid_until: time("valid_until"),
      cameras: new FormData(form).getAll("cameras"),
      uses: uses === "" ? null : Number(uses),
      ...hours.value(),
    };
    const url = path`v1/lists/${list.id}/entries`;
    if (!entry.id) await warnOfRepeat(url, plate, list);
    const saved = await (entry.id ? api.put(`${url}/${entry.id}`, body) : api.post(url, body));
    toast(...outcome(saved, list));
    await onSaved?.(saved);
  }

  const plate = { value: entry.display_text ?? entry.plate, required: true };
  const label = { value: entry.label, maxlength: 200, dir: "auto" };
  const uses = { type: "number", min: 0, value: entry.uses, placeholder: "Any number" };
  const spent = entry.used > 0 ? ` It has used ${entry.used}.` : "";
  const choices = lists.map(({ id, name }) => [id, name]);
  const fields = [
    lists.length > 1 && field("List", select("list", choices)),
    field("Plate", input("plate", { ...plate, class: "plate-input" })),
    field("Label", input("label", { ...label, placeholder: "Whose it is, or why it is here" })),
    h(
      "div.pair",
      dayField("First day", "valid_from", entry),
      dayField("Last day", "valid_until", entry),
    ),
    hours.element,
    field("Uses", input("uses", uses), `Each pass that matches spends one.${spent}`),
    cameraChoices(cameras, entry.cameras ?? []),
  ];
  const title = entry.id
    ? `Change ${entry.plate}`
    : `Add a plate to ${lists.length > 1 ? "a list" : lists[0].name}`;
  formDialog({ title, fields, action: entry.id ? "Save" : "Add", submit });
}

function outcome({ plate, others, warning }, list) {
  const block = others.find((other) => other.kind === "block" && other.list !== list.name);
  const said = `${plate} is on ${list.name}${warning ? " more than once" : ""}`;
  return block ? [`${said}, and on the block list ${block.list}`, "bad"] : [said];
}

const dayOf = (time) => localInput(time).slice(0, 10);

const dayField = (label, name, entry) =>
  field(label, input(name, { type: "date", value: dayOf(entry[name]) }));

function cameraChoices(cameras, chosen) {
  const names = [...new Set([...cameras, ...chosen])];
  const boxes = names.map((name) =>
    checkbox("cameras", name, chosen.includes(name), { value: name }),
  );
  const hint = h("small", "With none ticked, the plate matches at every camera.");
  return (
    names.length > 0 &&
    h("fieldset.field", h("legend", "Only at these cameras"), h("div.choices", boxes), hint)
  );
}
