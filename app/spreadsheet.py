"""Writes CSV that a spreadsheet opens as plain data."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

_FORMULA_SIGNS = tuple("=+-@＝＋－＠")
_ROWS_A_CHUNK = 500


def csv_chunks(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """A CSV file in pieces, marked as UTF-8 for Excel, in which no cell runs as a formula."""
    yield "\N{BYTE ORDER MARK}" + _lines([headings])
    rows = iter(rows)
    while chunk := list(islice(rows, _ROWS_A_CHUNK)):
        yield _lines(chunk)


def disarm(cell: str) -> str:
    return f"'{cell}" if _looks_like_formula(cell) else cell


def restore(cell: str) -> str:
    """Undo `disarm`, for a file that comes back."""
    return cell.removeprefix("'") if _looks_like_formula(cell) else cell


def _looks_like_formula(cell: str) -> bool:
    return cell.lstrip("'").lstrip().startswith(_FORMULA_SIGNS)


def _lines(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(
        [disarm(c) if isinstance(c, str) else c for c in row] for row in rows
    )
    return text.getvalue()
