import { api, path, withQuery } from "../api.js";
import { h } from "../dom.js";
import { localInput, timeZone } from "../format.js";
import { formDialog } from "../ui/dialog.js";
import { checkbox, field, input, select } from "../ui/forms.js";
import { toast } from "../ui/toast.js";

/** Adds a plate to one of `lists`, or changes the entry if it has an id. */
export async function openEntryForm({ lists, entry = {}, onSaved }) {
  const cameras = (await api.get("v1/cameras")).items.map(({ name }) => name);

  async function submit({ list = lists[0], plate, label, ...days }, form) {
    // A day that was left alone keeps its time, which an import or a script may have set.
    const time = (name) => (days[name] === dayOf(entry[name]) ? entry[name] : days[name] || null);
    const chosen = new FormData(form).getAll("cameras");
    const body = {
      plate,
      label,
      valid_from: time("valid_from"),
      valid_until: time("valid_until"),
      cameras: chosen,
    };
    const url = path`v1/lists/${list}/entries` + (entry.id ? `/${entry.id}` : "");
    const saved = await api[entry.id ? "put" : "post"](
      withQuery(url, { time_zone: timeZone }),
      body,
    );
    toast(`${saved.plate} is on ${list}`);
    await onSaved?.();
  }

  const fields = [
    lists.length > 1 &&
      field(
        "List",
        select(
          "list",
          lists.map((name) => [name, name]),
        ),
      ),
    field("Plate", input("plate", { value: entry.plate, required: true, class: "plate-input" })),
    field(
      "Label",
      input("label", {
        value: entry.label,
        maxlength: 200,
        placeholder: "Whose it is, or why it is here",
      }),
    ),
    h(
      "div.pair",
      dayField("First day", "valid_from", entry),
      dayField("Last day", "valid_until", entry),
    ),
    cameraChoices(cameras, entry.cameras ?? []),
  ];
  const title = entry.id
    ? `Change ${entry.plate}`
    : `Add a plate to ${lists.length > 1 ? "a list" : lists[0]}`;
  formDialog({ title, fields, action: entry.id ? "Save" : "Add", submit });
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
