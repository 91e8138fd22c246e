import { api } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { button } from "../ui/buttons.js";
import { formDialog } from "../ui/dialog.js";
import { checkbox, field, form, input, submitButton } from "../ui/forms.js";
import { toast } from "../ui/toast.js";

export function correctionForm(pass, onCorrected) {
  async function correct({ text }) {
    const corrected = await api.patch(`v1/plates/${pass.id}`, { text });
    toast(
      corrected.original_text ? `Corrected to ${corrected.text}` : "The text is as it was read",
    );
    await onCorrected(corrected);
  }
  const undo = () => correct({ text: pass.original_text });
  const text = input("text", { value: pass.text, required: true, class: "plate-input" });
  const buttons = [submitButton("Correct", ""), pass.original_text && button("Undo", undo)];
  return h("div.correction", form(field("Right text", text), buttons, correct));
}

export function openDeletion(pass, onDeleted) {
  async function submit({ all }) {
    const answer = await (all
      ? api.delete("v1/plates", { text: pass.text })
      : api.delete(`v1/plates/${pass.id}`));
    toast(`Deleted ${count(answer?.deleted ?? 1, "pass", "passes")}`);
    await onDeleted(all ? { text: pass.text } : { id: pass.id });
  }
  const fields = [
    h("p", "Its record and its pictures are removed for good."),
    checkbox("all", `Delete every other pass of ${pass.text} too`),
  ];
  formDialog({ title: "Delete this pass?", fields, action: "Delete", look: "danger", submit });
}
