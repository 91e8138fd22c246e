import { api, path } from "../api.js";
import { fill, h, stylesheet } from "../dom.js";
import { count, number, words } from "../format.js";
import { deliveriesCard } from "../rules/decisions.js";
import { can } from "../session.js";
import { following } from "../timing.js";
import { button, iconButton } from "../ui/buttons.js";
import { confirmDialog, formDialog } from "../ui/dialog.js";
import { field, input } from "../ui/forms.js";
import { cardHead, facts, pageHead } from "../ui/layout.js";
import { notice } from "../ui/states.js";

await stylesheet("system");

const LIMITS = {
  keep_days: ["Keep passes for", "days", "Older ones are deleted, with their pictures."],
  keep_pictures_days: ["Keep pictures and clips for", "days", "Their passes stay."],
  max_pictures_gb: ["Pictures take at most", "GB", "The oldest are deleted first."],
  max_clips_gb: ["Clips take at most", "GB", "The oldest are deleted first."],
};

function size(bytes) {
  const [unit, scale] = bytes >= 1e9 ? ["GB", 1e9] : ["MB", 1e6];
  return `${number(Math.round((10 * bytes) / scale) / 10)} ${unit}`;
}

const card = (title, action, ...content) =>
  h("section.card", { "aria-label": title }, cardHead(title, action), h("div.card-body", content));

function healthCard({ status, problems, version, models, cameras }) {
  const tone = status === "failing" ? "bad" : "warn";
  const live = Object.values(cameras).filter((state) => state === "live").length;
  return card(
    "Health",
    null,
    problems.map((problem) => notice(tone, problem)),
    !problems.length && notice("good", "All is well. Passes are being stored."),
    facts({
      Cameras: `${live} of ${Object.keys(cameras).length} live`,
      Version: version,
      Engine: words(models.engine),
      Models: models.own_files.join(", ") || "As shipped",
      "Runs on": models.provider?.replace("ExecutionProvider", ""),
    }),
  );
}

function roomLeft({ spare_bytes: spare, days_left: days, bytes_a_day: growth }) {
  if (spare === null) return "Only the database's server knows";
  if (days === null) return growth ? "Enough, with this retention" : size(spare);
  return days > 3650 ? "Over ten years" : `About ${count(Math.round(days), "day")}`;
}

const diskCard = ({ database, disk }) =>
  card(
    "Disk",
    null,
    facts({
      Used: size(disk.used_bytes),
      Pictures: size(disk.picture_bytes),
      Clips: disk.clip_bytes && size(disk.clip_bytes),
      "Added each day": size(disk.bytes_a_day),
      "Room left": roomLeft(disk),
    }),
    h("code.muted", database),
  );

function retentionCard({ retention, fixed }, refresh) {
  const limits = Object.entries(LIMITS);
  const control = ([name, [label, unit, hint]]) => {
    const disabled = fixed.includes(name);
    const attributes = { type: "number", step: "any", min: 0, value: retention[name], disabled };
    const note = disabled ? "The settings file sets this." : hint;
    return field(`${label} (${unit})`, input(name, attributes), note);
  };
  async function submit(values) {
    const given = Object.entries(values).map(([name, value]) => [name, value ? +value : null]);
    await api.patch("v1/system/retention", Object.fromEntries(given));
    await refresh();
  }
  const warning = notice("warn", "What is past a limit is deleted at once, and for good.");
  const fields = [limits.map(control), warning];
  const change = () => formDialog({ title: "Retention", fields, action: "Save", submit });
  const shown = limits.map(([name, [label, unit]]) => [
    label,
    retention[name] ? `${number(retention[name])} ${unit}` : "No limit",
  ]);
  return card("Retention", button("Change", change), facts(Object.fromEntries(shown)));
}

function backupsCard({ backups, backup_progress: progress, backup_error: error }, refresh) {
  const start = () => api.post("v1/system/backups").then(refresh);
  const remove = (name) =>
    confirmDialog("Delete this backup?", `${name} can't be brought back.`, "Delete", () =>
      api.delete(path`v1/system/backups/${name}`).then(refresh),
    );
  const row = ({ name, folder, size_bytes: bytes }) =>
    h(
      "li",
      h("code", folder),
      h("span.muted", size(bytes)),
      iconButton("delete", `Delete ${name}`, () => remove(name)),
    );
  return card(
    "Backups",
    progress === null && button("Back up now", start),
    progress !== null && h("progress", { value: progress, "aria-label": "Backing up" }),
    error && notice("bad", `The backup failed: ${error}`),
    backups.length > 0 && h("ul.backups", backups.map(row)),
    h("p.muted", "Copy a backup to another machine. It keeps the passes that you erase later."),
  );
}

export default async function systemPage({ signal }) {
  // While passes are not being stored the status is 503, and the answer is the same.
  const loadHealth = () =>
    api.get("healthz", {}, signal).catch((e) => (e.answer?.status ? e.answer : Promise.reject(e)));
  const loadStore = () => api.get("v1/system", {}, signal);
  const storeCards = (system, refresh) =>
    [diskCard, retentionCard, backupsCard].map((draw) => draw(system, refresh));
  const healthCards = (now, refresh) => [healthCard(now), deliveriesCard(now.deliveries, refresh)];
  const [health, store] = [h("div.system"), h("div.system")];
  // Health must show even when the database does not answer, so this is not awaited.
  if (can("admin")) {
    following(store, loadStore, storeCards, signal).catch((error) =>
      fill(store, notice("bad", error.message)),
    );
  }
  await following(health, loadHealth, healthCards, signal);
  return [pageHead("System", "How the service is, and what it keeps."), health, store];
}
