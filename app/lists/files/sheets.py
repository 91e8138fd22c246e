"""Gives the rows of a CSV file or an Excel workbook as text."""

import csv
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, time
from itertools import islice
from typing import Any, NamedTuple
from zipfile import ZipFile

import webencodings

from platewatch.app.lists.errors import ListError, quoted

MAX_ROWS = 500_000
MAX_COLUMNS = 200
MAX_UNPACKED_BYTES = 200 * 2**20
TOP_ROWS = 30
"""The heading row is among the first so many."""

_SEPARATORS = "\t;,|"
_SEPARATOR_HINT = re.compile(r'\A"?sep=."?[ \t]*(?=[\r\n])', re.IGNORECASE)
_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_NOT_XLSX = "this workbook can't be read: save it as .xlsx with no password, or as CSV UTF-8"
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')


class Row(NamedTuple):
    number: int
    """As the spreadsheet shows it."""
    cells: list[str]
    """Without the spaces around them, or empty last ones."""

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True, slots=True)
class Sheet:
    rows: list[Row]
    """Those that hold something."""
    names: list[str] = field(default_factory=list)
    """Of all the sheets that hold something, if it is a workbook's."""
    is_garbled: bool = False
    """Some bytes are no text in its encoding."""


def read_sheet(
    data: bytes, encoding: str, name: str | None, sense: Callable[[list[Row]], int]
) -> Sheet:
    """CSV is split by the separator with which its first rows make most `sense`."""
    if data.startswith(_OLD_WORKBOOK):
        raise ListError(_NOT_XLSX)
    return _workbook(data, name) if data.startswith(_ZIP) else _csv(data, encoding, sense)


def _csv(data: bytes, encoding: str, sense: Callable[[list[Row]], int]) -> Sheet:
    try:
        text: str = webencodings.decode(data, encoding, errors="replace")[0]
    except LookupError:
        raise ListError(f"there is no encoding named {quoted(encoding)}") from None
    text = _SEPARATOR_HINT.sub("", text)

    def merit(separator: str) -> tuple[int, int]:
        top = list(islice(_split(text[:50_000], separator, strict=False), TOP_ROWS))
        return sense(top), sum(len(row.cells) > 1 for row in top)

    is_garbled = "\ufffd" in text or "\0" in text
    rows = _split(text, max(_SEPARATORS, key=merit), strict=not is_garbled)
    return Sheet(_within_limits(rows), is_garbled=is_garbled)


def _split(text: str, separator: str, strict: bool) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    number = 0
    try:
        for number, cells in enumerate(reader, start=1):
            if (row := _row(number, cells)).cells:
                yield row
    except csv.Error as error:
        raise ListError(f"row {number + 1}: a quotation mark is misplaced ({error})") from error


def _row(number: int, texts: Iterable[str]) -> Row:
    cells = [text.strip() for text in texts]
    while cells and not cells[-1]:
        cells.pop()
    if len(cells) > MAX_COLUMNS:
        raise ListError(f"row {number} has more than {MAX_COLUMNS} columns")
    return Row(number, cells)


def _within_limits(rows: Iterable[Row]) -> list[Row]:
    kept = list(islice(rows, MAX_ROWS + 2))
    if len(kept) > MAX_ROWS + 1:
        raise ListError(f"the file has more than {MAX_ROWS:,} rows")
    return kept


def _workbook(data: bytes, name: str | None) -> Sheet:
    from openpyxl import load_workbook  # it takes a tenth of a second

    try:
        archive = ZipFile(io.BytesIO(data))
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise ListError("the workbook is too large: save the list alone, as CSV UTF-8")
        with (
            warnings.catch_warnings(action="ignore"),  # of styles that it does not know
            closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book,
        ):
            visible = (each for each in book.worksheets if each.sheet_state == "visible")
            sheets: dict[str, Any] = {s.title: s for s in visible if any(_sheet_rows(s))}
            if name and name not in sheets:
                raise ListError(f"no sheet named {quoted(name)} holds anything")
            if not sheets:
                return Sheet([])
            sheet = sheets[name or next(iter(sheets))]
            rows = _within_limits(_sheet_rows(sheet))
            _fill_merged_cells(rows, archive.read(sheet._worksheet_path))
    except ListError:
        raise
    except Exception as error:  # a damaged file may fail in any of the library's parts
        raise ListError(_NOT_XLSX) from error
    return Sheet(rows, list(sheets))


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state a wrong size
    rows = (_row(number, map(_shown, cells)) for number, cells in enumerate(sheet.rows, start=1))
    return (row for row in rows if row.cells)


def _shown(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case datetime():
            return (value if value.time() != time() else value.date()).isoformat()
        case time():
            return value.isoformat("minutes")
        case int() | float() if value == int(value) and not isinstance(value, bool):
            is_padded = not cell.number_format.strip("0")
            return str(int(value)).zfill(len(cell.number_format) if is_padded else 0)
    return str(value)


def _fill_merged_cells(rows: list[Row], sheet_xml: bytes) -> None:
    """An end date that spans a household's rows is each row's. openpyxl's fast mode omits them."""
    from openpyxl.utils import column_index_from_string

    by_number = {row.number: row for row in rows}
    for letters, first, last in _MERGED.findall(sheet_xml):
        column, top = column_index_from_string(letters.decode()) - 1, by_number.get(int(first))
        if top and (text := top.cell(column)):
            numbers = range(top.number + 1, min(int(last), rows[-1].number) + 1)
            for row in filter(None, map(by_number.get, numbers)):
                row.cells.extend([""] * (column + 1 - len(row.cells)))
                row.cells[column] = text
