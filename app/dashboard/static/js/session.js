import { api } from "./api.js";

export const ROLES = ["viewer", "operator", "admin"];

/** As `GET /v1/session` last gave it. */
export const session = {};

/** Announces `changed` when the caller is another, has another role, or is nobody. */
export const identity = new EventTarget();

const otherTabs = new BroadcastChannel("session");
otherTabs.onmessage = () => loadSession().catch(() => {});

/** Whether the caller has this role, or a higher one. */
export const can = (role) => ROLES.indexOf(session.role) >= ROLES.indexOf(role);

let adoptions = 0;
let changesUnderWay = 0;

function adopt(fresh) {
  const differs = fresh.role !== session.role || fresh.name !== session.name;
  adoptions++;
  Object.assign(session, fresh);
  if (differs) identity.dispatchEvent(new Event("changed"));
}

export async function loadSession(signal) {
  const before = adoptions;
  const fresh = await api.get("v1/session", {}, signal);
  // An answer that a sign-in has overtaken is out of date.
  if (before === adoptions && !changesUnderWay) adopt(fresh);
}

/** While `change` replaces the cookie, the old one's refusals don't sign this tab out. */
async function changing(change) {
  changesUnderWay++;
  try {
    adopt(await change());
  } finally {
    changesUnderWay--;
    otherTabs.postMessage("changed");
  }
}

/** `offer` is a `name` and a `password`, or a `token`. */
export const signIn = (offer) => changing(() => api.post("v1/session", offer));

export const signOut = () =>
  changing(async () => {
    await api.delete("v1/session");
    return api.get("v1/session");
  });

export const changePassword = (change) =>
  changing(async () => {
    await api.put("v1/session/password", change);
    return api.get("v1/session");
  });

/** The first user ends open access, so whoever adds them is signed in as them. */
export const addFirstAdmin = ({ name, password }) =>
  changing(async () => {
    await api.post("v1/users", { name, password, role: "admin" });
    return api.post("v1/session", { name, password });
  });
