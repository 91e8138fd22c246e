import { api, path } from "../api.js";
import { fill, h } from "../dom.js";
import { can } from "../session.js";
import { button } from "../ui/buttons.js";
import { confirmDialog } from "../ui/dialog.js";
import { toast } from "../ui/toast.js";

const PENDING = ["sending", "waiting"];

/** What the rules decided about a pass, and the commands that an operator may run for it. */
export function passDecisions(id, signal) {
  const element = h("section.decided");
  let answer = { items: [], offers: [] };

  async function refresh() {
    const fresh = await api.get(path`v1/plates/${id}/decisions`, {}, signal).catch((e) => e);
    if (signal.aborted || JSON.stringify(fresh) === JSON.stringify(answer)) return;
    answer = fresh.items ? fresh : { items: [], offers: [] };
    fill(element, fresh.items ? await content(fresh) : h("p.muted", `Rules: ${fresh.message}`));
  }

  /** For a vehicle that has just been put on a list, and may be waiting at the gate. */
  async function offerToRun() {
    await refresh();
    const due = answer.offers.find(isDue);
    if (due) ask(due, "The vehicle came before it was listed, so this rule has not acted for it.");
  }

  const isDue = ({ rule_id: rule, obstacle }) =>
    !obstacle && !answer.items.some((item) => item.rule_id === rule && item.outcome !== "skipped");

  async function content({ items, offers }) {
    const buttons = can("operator") ? offers.map(runButton) : [];
    if (!items.length && !buttons.length) return null;
    const { decisionLine } = await import("../rules/decisions.js");
    const line = (item) => h("li", h("span.muted", item.rule), decisionLine(item));
    return [h("h3", "Rules"), h("ul", items.map(line)), h("div.actions", buttons)];
  }

  function runButton(offer) {
    const warning = offer.obstacle
      ? `It would not act by itself: ${offer.obstacle}.`
      : "Its command is sent now, whether or not the vehicle is still there.";
    const look = isDue(offer) && "primary";
    return button(`Run “${offer.rule}”`, () => ask(offer, warning), { symbol: "rules", look });
  }

  function ask({ rule, rule_id: ruleId }, reason) {
    async function run() {
      const running = api.post(path`v1/rules/${ruleId}/run`, { pass_id: id });
      toast((await running.finally(refresh)).summary);
    }
    confirmDialog(`Run “${rule}”?`, reason, "Run", run);
  }

  const arePending = () => answer.items.some(({ outcome }) => PENDING.includes(outcome));
  return { element, refresh, offerToRun, arePending };
}
