import { withQuery } from "../api.js";
import { fill, h } from "../dom.js";
import { field, form, input, submitButton } from "../ui/forms.js";
import { exampleOf, fieldsOf, isFile, resolve } from "./schema.js";

const SHOWN_BYTES = 20_000;

/** A form that sends the operation's request, with the dashboard's sign-in, and shows the answer. */
export function trial(spec, operation) {
  const { parameters = [], requestBody } = operation;
  const [type, media] = Object.entries(requestBody?.content ?? {})[0] ?? [];
  const answer = h("div.stack");

  async function send(values) {
    const request = { method: operation.method, ...bodyOf(spec, type, media, values) };
    const response = await fetch(urlOf(operation, values), request);
    const status = h(
      "span.badge",
      { class: response.ok ? "good" : "bad" },
      `${response.status} ${response.statusText}`,
    );
    fill(answer, h("p", status), await contentOf(response));
  }

  const boxes = parameters.map(({ name, required }) => field(name, input(name, { required })));
  const fields = [h("div.parameters", boxes), type && bodyFields(spec, type, media)];
  return [
    form(fields, submitButton("Send", operation.method === "DELETE" ? "danger" : "primary"), send),
    answer,
  ];
}

function urlOf({ path, parameters = [] }, values) {
  const query = parameters
    .filter((each) => each.in === "query")
    .map(({ name }) => [name, values[name]]);
  const filled = path.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(values[name]));
  return withQuery(`.${filled}`, Object.fromEntries(query));
}

function bodyFields(spec, type, { schema, example }) {
  if (type.startsWith("multipart/")) {
    const box = ({ name, schema: part, required }) =>
      field(name, input(name, { required, type: isFile(resolve(spec, part)) && "file" }));
    return fieldsOf(spec, schema).map(box);
  }
  const text = example ?? JSON.stringify(exampleOf(spec, schema), null, 2);
  return field(
    "Body",
    h("textarea", { name: "body", rows: text.split("\n").length, spellcheck: "false" }, text),
  );
}

function bodyOf(spec, type, media, values) {
  if (!type?.startsWith("multipart/"))
    return type && { body: values.body, headers: { "Content-Type": type } };
  const body = new FormData();
  for (const { name } of fieldsOf(spec, media.schema)) {
    if (values[name] && values[name].size !== 0) body.append(name, values[name]);
  }
  return { body };
}

/** An export can be gigabytes, so only the start of an answer is read. */
async function contentOf(response) {
  const type = response.headers.get("content-type") ?? "";
  if (!/json|text/.test(type)) {
    await response.body?.cancel();
    return type && h("a", { href: response.url, target: "_blank" }, `Open the ${type}`);
  }
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let [text, done, value] = ["", false, ""];
  while (!done && text.length < SHOWN_BYTES) {
    ({ done, value = "" } = await reader.read());
    text += value;
  }
  await reader.cancel();
  if (!done) return h("pre", `${text.slice(0, SHOWN_BYTES)}…`);
  return text && h("pre", type.includes("json") ? JSON.stringify(JSON.parse(text), null, 2) : text);
}
