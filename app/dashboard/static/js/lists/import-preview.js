// Shows the report of a dry run.

import { h } from "../dom.js";
import { count, number } from "../format.js";
import { plateChip } from "../passes/parts.js";
import { select } from "../ui/forms.js";
import { table } from "../ui/layout.js";
import { notice } from "../ui/states.js";
import { timesAndUses } from "./limits.js";

const ROLES = [
  ["plate", "Plate"],
  ["label", "Label"],
  ["valid_from", "First day"],
  ["valid_until", "Last day"],
  ["days", "Days of the week"],
  ["hours", "Hours"],
  ["time_zone", "Time zone"],
  ["uses", "Uses"],
  ["used", "Uses spent"],
  ["cameras", "Cameras"],
  ["display_text", "Plate's spacing"],
  ["ignore", "Ignore"],
];

/** The file's first rows, with a choice above each column of what it holds. */
export function columnsTable({ columns }, onChoice) {
  if (!columns.length) return null;
  const head = ({ heading, role }, place) => {
    const choice = select(null, role ? ROLES : [["", "Choose…"], ...ROLES], role ?? "");
    choice.ariaLabel = `Column ${heading || place + 1}`;
    choice.classList.toggle("unsettled", !role);
    choice.addEventListener("change", () => onChoice(place, choice.value));
    return [choice, h("bdi", heading || `Column ${place + 1}`)];
  };
  const cell = ({ role, samples }, row) =>
    h("td", { class: role === "ignore" && "muted" }, h("bdi", samples[row]));
  const rows = columns[0].samples.map((_, row) =>
    h(
      "tr",
      columns.map((column) => cell(column, row)),
    ),
  );
  return table("samples", columns.map(head), h("tbody", rows));
}

export function preview(report) {
  const { changes, bad_rows: bad, skipped, unknown_cameras: cameras } = report;
  const doubts = report.doubts.filter(({ option }) => option !== "skip_bad_rows");
  const isRefused = doubts.length < report.doubts.length;
  const changed = changes.changed.map(({ before, after }) => entryRow(after, before));
  const alone = (entries) => entries.map((entry) => entryRow(entry));
  return [
    doubts.map(({ detail }) => notice("bad", detail)),
    rowNotes(isRefused ? "bad" : "warn", `${count(bad.length, "row")} can't be used.`, bad),
    rowNotes("warn", `${count(skipped.length, "cell")} will be skipped.`, skipped),
    cameras.length > 0 && notice("warn", `No camera is named ${cameras.join(", ")}.`),
    report.imported > 0 && h("p.tally", { role: "status" }, tally(report)),
    group("Removed", report.removed, alone(changes.removed), true),
    group("Changed", report.changed, changed, true),
    group("Added", report.added, alone(changes.added), report.added <= 20),
  ];
}

const tally = ({ added, changed, removed, unchanged }) =>
  `${number(added)} to add, ${number(changed)} to change, ${number(removed)} to remove, ${number(unchanged)} unchanged`;

function rowNotes(tone, title, notes) {
  const items = notes.map(({ row, detail }) => h("li", `Row ${row}: ${detail}`));
  return notes.length > 0 && notice(tone, title, h("ul.row-notes", { tabindex: 0 }, items));
}

function group(title, total, rows, open) {
  const more = total > rows.length && h("p.muted", `And ${number(total - rows.length)} more.`);
  const content = h("div.changes", { tabindex: 0 }, h("table", h("tbody", rows)), more);
  return total > 0 && h("details", { open }, h("summary", `${title} (${number(total)})`), content);
}

const described = (entry) => [
  entry.label,
  timesAndUses(entry).join(" · ") || "Always",
  entry.cameras.join(", ") || "All cameras",
];

function entryRow(entry, before = entry) {
  const old = described(before);
  const cells = described(entry).map((text, place) =>
    h("td", text === old[place] ? text : [h("del", old[place]), " ", h("ins", text)]),
  );
  const respelled = before.display_text !== entry.display_text && h("del", before.display_text);
  return h("tr", h("td", plateChip(entry.display_text), " ", respelled), cells);
}
