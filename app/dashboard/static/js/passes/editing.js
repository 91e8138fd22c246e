import { api, path } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { button } from "../ui/buttons.js";
import { formDialog } from "../ui/dialog.js";
import { checkbox, field, form, input, submitButton } from "../ui/forms.js";
import { toast } from "../ui/toast.js";
import { announce } from "./changes.js";
import { plateText } from "./parts.js";

/** `change` has the right `text`, whether the read is `confirmed`, or both. */
export async function correct({ id }, change) {
  const corrected = await api.patch(path`v1/plates/${id}`, change);
  announce({ corrected });
  return corrected;
}

export function correctionForm(pass) {
  async function submit({ text }) {
    const corrected = await correct(pass, { text });
    toast(
      corrected.original_text ? `Corrected to ${corrected.text}` : "The text is as it was read",
    );
  }
  const undo = () => submit({ text: pass.original_text });
  const confirm = () => correct(pass, { text: pass.text, confirmed: true });
  const text = input("text", { value: pass.text, required: true, class: "plate-input" });
  const buttons = [
    submitButton("Correct", ""),
    pass.original_text && button("Undo", undo),
    pass.review === "doubtful" && !pass.in_view && button("It's right", confirm),
  ];
  return h("div.correction", form(field("Right text", text), buttons, submit));
}

export async function addToList({ display_text: plate }, onSaved) {
  const [{ items: lists }, { openEntryForm }] = await Promise.all([
    api.get("v1/lists"),
    import("../lists/entry-form.js"),
  ]);
  if (!lists.length) throw new Error("There are no lists yet. Make one on the Lists page.");
  await openEntryForm({ lists, entry: { plate }, onSaved });
}

/** For one pass, or with no `id` for a whole plate. Look-alikes go only if they are ticked. */
export async function openErasure({ id, text }) {
  const { passes, items, text: own } = await api.get("v1/plates/look-alikes", { text });
  const tick = (plate, isTicked, ...label) => {
    const box = checkbox("text", h("span", label), isTicked, { value: plate });
    return h("li", box);
  };
  const lookAlike = ({ text: other, passes: number, twin }) => {
    const how = twin ? "looks the same" : "one character off";
    return tick(other, false, plateText(other), ` · ${count(number, "pass", "passes")}, ${how}`);
  };

  async function submit(_, element) {
    const texts = new FormData(element).getAll("text");
    if (!id && !texts.length) throw new Error("Tick what is to be erased.");
    let deleted = texts.length && (await api.delete("v1/plates", { text: texts })).deleted;
    announce({ erased: texts });
    if (id && !texts.includes(own)) {
      await api.delete(path`v1/plates/${id}`);
      announce({ deleted: id });
      deleted++;
    }
    toast(`Deleted ${count(deleted, "pass", "passes")}`);
  }

  const all = ["Delete every pass of ", plateText(own), ` (${passes})`];
  const fields = [
    h("p", "Records, pictures and clips are removed for good."),
    h("ul", tick(own, !id, all)),
    items.length > 0 &&
      h(
        "fieldset.look-alikes",
        h("legend", "Misreads of it, or other vehicles"),
        h("ul", items.map(lookAlike)),
      ),
    h("small", "A ticked plate is taken out of the audit log too. Lists keep their entries."),
  ];
  const title = id ? "Delete this pass?" : "Erase this plate?";
  formDialog({ title, fields, action: "Delete", look: "danger", submit });
}

/** A link would save a refusal as if it were the file. */
export function exportForTraining() {
  async function download() {
    const response = await fetch("v1/corrections.zip");
    if (!response.ok) throw new Error((await response.json()).detail);
    const href = URL.createObjectURL(await response.blob());
    h("a", { href, download: "corrections.zip" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  const element = button("Export corrections", download, { symbol: "download" });
  element.title = "A labelled folder for platewatch train and evaluate";
  return element;
}
