"""Finds the table in a spreadsheet's CSV: its separator, its heading row and its columns."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from platewatch.app.lists.errors import ListError, quoted
from platewatch.app.lists.headings import Field, field_of
from platewatch.pipeline.alphabet import MAX_CHARACTERS, normalise

_SEPARATORS = "\t;,|"
_TITLE_ROWS = 30
_SEPARATOR_HINT = re.compile(r'\A"?sep=."?[ \t]*(?=[\r\n])', re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    """As the spreadsheet shows it."""
    cells: list[str]


@dataclass(frozen=True, slots=True)
class Table:
    headings: list[str]
    columns: dict[Field, int]
    rows: list[Row]

    def cell(self, row: Row, field: Field) -> str:
        column = self.columns.get(field, len(row.cells))
        return row.cells[column] if column < len(row.cells) else ""

    @property
    def ignored_headings(self) -> list[str]:
        return [h for i, h in enumerate(self.headings) if h and i not in self.columns.values()]


def find_table(text: str) -> Table:
    text = _SEPARATOR_HINT.sub("", text)
    found = [(row, s) for s in _SEPARATORS for row in _heading_rows(text, s)]
    if not found:
        return _table_without_headings(text)
    heading, separator = max(found, key=lambda pair: _likelihood(pair[0]))
    rows = [row for row in _rows(text, separator) if row.cells != heading.cells]
    above = [row for row in rows if row.number < heading.number]
    if len(_fields(heading)) == 1 and sum(_looks_like_plate(row.cells[0]) for row in above) > 1:
        return _table_without_headings(text)  # no heading, but a plate such as TARGA
    return Table(heading.cells, _columns(heading), rows[len(above) :])


def _rows(text: str, separator: str, strict: bool = True) -> Iterator[Row]:
    """The rows that hold something, without the spaces around cells or empty last cells."""
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    number = 0
    try:
        for number, raw in enumerate(reader, start=1):
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(number, cells)
    except csv.Error as error:
        raise ListError(f"row {number + 1}: a quotation mark is misplaced ({error})") from error


def _heading_rows(text: str, separator: str) -> list[Row]:
    top = islice(_rows(text[:50_000], separator, strict=False), _TITLE_ROWS)
    return [row for row in top if "plate" in _fields(row) and _is_split(row)]


def _likelihood(row: Row) -> tuple[int, bool, int]:
    """A title such as "Plates" looks like a heading row too, but names no other column."""
    return len(_fields(row)), not normalise(row.cells[0]).endswith("PLATES"), -row.number


def _is_split(row: Row) -> bool:
    """Under a wrong separator, `plate;number` would pass for the heading "plate number"."""
    return not any(s in c for c in row.cells if field_of(c) == "plate" for s in _SEPARATORS)


def _fields(row: Row) -> set[Field]:
    return set(filter(None, map(field_of, row.cells)))


def _columns(heading: Row) -> dict[Field, int]:
    columns: dict[Field, int] = {}
    for column, cell in enumerate(heading.cells):
        field = field_of(cell)
        if field and columns.setdefault(field, column) != column and field != "label":
            both = f"{quoted(heading.cells[columns[field]])} and {quoted(cell)}"
            raise ListError(f"row {heading.number}: {both} mean the same: rename or remove one")
    return columns


def _table_without_headings(text: str) -> Table:
    """Plates alone, or each with a label, if the file can be read in no other way."""
    first_line = text.lstrip().partition("\n")[0]
    rows = list(_rows(text, next((s for s in _SEPARATORS if s in first_line), ",")))
    plain = all(len(row.cells) <= 2 for row in rows)
    labels = [row.cells[1] for row in rows if len(row.cells) > 1]
    either_column = labels and all(map(_looks_like_plate, labels))
    if rows and (not plain or either_column or not _looks_like_plate(rows[0].cells[0])):
        raise ListError(
            f"no column is headed 'plate' (row {rows[0].number} starts {quoted(rows[0].cells[0])})"
            ": name the columns plate, label, valid_from, valid_until and cameras"
        )
    return Table(["plate", "label"], {"plate": 0, "label": 1}, rows)


def _looks_like_plate(cell: str) -> bool:
    plate = normalise(cell)
    is_prose = re.search("[a-z]{5}", cell)
    return len(plate) <= MAX_CHARACTERS and any(map(str.isdigit, plate)) and not is_prose
