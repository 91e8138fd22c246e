import { api } from "./api.js";

export const session = { role: null, token_required: false };

export const isAdmin = () => session.role === "admin";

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
