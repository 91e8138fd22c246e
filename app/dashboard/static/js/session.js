import { api } from "./api.js";

export const session = { role: null, token_required: false };

const ROLES = ["viewer", "operator", "admin"];

/** Whether the caller has this role, or a higher one. */
export const can = (role) => ROLES.indexOf(session.role) >= ROLES.indexOf(role);
export const isAdmin = () => can("admin");

export async function loadSession() {
  Object.assign(session, await api.get("v1/session"));
}

export async function signIn(token) {
  Object.assign(session, await api.post("v1/session", { token }));
}

export async function signOut() {
  await api.delete("v1/session");
  location.reload();
}
