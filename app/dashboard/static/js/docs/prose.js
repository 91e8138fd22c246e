import { h } from "../dom.js";

/** The part of Markdown that the API's descriptions use: code, bold, headings, lists and paragraphs. */
export const prose = (text = "") =>
  text
    .split(/```\w*\n?/)
    .map((part, index) => (index % 2 ? h("pre", part.trimEnd()) : blocks(part)));

export const inline = (text = "") =>
  text.split("`").map((part, index) => (index % 2 ? h("code", part) : bold(part)));

const bold = (text) => text.split("**").map((part, index) => (index % 2 ? h("b", part) : part));

const blocks = (text) =>
  text
    .trim()
    .split(/\n\s*\n/)
    .filter(Boolean)
    .map(block);

function block(text) {
  if (text.startsWith("#")) return h("h2", inline(text.replace(/^#+\s*/, "")));
  if (!text.startsWith("- ")) return h("p", inline(text));
  return h(
    "ul.bullets",
    text
      .split(/^- /m)
      .slice(1)
      .map((item) => h("li", inline(item))),
  );
}
