"""Reads a list from a CSV file: all of it, or an error that names the bad rows."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import webencodings

from platewatch.app.lists.dates import DateReader, evident_order, looks_like_date
from platewatch.app.lists.entries import Entry
from platewatch.app.lists.errors import ListError, quoted
from platewatch.app.lists.fields import entry_of
from platewatch.app.lists.headings import Field
from platewatch.app.lists.table import Row, Table, find_table
from platewatch.app.spreadsheet import restore

MAX_ROWS = 500_000

_FAULTS_SHOWN = 10
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DATE_FIELDS: tuple[Field, ...] = ("valid_from", "valid_until")


@dataclass(frozen=True, slots=True)
class Imported:
    entries: list[Entry]
    ignored_columns: list[str]
    unknown_cameras: list[str]


def read_csv(
    data: bytes, dates: DateReader, encoding: str = "utf-8", cameras: Collection[str] = ()
) -> Imported:
    """`cameras` are the names in use, which stay whole even if they hold a comma."""
    table = find_table(_decode(data, encoding))
    if not table.rows:
        raise ListError("the file holds no plates")
    if "valid_until" not in table.columns:
        _refuse_unexplained_dates(table)
    written_dates = (table.cell(row, field) for row in table.rows for field in _DATE_FIELDS)
    dates = replace(dates, order=dates.order or evident_order(written_dates))
    entries = _entries(table, dates, cameras)
    named = {camera for entry in entries for camera in entry.cameras}
    known = {camera.casefold() for camera in cameras}
    unknown = sorted(camera for camera in named if camera.casefold() not in known)
    return Imported(entries, table.ignored_headings, unknown[:_FAULTS_SHOWN])


def _decode(data: bytes, encoding: str) -> str:
    if data.startswith(_WORKBOOKS):
        raise ListError("this is a workbook, not CSV: save it as CSV UTF-8")
    try:
        text: str = webencodings.decode(data, encoding, errors="strict")[0]
    except (LookupError, UnicodeError) as error:
        raise ListError(
            f"the file is not {quoted(encoding)} text: "
            "save it as CSV UTF-8, or set its encoding (such as windows-1252)"
        ) from error
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS + 1:
        raise ListError(f"the file has more than {MAX_ROWS:,} rows")
    return text


def _refuse_unexplained_dates(table: Table) -> None:
    """They may be expiry dates, and an entry that lost its end would open the gate for ever."""
    for column, heading in enumerate(table.headings):
        cells = (row.cells[column] for row in table.rows if column < len(row.cells))
        first = next(filter(None, cells), "")
        if column not in table.columns.values() and looks_like_date(first):
            raise ListError(
                f"the column {quoted(heading)} holds dates: "
                "head it valid_until or valid_from, or remove it"
            )


def _entries(table: Table, dates: DateReader, cameras: Collection[str]) -> list[Entry]:
    entries: dict[Entry, None] = {}
    faults: list[str] = []
    for row in table.rows:
        try:
            entries[_entry(table, row, dates, cameras)] = None
        except ListError as error:
            faults.append(f"row {row.number}: {error}")
        if len(faults) == _FAULTS_SHOWN:
            break
    if faults:
        raise ListError("; ".join(faults))
    return list(entries)


def _entry(table: Table, row: Row, dates: DateReader, cameras: Collection[str]) -> Entry:
    if len(row.cells) > len(table.headings):
        raise ListError(f"{quoted(row.cells[-1])} stands in a column that has no heading")
    return entry_of(
        table.cell(row, "plate"),
        restore(table.cell(row, "label")),
        dates.start(table.cell(row, "valid_from")),
        dates.end(table.cell(row, "valid_until")),
        _camera_names(restore(table.cell(row, "cameras")), cameras),
    )


def _camera_names(cell: str, known: Collection[str]) -> list[str]:
    parts = [part.strip() for part in re.split(r"[;\n]", cell)]
    return [name for part in parts for name in ([part] if part in known else part.split(","))]
