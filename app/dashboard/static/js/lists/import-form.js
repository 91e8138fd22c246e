import { api, path, withQuery } from "../api.js";
import { h } from "../dom.js";
import { count, timeZone } from "../format.js";
import { formDialog } from "../ui/dialog.js";
import { checkbox, field, input, select } from "../ui/forms.js";
import { notice } from "../ui/states.js";

const COLUMNS =
  "Columns: plate, and optionally label, valid_from, valid_until and cameras. If a row is bad, nothing is imported.";
const DATE_ORDERS = [
  ["", "As the file shows"],
  ["day_first", "Day first (31/01)"],
  ["month_first", "Month first (01/31)"],
];
const ENCODINGS = [
  ["", "Unicode"],
  ["windows-1252", "Windows, Western"],
  ["windows-1250", "Windows, Central European"],
  ["windows-1251", "Windows, Cyrillic"],
  ["gb18030", "Windows, Chinese"],
  ["macintosh", "Mac, Western"],
];

/** `onImported` gets a notice that says what was done. */
export function openImport(list, onImported) {
  async function submit({ file, ...options }) {
    const url = withQuery(path`v1/lists/${list.name}/import`, { ...options, time_zone: timeZone });
    await onImported(outcome(await api.post(url, await contentOf(file))));
  }
  const fields = [
    field(
      "CSV file",
      input("file", { type: "file", accept: ".csv,.tsv,.txt", required: true }),
      COLUMNS,
    ),
    h(
      "div.pair",
      field("Date order", select("date_order", DATE_ORDERS)),
      field("Encoding", select("encoding", ENCODINGS)),
    ),
    checkbox("replace", "Remove plates that are not in the file"),
  ];
  formDialog({ title: `Import into ${list.name}`, fields, action: "Import", submit });
}

/** Browsers won't send a file that was edited after it was chosen, as happens after a refusal. */
const contentOf = (file) =>
  file.arrayBuffer().then(
    (bytes) => new Blob([bytes]),
    () => Promise.reject(new Error("The file has changed. Choose it again.")),
  );

function outcome({ imported, ignored_columns: columns, unknown_cameras: cameras }) {
  const doubts = [
    columns.length > 0 && `These columns were not used: ${columns.join(", ")}.`,
    cameras.length > 0 && `No camera is named ${cameras.join(", ")}.`,
  ].filter(Boolean);
  const lines = doubts.map((doubt) => h("p.muted", doubt));
  return notice(
    doubts.length ? "warn" : "good",
    `Imported ${count(imported, "entry", "entries")}.`,
    lines,
  );
}
