// Each choice runs the import dry again, so what is shown is what Import will do.

import { api, path, withQuery } from "../api.js";
import { fill, h } from "../dom.js";
import { count, timeZone } from "../format.js";
import { newestOnly } from "../timing.js";
import { formDialog } from "../ui/dialog.js";
import { checkbox, field, input, select, valuesOf } from "../ui/forms.js";
import { notice } from "../ui/states.js";
import { columnsTable, preview } from "./import-preview.js";

const HINT = "CSV or .xlsx. You will see what it changes before anything does.";
const ENCODINGS = [
  ["", "Unicode"],
  ["windows-1256", "Arabic, Persian"],
  ["windows-1257", "Baltic"],
  ["windows-1250", "Central European"],
  ["gb18030", "Chinese, simplified"],
  ["big5", "Chinese, traditional"],
  ["windows-1251", "Cyrillic"],
  ["windows-1253", "Greek"],
  ["windows-1255", "Hebrew"],
  ["shift_jis", "Japanese"],
  ["euc-kr", "Korean"],
  ["windows-874", "Thai"],
  ["windows-1254", "Turkish"],
  ["windows-1258", "Vietnamese"],
  ["windows-1252", "Western"],
  ["macintosh", "Western, Mac"],
];
const DATE_ORDERS = [
  ["", "As the file shows"],
  ["day_first", "Day first (31/01)"],
  ["month_first", "Month first (01/31)"],
];
const MISSING_LIMITS = [
  ["", "Choose…"],
  ["keep", "Keep their dates, hours, uses and cameras"],
  ["drop", "Drop the limits that the file has no column for"],
];

/** `onImported` gets a notice that says what was done. */
export function openImport(list, onImported) {
  const closing = new AbortController();
  const nextSignal = newestOnly(closing.signal);
  const [choices, columns, questions, result] = ["choices", "columns", "questions", "result"].map(
    (name) => h("div", { class: `import-${name}` }),
  );
  let content, report, looking;
  let roles = [];

  function send(more, signal) {
    const { file, ...options } = valuesOf(dialog.querySelector("form"));
    const query = { ...options, ...more, columns: roles.join(","), time_zone: timeZone };
    return api.post(withQuery(path`v1/lists/${list.id}/import`, query), content, signal);
  }

  async function look() {
    const signal = nextSignal();
    result.ariaBusy = "true";
    const answer = await send({ dry_run: true }, signal).catch((error) =>
      error.answer?.doubts ? error.answer : error,
    );
    if (signal.aborted) return;
    result.ariaBusy = null;
    report = answer instanceof Error ? null : answer;
    fill(dialog.querySelector(".fault"));
    fill(result, report ? preview(report) : notice("bad", answer.message));
    if (report) ask();
  }

  /** A question stays once it has been asked, so that its answer can be changed. */
  function ask() {
    const has = (name) => dialog.querySelector(`[name=${name}]`);
    const sheets = [["", "Choose…"], ...report.sheets.map((name) => [name, name])];
    if (report.sheets.length) has("encoding")?.closest(".field").remove();
    if (report.sheets.length > 1 && !has("sheet")) {
      choices.prepend(field("Sheet", select("sheet", sheets)));
    }
    has("heading_row").placeholder = report.heading_row || "None";
    if (report.doubts.some(({ option }) => option === "missing_limits") && !has("missing_limits")) {
      questions.append(field("Plates that have limits", select("missing_limits", MISSING_LIMITS)));
    }
    if (report.bad_rows.length && !has("skip_bad_rows")) {
      questions.append(checkbox("skip_bad_rows", "Leave out the rows that can't be used"));
    }
    const focused = [...columns.querySelectorAll("select")].indexOf(document.activeElement);
    fill(columns, columnsTable(report, chooseRole));
    columns.querySelectorAll("select")[focused]?.focus();
  }

  function chooseRole(place, role) {
    roles[place] = role;
  }

  async function start(file) {
    [report, content, roles] = [null, null, []];
    [choices, columns, questions, result].forEach((part) => fill(part));
    if (!file) return;
    content = new Blob([await file.arrayBuffer()]);
    fill(
      choices,
      field("Encoding", select("encoding", ENCODINGS)),
      field("Heading row", input("heading_row", { type: "number", min: 0, title: "0 for none" })),
      field("Date order", select("date_order", DATE_ORDERS)),
    );
    await look();
  }

  async function submit() {
    const isUnseen = result.ariaBusy || !report;
    await looking;
    if (!report) throw new Error("Choose a file that can be read.");
    if (report.doubts.length) throw new Error(report.doubts[0].detail.split("; row ")[0]);
    if (isUnseen && report.changed + report.removed > 0) {
      throw new Error("Look at the changes, and then press Import.");
    }
    const done = await send({ revision: String(report.revision) }).catch(async (error) => {
      await look();
      throw error;
    });
    await onImported(outcome(done));
  }

  // Without this, choosing the same file again after mending it would do nothing.
  const onclick = ({ target }) => Object.assign(target, { value: "" });
  const accept = ".csv,.tsv,.txt,.xlsx";
  const fields = [
    field("CSV file or workbook", input("file", { type: "file", accept, onclick }), HINT),
    [choices, columns, checkbox("replace", "Remove plates that are not in the file")],
    [questions, result],
  ];
  const dialog = formDialog({ title: `Import into ${list.name}`, fields, action: "Import", submit });
  dialog.classList.add("wide");
  dialog.addEventListener("close", () => closing.abort());
  dialog.addEventListener("change", ({ target }) => {
    if (["sheet", "heading_row"].includes(target.name)) roles = [];
    looking = target.name === "file" ? start(target.files[0]) : content && look();
  });
}

function outcome({ imported, skipped, bad_rows: bad, unknown_cameras: cameras }) {
  const left = [...new Set([...skipped, ...bad].map(({ row }) => row))].sort((a, b) => a - b);
  const lines = [
    left.length > 0 && `Left out: row ${left.slice(0, 50).join(", ")}${left[50] ? "…" : "."}`,
    cameras.length > 0 && `No camera is named ${cameras.join(", ")}.`,
  ].filter(Boolean);
  return notice(
    lines.length ? "warn" : "good",
    `Imported ${count(imported, "entry", "entries")}.`,
    lines.map((line) => h("p.muted", line)),
  );
}
