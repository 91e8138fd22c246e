import {
  openFirstAdminForm,
  openNewKeyForm,
  openNewUserForm,
  openResetForm,
  openRoleForm,
} from "../accounts/forms.js";
import { api, path, withQuery } from "../api.js";
import { fill, h, stylesheet } from "../dom.js";
import { day, sentence } from "../format.js";
import { session } from "../session.js";
import { button, iconButton } from "../ui/buttons.js";
import { confirmDialog } from "../ui/dialog.js";
import { cardHead, pageHead } from "../ui/layout.js";
import { empty } from "../ui/states.js";

await stylesheet("accounts");

export default async function usersPage({ signal }) {
  const head = pageHead("Users", "Who can sign in, and which programs can call the API.");
  if (!session.token_required) return [head, h("div.card", openToAll())];
  const cards = h("div.stack");

  async function load() {
    const [users, keys] = await Promise.all(
      ["v1/users", "v1/keys"].map(async (url) => (await api.get(url, {}, signal)).items),
    );
    fill(cards, usersCard(users, load), keysCard(keys, load));
  }

  await load();
  return [head, cards];
}

const openToAll = () =>
  empty(
    "users",
    "Nobody needs to sign in",
    "Everyone on this machine is an admin. Add users to give each person a role, and to see in " +
      "the audit log who did what.",
    button("Add the first admin", openFirstAdminForm, { look: "primary" }),
  );

function usersCard(users, reload) {
  const add = () => openNewUserForm(users.length ? "viewer" : "admin", reload);
  const tools = (user) => {
    const { name } = user;
    const url = path`v1/users/${name}`;
    const signOut = confirming(`Sign out ${name}?`, "In every browser, at once.", "Sign out");
    const remove = confirming(`Remove ${name}?`, "What they did stays in the audit log.", "Remove");
    return [
      iconButton("edit", `Change the role of ${name}`, () => openRoleForm(user, reload)),
      iconButton("key", `New password for ${name}`, () => openResetForm(user, reload)),
      iconButton("exit", `End the sessions of ${name}`, () => signOut(`${url}/sessions`, reload)),
      iconButton("delete", `Remove ${name}`, () => remove(url, reload)),
    ];
  };
  const nothing = empty("users", "No users yet", "Give each person their own name and role.");
  return card("People", button("Add user", add, { symbol: "add" }), users, tools, nothing);
}

function keysCard(keys, reload) {
  const add = button("New key", () => openNewKeyForm(reload), { symbol: "add" });
  const tools = ({ name }) => {
    const revoke = confirming(`Revoke ${name}?`, "Whatever uses it is cut off at once.", "Revoke");
    return iconButton("delete", `Revoke ${name}`, () => revoke(path`v1/keys/${name}`, reload));
  };
  const advice = "Give each program its own, so that one can be revoked alone.";
  return card("API keys", add, keys, tools, empty("key", "No keys yet", advice));
}

const confirming = (title, consequence, action) => (url, onDone) =>
  confirmDialog(title, consequence, action, () => api.delete(url).then(onDone));

function card(title, add, accounts, tools, nothing) {
  const row = (account) => h("li", about(account), h("div.account-tools", tools(account)));
  const rows = accounts.length ? h("ul.rows.accounts", accounts.map(row)) : nothing;
  return h("section.card", cardHead(title, add), rows);
}

function about({ name, role, created }) {
  const href = withQuery("#/audit", { actor: name });
  return h(
    "div",
    h(
      "div.line",
      h("a", { href, title: "Show what they did" }, name),
      h("span.badge", sentence(role)),
      name === session.name && h("span.badge.good", "You"),
    ),
    h("div", h("small", `Added ${day(created)}`)),
  );
}
