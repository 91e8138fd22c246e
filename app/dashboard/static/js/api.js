/** Announces `reachable`, `unreachable` and `unauthorised`. */
export const connection = new EventTarget();

const announce = (name) => connection.dispatchEvent(new Event(name));

/** Values that are empty are left out, and an array repeats its name. */
export function withQuery(path, query = {}) {
  const given = Object.entries(query)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => value);
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

/** A template tag that escapes each value as one segment of a URL. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export const api = {
  get: (url, query, signal) => request("GET", withQuery(url, query), undefined, signal),
  post: (url, body, signal) => request("POST", url, body, signal),
  put: (url, body) => request("PUT", url, body),
  patch: (url, body) => request("PATCH", url, body),
  delete: (url, query) => request("DELETE", withQuery(url, query)),
};

async function request(method, url, content, signal) {
  const isFile = content instanceof Blob;
  const headers = content && { "Content-Type": isFile ? "text/csv" : "application/json" };
  const body = isFile ? content : JSON.stringify(content);
  const response = await fetch(url, { method, headers, body, signal }).catch((error) => {
    if (signal?.aborted && signal.reason.name !== "TimeoutError") throw error;
    announce("unreachable");
    throw new Error("The service can't be reached.");
  });
  announce(isFromProxy(response) ? "unreachable" : "reachable");
  if (response.status === 401 && url !== "v1/session") announce("unauthorised");
  if (!response.ok) {
    const answer = await response.json().catch(() => ({}));
    throw Object.assign(new Error(causeOf(answer, response)), { answer });
  }
  return response.status === 204 ? null : response.json();
}

/** A proxy's own word that the service behind it is gone. Ours are JSON. */
const isFromProxy = ({ status, headers }) =>
  status >= 502 && !headers.get("Content-Type")?.includes("json");

function causeOf({ detail }, response) {
  if (Array.isArray(detail)) return detail.map(describeFault).join("; ");
  return detail ?? `The service answered ${response.status} ${response.statusText}.`;
}

function describeFault({ loc, msg }) {
  const field = loc.slice(1).filter((part) => typeof part === "string");
  return [field.join(" "), msg].filter(Boolean).join(": ");
}
