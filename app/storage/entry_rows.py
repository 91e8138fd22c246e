"""List entries to rows, and back."""

from app.lists.entries import Entry, ListedEntry
from app.storage.columns import from_microseconds, to_microseconds
from app.storage.database import AnyRow
from app.storage.rows import Values


def entry_values(list_name: str, entry: Entry) -> Values:
    return {
        "list_key": list_name.casefold(),
        "key": entry.key,
        "plate": entry.plate,
        "label": entry.label,
        "label_key": entry.label.casefold(),
        "valid_from_us": entry.valid_from and to_microseconds(entry.valid_from),
        "valid_until_us": entry.valid_until and to_microseconds(entry.valid_until),
        "cameras": entry.cameras or None,
    }


def listed_entry(row: AnyRow) -> ListedEntry:
    valid_from, valid_until = (
        None if time_us is None else from_microseconds(time_us)
        for time_us in (row.valid_from_us, row.valid_until_us)
    )
    entry = Entry(row.plate, row.label, valid_from, valid_until, tuple(row.cameras or ()))
    return ListedEntry(row.id, row.name, row.near_matches, entry)
