import { api, path, withQuery } from "../api.js";
import { h } from "../dom.js";
import { day, localInput, shortClock } from "../format.js";
import { plateChip } from "../passes/parts.js";
import { isAdmin } from "../session.js";
import { iconButton } from "../ui/buttons.js";
import { confirmDialog } from "../ui/dialog.js";
import { pagedTable } from "../ui/paged-table.js";
import { empty } from "../ui/states.js";
import { openEntryForm } from "./entry-form.js";

const HEADINGS = ["Plate", "Label", "Valid", "Cameras", h("span.unseen", "Actions")];

export function entriesTable(list, onChanged, signal) {
  const url = path`v1/lists/${list.name}/entries`;

  function tools(entry) {
    const change = () => openEntryForm({ lists: [list.name], entry, onSaved: onChanged });
    const remove = () => api.delete(`${url}/${entry.id}`).then(onChanged);
    const confirmRemoval = () =>
      confirmDialog(
        `Remove ${entry.plate}?`,
        `It comes off ${list.name} at once.`,
        "Remove",
        remove,
      );
    return [
      iconButton("edit", `Change ${entry.plate}`, change),
      iconButton("delete", `Remove ${entry.plate}`, confirmRemoval),
    ];
  }

  const row = (entry) =>
    h(
      "tr",
      h(
        "td",
        h(
          "a.bare",
          { href: withQuery("#/history", { text: entry.plate }), title: "Show its passes" },
          plateChip(entry.plate),
        ),
      ),
      h("td", entry.label),
      h("td", validity(entry)),
      h("td", entry.cameras.join(", ") || h("span.muted", "All cameras")),
      h("td", isAdmin() && tools(entry)),
    );
  return pagedTable({ url, className: "entries", headings: HEADINGS, row, nothing, signal });
}

const nothing = ({ search }) =>
  search
    ? empty("search", "No entry matches", "A search looks in plates and labels.")
    : empty("lists", "This list is empty", "Add a plate, or import a CSV file from a spreadsheet.");

function validity({ valid_from: from, valid_until: until }) {
  if (!from && !until) return h("span.muted", "Always");
  const written = (time, implied) =>
    localInput(time).endsWith(implied) ? day(time) : `${day(time)}, ${shortClock(time)}`;
  const [start, end] = [from && written(from, "00:00:00"), until && written(until, "23:59:59")];
  const text = start && end ? `${start} – ${end}` : start ? `From ${start}` : `Until ${end}`;
  const lapse =
    (Date.parse(until) < Date.now() && "Expired") || (Date.parse(from) > Date.now() && "Not yet");
  return h("span.line", text, lapse && h("span.badge.warn", lapse));
}
