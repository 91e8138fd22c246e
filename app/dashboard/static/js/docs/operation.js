import { h } from "../dom.js";
import { inline, prose } from "./prose.js";
import { exampleOf, fieldsOf, typeOf } from "./schema.js";
import { trial } from "./trial.js";

export function operationCard(spec, operation) {
  const { method, path, summary, description = summary } = operation;
  const firstSentence = description.split(/(?<=\.)\s/)[0];
  const head = h(
    "summary",
    h("span.method", { "data-method": method }, method),
    h("code", path),
    h("span.muted.clipped", inline(firstSentence)),
  );
  const build = () => card.append(body(spec, operation));
  const card = h("details.operation", { id: operation.operationId }, head);
  card.addEventListener("toggle", build, { once: true });
  return card;
}

function body(spec, operation) {
  const { description, parameters = [], requestBody, responses } = operation;
  const [sent] = Object.values(requestBody?.content ?? {});
  const [status, { content = {} }] = Object.entries(responses)[0];
  const answer = content["application/json"];
  const statuses = Object.entries(responses).map(([code, response]) =>
    h(
      "li",
      h("span.badge", { class: code < 300 && "good" }, code),
      " ",
      inline(response.description),
    ),
  );
  const reference = [
    prose(description),
    fieldList(spec, "Parameters", parameters),
    fieldList(spec, "Body", fieldsOf(spec, sent?.schema)),
    fieldList(
      spec,
      "Answer",
      fieldsOf(spec, answer?.schema).map((each) => ({ ...each, required: false })),
    ),
    h("section", h("h3", "Statuses"), h("ul.statuses", statuses)),
  ];
  const example =
    answer && JSON.stringify(answer.example ?? exampleOf(spec, answer.schema), null, 2);
  const practice = [
    h("h3", "Try it"),
    trial(spec, operation),
    example && [h("h3", `Example of a ${status}`), h("pre", example)],
  ];
  return h("div.operation-body", h("div.stack", reference), h("div.stack", practice));
}

function fieldList(spec, title, fields) {
  const item = ({ name, schema, required, description }) =>
    h(
      "li",
      h(
        "p",
        h("code", h("b", name)),
        " ",
        h("small", typeOf(spec, schema), required && " · required"),
      ),
      description && h("p.muted", inline(description)),
    );
  return fields.length > 0 && h("section", h("h3", title), h("ul.fields", fields.map(item)));
}
