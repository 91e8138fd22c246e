import { api, path } from "../api.js";
import { h, stylesheet } from "../dom.js";
import { number, sentence } from "../format.js";
import { goTo } from "../router.js";
import { actionFields, describeAction } from "../rules/action-fields.js";
import { decisionList, refusalActions, tallyOf } from "../rules/decisions.js";
import { describeWhen, whenFields } from "../rules/when-fields.js";
import { can } from "../session.js";
import { debounce, following } from "../timing.js";
import { button, iconButton } from "../ui/buttons.js";
import { confirmDialog, formDialog } from "../ui/dialog.js";
import { field, input } from "../ui/forms.js";
import { cardHead, pageHead } from "../ui/layout.js";
import { empty, notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";

await stylesheet("rules");

const MAX_SHOWN = 50;
const ADVICE =
  "Open a gate for a list, or tell a phone of a blocked plate or a camera that is down.";

const urlOf = ({ id }) => path`v1/rules/${id}`;

async function openRuleForm(known, refresh) {
  const [rule, { options, values }] = await Promise.all([
    known ? api.get(urlOf(known)) : { when: {} },
    api.get("v1/rule-options"),
  ]);
  const when = whenFields(rule.when, options);
  const action = actionFields(rule, values);
  async function submit(typed) {
    const body = { name: typed.name, when: when.value(typed), ...action.value(typed) };
    await (known ? api.patch(urlOf(rule), body) : api.post("v1/rules", body));
    await refresh();
  }
  const remove = () =>
    confirmDialog(`Delete ${rule.name}?`, "Past passes keep what it decided.", "Delete", () =>
      api.delete(urlOf(rule)).then(() => goTo("#/rules")),
    );
  const name = input("name", {
    value: rule.name,
    required: true,
    maxlength: 100,
    placeholder: "Open the gate",
  });
  const sides = [
    h("section.stack", h("h3", "When"), when.element),
    h("section.stack", h("h3", "Do"), action.element),
  ];
  formDialog({
    title: known ? `Change ${rule.name}` : "New rule",
    fields: [field("Name", name), h("div.rule-form", sides)],
    action: known ? "Save" : "Create",
    extra: known && button("Delete rule", remove, { symbol: "delete", look: "apart" }),
    submit,
  }).classList.add("wide");
}

/** A command acts on the real gate, so it asks first. The dialog shows any failure. */
function byHand(rule, route, refresh) {
  const send = async () => {
    const { summary } = await api.post(`${urlOf(rule)}/${route}`).finally(refresh);
    toast(summary);
  };
  if (rule.mode !== "command") return send();
  const action = route === "test" ? "Test" : "Run";
  const fields = h(
    "p",
    "This sends the real command, whatever the rule's conditions. A gate will move.",
  );
  return formDialog({ title: `${action} ${rule.name}?`, fields, action, submit: send });
}

function ruleCard(rule, refresh) {
  const isEditable = can("admin") && !rule.from_settings;
  const mayRun = can("operator") && rule.enabled && rule.mode === "command";
  const turn = () => api.patch(urlOf(rule), { enabled: !rule.enabled }).then(refresh);
  const title = [
    h("a", { href: path`#/rules/${rule.id}` }, rule.name),
    !rule.enabled && h("span.badge.warn", "Off"),
    rule.from_settings && h("span.badge", "In the settings file"),
  ];
  const head = cardHead(
    title,
    mayRun && button("Run now", () => byHand(rule, "run", refresh)),
    can("admin") && button("Test", () => byHand(rule, "test", refresh)),
    isEditable && button(rule.enabled ? "Turn off" : "Turn on", turn),
    isEditable && iconButton("edit", "Change", () => openRuleForm(rule, refresh)),
  );
  const line = (term, text) => text && [h("dt", term), h("dd", sentence(text))];
  const body = h(
    "div.card-body.stack",
    h(
      "dl.rule-text",
      line("When", describeWhen(rule.when)),
      line("Do", describeAction(rule)),
      line("So far", tallyOf(rule.health)),
    ),
    rule.problems.map((problem) => notice("bad", problem)),
    h("div.actions", refusalActions(rule.health, refresh)),
  );
  return h("section.card.rule", { "aria-label": rule.name }, head, body);
}

async function rulePage(id, signal) {
  const load = () =>
    Promise.all(["", "/decisions"].map((part) => api.get(urlOf({ id }) + part, {}, signal))).catch(
      (error) => (error.answer?.detail === "no such rule" ? [] : Promise.reject(error)),
    );
  function draw([rule, decisions], refresh) {
    if (!rule) return h("div.card", empty("rules", "No such rule", "It may have been deleted."));
    const latest = decisions.items.length
      ? decisionList(decisions.items)
      : h("p.muted", "None yet.");
    return [
      ruleCard(rule, refresh),
      h("section.card", cardHead("Latest decisions"), h("div.card-body", latest)),
    ];
  }
  const element = h("div.stack");
  await following(element, load, draw, signal);
  return [pageHead("Rules", h("a", { href: "#/rules" }, "All rules")), element];
}

export default async function rulesPage({ id, signal }) {
  if (id) return rulePage(id, signal);
  const search = input("search", {
    type: "search",
    placeholder: "Search by name",
    "aria-label": "Search the rules",
    oninput: debounce(() => refresh()),
  });
  const newRule = () =>
    can("admin") &&
    button("New rule", () => openRuleForm(null, refresh), { symbol: "add", look: "primary" });
  const load = () => api.get("v1/rules", { search: search.value.trim(), limit: MAX_SHOWN }, signal);
  function draw({ items, total }, redraw) {
    search.hidden = total < 10 && !search.value;
    const none = search.value
      ? empty("search", "No rule has that name", "Try a part of it.")
      : empty("rules", "No rules yet", ADVICE, newRule());
    const rest = total - items.length;
    return [
      items.length ? items.map((rule) => ruleCard(rule, redraw)) : h("div.card", none),
      rest > 0 && h("p.muted", `And ${number(rest)} more. Search to find them.`),
    ];
  }
  const element = h("div.stack");
  const refresh = await following(element, load, draw, signal);
  const head = pageHead(
    "Rules",
    "What happens when a vehicle comes. A change counts at once.",
    newRule(),
  );
  return [head, h("div.stack", search, element)];
}
