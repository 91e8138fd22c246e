import { api } from "../api.js";
import { fill, h } from "../dom.js";
import { brand, themeButton } from "../ui/brand.js";
import { downloadLink } from "../ui/buttons.js";
import { pageHead } from "../ui/layout.js";
import { failure } from "../ui/states.js";
import { operationCard } from "./operation.js";
import { prose } from "./prose.js";

const operationsOf = ({ paths }) =>
  Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      ...operation,
      path,
      method: method.toUpperCase(),
    })),
  );

function reference(spec) {
  const groups = [...Map.groupBy(operationsOf(spec), ({ tags }) => tags?.[0] ?? "Other")];
  const links = groups.map(([tag]) => h("a", { href: `#${encodeURIComponent(tag)}` }, tag));
  const section = ([tag, operations]) =>
    h(
      "section.stack",
      { id: tag },
      h("h2", tag),
      prose(spec.tags?.find(({ name }) => name === tag)?.description),
      h(
        "div.card",
        operations.map((operation) => operationCard(spec, operation)),
      ),
    );
  const subtitle = `Version ${spec.info.version}. “Try it” uses your sign-in to the dashboard, and acts on real data.`;
  const head = pageHead("API", subtitle, downloadLink("openapi.json", "openapi.json"));
  const content = h("div.stack.reference", head, prose(spec.info.description), groups.map(section));
  return h("div.with-contents", h("nav", { "aria-label": "Contents" }, links), content);
}

function show() {
  const tools = h("div.tools", h("a.button.quiet", { href: "." }, "Dashboard"), themeButton());
  const page = (content) =>
    fill(document.body, h("header.top", brand("."), tools), h("main", content));
  api
    .get("openapi.json")
    .then(reference, (error) => failure(error, show))
    .then(page);
}

show();
