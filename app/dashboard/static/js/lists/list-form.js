import { api, path } from "../api.js";
import { count } from "../format.js";
import { goTo } from "../router.js";
import { button } from "../ui/buttons.js";
import { confirmDialog, formDialog } from "../ui/dialog.js";
import { checkbox, field, input, select } from "../ui/forms.js";

const KINDS = [
  ["allow", "Allow: these may come in"],
  ["block", "Block: these may not, whatever other lists say"],
  ["watch", "Watch: only take note of these"],
];
const NEAR_HINT =
  "Catches misread plates on a watch list. On a list that opens a gate it would let a stranger in, and on a block list it may keep a resident out.";

const fieldsOf = ({ name, kind = "allow", near_matches: near }) => [
  field(
    "Name",
    input("name", { value: name, required: true, maxlength: 100, placeholder: "residents" }),
  ),
  field("Kind", select("kind", KINDS, kind)),
  checkbox("near", "Also match plates that are one character off", near, { hint: NEAR_HINT }),
];

const bodyOf = ({ name, kind, near }) => ({ name, kind, near_matches: Boolean(near) });
const show = (list) => goTo(path`#/lists/${list.name}`);

export function openNewList() {
  const submit = (values) => api.post("v1/lists", bodyOf(values)).then(show);
  formDialog({ title: "New list", fields: fieldsOf({}), action: "Create", submit });
}

export async function openListSettings({ id }) {
  const url = path`v1/lists/${id}`;
  const list = await api.get(url);
  const submit = (values) => api.patch(url, bodyOf(values)).then(show);
  const remove = () => api.delete(url).then(() => goTo("#/lists"));
  const consequence = `This removes ${count(list.entries, "entry", "entries")} for good. Past passes keep their matches.`;
  const confirmRemoval = () => confirmDialog(`Delete ${list.name}?`, consequence, "Delete", remove);
  const extra = button("Delete list", confirmRemoval, { symbol: "delete", look: "apart" });
  const title = `Settings of ${list.name}`;
  formDialog({ title, fields: fieldsOf(list), action: "Save", extra, submit });
}
