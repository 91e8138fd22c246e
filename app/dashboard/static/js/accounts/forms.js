import { api, path } from "../api.js";
import { h } from "../dom.js";
import { sentence } from "../format.js";
import { addFirstAdmin, changePassword, ROLES } from "../session.js";
import { button } from "../ui/buttons.js";
import { formDialog, openDialog } from "../ui/dialog.js";
import { field, input, select } from "../ui/forms.js";
import { notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";

const ROLE_HINT =
  "A viewer looks and searches. An operator also keeps lists, corrects reads and opens gates. " +
  "An admin can do everything.";

const nameField = (hint) =>
  field("Name", input("name", { required: true, maxlength: 64, autocapitalize: "off" }), hint);

function roleField(chosen = "viewer") {
  const roles = ROLES.map((role) => [role, sentence(role)]);
  return field("Role", select("role", roles, chosen), ROLE_HINT);
}

/** Typed twice, since nobody can see it. */
function newPasswordFields(label = "Password") {
  const attributes = { type: "password", required: true, autocomplete: "new-password" };
  const first = input("password", { ...attributes, minlength: 10, oninput: compare });
  const again = input(null, { ...attributes, oninput: compare });
  function compare() {
    again.setCustomValidity(again.value === first.value ? "" : "The two passwords differ.");
  }
  return [field(label, first, "At least 10 characters."), field("Type it again", again)];
}

export function openPasswordForm() {
  const current = input("current", {
    type: "password",
    required: true,
    autocomplete: "current-password",
  });
  async function submit(values) {
    await changePassword({ current_password: values.current, new_password: values.password });
    toast("Your password is changed, and your other browsers are signed out.");
  }
  const fields = [field("Current password", current), newPasswordFields("New password")];
  formDialog({ title: "Change password", fields, action: "Change password", submit });
}

export function openFirstAdminForm() {
  const warning =
    "From then on everyone must sign in, on this machine too, and each program needs an API key.";
  const fields = [notice("warn", warning), nameField(), newPasswordFields()];
  formDialog({ title: "Add the first admin", fields, action: "Add", submit: addFirstAdmin });
}

export function openNewUserForm(role, onSaved) {
  const submit = (values) => api.post("v1/users", values).then(onSaved);
  const fields = [nameField(), roleField(role), newPasswordFields()];
  formDialog({ title: "Add user", fields, action: "Add", submit });
}

function changeUserForm(user, title, fields, onSaved) {
  const submit = (values) => api.patch(path`v1/users/${user.name}`, values).then(onSaved);
  formDialog({ title, fields, action: "Save", submit });
}

export const openRoleForm = (user, onSaved) =>
  changeUserForm(user, `Role of ${user.name}`, roleField(user.role), onSaved);

export function openResetForm(user, onSaved) {
  const fields = [h("p", "They are signed out everywhere."), newPasswordFields("New password")];
  changeUserForm(user, `New password for ${user.name}`, fields, onSaved);
}

export function openNewKeyForm(onSaved) {
  async function submit(values) {
    showKey(await api.post("v1/keys", values));
    await onSaved();
  }
  const fields = [nameField("What will use it, such as Home Assistant."), roleField()];
  formDialog({ title: "New API key", fields, action: "Make key", submit });
}

function showKey({ name, key }) {
  const copy = () => navigator.clipboard.writeText(key).then(() => toast("Copied"));
  const content = h(
    "div.stack",
    notice("warn", "Copy it now. It is never shown again."),
    h("pre.copyable", key),
    h("p.muted", "Send it as ", h("code", "Authorization: Bearer KEY"), "."),
    h(
      "div.actions.end",
      navigator.clipboard && button("Copy", copy), // only over HTTPS or loopback
      button("Done", () => dialog.close(), { look: "primary" }),
    ),
  );
  const dialog = openDialog(`Key for ${name}`, content);
}
