import { api, path } from "../api.js";
import { count } from "../format.js";
import { goTo } from "../router.js";
import { button } from "../ui/buttons.js";
import { confirmDialog, formDialog } from "../ui/dialog.js";
import { checkbox, field, input } from "../ui/forms.js";

const NEAR_HINT =
  "Catches misread plates on a watch list. Leave it off for a list that opens a gate: it would let a stranger in.";

const nearChoice = (checked) =>
  checkbox("near", "Also match plates that are one character off", checked, { hint: NEAR_HINT });

export function openNewList() {
  async function submit({ name, near }) {
    const list = await api.post("v1/lists", { name, near_matches: Boolean(near) });
    goTo(path`#/lists/${list.name}`);
  }
  const name = input("name", { required: true, maxlength: 100, placeholder: "residents" });
  formDialog({
    title: "New list",
    fields: [field("Name", name), nearChoice(false)],
    action: "Create",
    submit,
  });
}

export function openListSettings(list) {
  const url = path`v1/lists/${list.name}`;
  const submit = ({ near }) =>
    api.patch(url, { near_matches: Boolean(near) }).then(() => goTo(path`#/lists/${list.name}`));
  const remove = () => api.delete(url).then(() => goTo("#/lists"));
  const consequence = `This removes ${count(list.entries, "entry", "entries")} for good. Past passes keep their matches.`;
  const confirmRemoval = () => confirmDialog(`Delete ${list.name}?`, consequence, "Delete", remove);
  const extra = button("Delete list", confirmRemoval, { symbol: "delete", look: "apart" });
  formDialog({
    title: `Settings of ${list.name}`,
    fields: nearChoice(list.near_matches),
    action: "Save",
    extra,
    submit,
  });
}
