"""Works out what a file would do to a list, and what must be asked before it may."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from platewatch.app.lists.changes import Changes, compare, keeping
from platewatch.app.lists.dates import DateOrder, DateReader, evident_order, says_no_limit
from platewatch.app.lists.entries import Entry, ListedEntry, gaps_differ
from platewatch.app.lists.errors import DateOrderError, ListError, quoted
from platewatch.app.lists.fields import MAX_USES, entry_of
from platewatch.app.lists.files.cells import is_total, plates_in, says_no_plate
from platewatch.app.lists.files.columns import Column, Table, find_table, known_headings
from platewatch.app.lists.files.headings import NAME_PART, UNIT, Role, plain
from platewatch.app.lists.files.sheets import Row, Sheet, read_sheet
from platewatch.app.lists.hours import WeeklyHours, named_zone
from platewatch.app.spreadsheet import restore

MAX_BAD_ROWS = 1000
"""Reading stops at so many."""

_LIMITS = {
    "valid_from": {Role.VALID_FROM},
    "valid_until": {Role.VALID_UNTIL},
    "cameras": {Role.CAMERAS},
    "hours": {Role.HOURS, Role.DAYS},
    "uses": {Role.USES},
}
_ALWAYS = re.compile("any( ?time)?|all|always|24/7", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Choices:
    """What the person has said of a file."""

    encoding: str = "utf-8"
    sheet: str | None = None
    heading_row: int | None = None
    columns: Sequence[Role | None] = ()
    date_order: DateOrder | None = None
    time_zone: str | None = None
    replace: bool = False
    missing_limits: Literal["keep", "drop"] | None = None
    skip_bad_rows: bool = False


@dataclass(frozen=True, slots=True)
class Doubt:
    option: str | None
    """The choice that settles it."""
    detail: str


@dataclass(frozen=True, slots=True)
class RowNote:
    row: int
    detail: str


@dataclass(slots=True)
class Plan:
    """An import that has not happened. It may, if there are no doubts."""

    sheets: list[str]
    table: Table
    changes: Changes = field(default_factory=Changes)
    doubts: list[Doubt] = field(default_factory=list)
    bad_rows: list[RowNote] = field(default_factory=list)
    skipped: list[RowNote] = field(default_factory=list)
    """Rows that say that there is no plate."""
    unknown_cameras: list[str] = field(default_factory=list)


def plan_import(
    data: bytes, choices: Choices, listed: Sequence[ListedEntry], cameras: Mapping[str, str]
) -> Plan:
    """`cameras` gives each camera's present name by its names in lower case."""
    sheet = read_sheet(data, choices.encoding, choices.sheet, known_headings)
    table = find_table(sheet.rows, choices.heading_row, choices.columns, cameras)
    plan = Plan(sheet.names, table, doubts=list(_doubts_of_layout(sheet, table, choices)))
    if plan.doubts:
        return plan
    entries = _read_rows(plan, _RowReader(table, choices, cameras), choices)
    named = {camera for entry in entries for camera in entry.cameras}
    plan.unknown_cameras = sorted(name for name in named if name.casefold() not in cameras)
    entries = _with_missing_fields(plan, entries, listed, choices)
    plan.changes = compare(listed, entries, choices.replace)
    return plan


def _doubts_of_layout(sheet: Sheet, table: Table, choices: Choices) -> Iterator[Doubt]:
    if sheet.is_garbled:
        advice = "save it as CSV UTF-8, or set its encoding to the one that it was saved in"
        yield Doubt("encoding", f"the file is not {quoted(choices.encoding)} text: {advice}")
    elif len(sheet.names) > 1 and not choices.sheet:
        names = ", ".join(map(quoted, sheet.names))
        yield Doubt("sheet", f"the workbook has several sheets: choose one of {names}")
    elif not table.rows:
        yield Doubt(None, "the file holds no plates")
    else:
        yield from (Doubt("columns", doubt) for doubt in table.doubts)


def _read_rows(plan: Plan, reader: "_RowReader", choices: Choices) -> list[Entry]:
    """A repeated row counts once."""
    entries: list[Entry] = []
    spacings: defaultdict[Entry, list[str]] = defaultdict(list)
    for row in plan.table.rows:
        try:
            plates, words = reader.plates(row)
            plan.skipped += (RowNote(row.number, f"{quoted(w)} is not a plate") for w in words)
            for entry in reader.entries(row, plates) if plates else ():
                seen = spacings[replace(entry, spaced="") if entry.spaced else entry]
                if all(gaps_differ(entry.spaced, other) for other in seen):
                    seen.append(entry.spaced)
                    entries.append(entry)
        except DateOrderError as error:
            plan.doubts.append(Doubt("date_order", f"row {row.number}: {error}"))
            return []
        except ListError as error:
            plan.bad_rows.append(RowNote(row.number, str(error)))
            if len(plan.bad_rows) == MAX_BAD_ROWS:
                plan.doubts.append(Doubt("columns", f"{MAX_BAD_ROWS:,} rows or more are bad"))
                return []
    if plan.bad_rows and not choices.skip_bad_rows:
        named = [f"row {bad.row}: {bad.detail}" for bad in plan.bad_rows[:50]]
        more = [f"and {rest} more"] if (rest := len(plan.bad_rows) - len(named)) else []
        plan.doubts.append(Doubt("skip_bad_rows", "; ".join(named + more)))
    elif not entries:
        plan.doubts.append(Doubt(None, "the file holds no plates"))
    return entries


def _with_missing_fields(
    plan: Plan, entries: list[Entry], listed: Sequence[ListedEntry], choices: Choices
) -> list[Entry]:
    """What the file has no column for stays as it is listed. For a limit, that is asked."""
    roles = {column.role for column in plan.table.columns}
    limits = [name for name, columns in _LIMITS.items() if roles.isdisjoint(columns)]
    limited = [
        each for each in listed if any(getattr(each.entry, n) not in (None, ()) for n in limits)
    ]
    if limited and not choices.missing_limits:
        keys = {entry.key for entry in entries}
        if plates := sorted({each.entry.plate for each in limited if each.entry.key in keys}):
            which = plates[0] + (f" and {len(plates) - 1} more" if plates[1:] else "")
            detail = f"the file has no column for the limits of {which}: keep or drop them"
            plan.doubts.append(Doubt("missing_limits", detail))
    kept = [] if choices.missing_limits == "drop" or not limited else limits
    return keeping(kept + ["label"] * (Role.LABEL not in roles), listed, entries)


class _RowReader:
    """Makes entries of a table's rows."""

    def __init__(self, table: Table, choices: Choices, cameras: Mapping[str, str]) -> None:
        self._width = len(table.columns)
        self._places = {column.role: column.place for column in table.columns}
        self._plates = [column.place for column in table.columns if column.role == Role.PLATE]
        self._labels = [column for column in table.columns if column.role == Role.LABEL]
        self._cameras = cameras
        self._time_zone = choices.time_zone
        dates = (Role.VALID_FROM, Role.VALID_UNTIL)
        written = {self._cell(row, role) for row in table.rows for role in dates}
        zone = named_zone(choices.time_zone) if choices.time_zone else None
        self._dates = DateReader(zone, choices.date_order or evident_order(written))

    def plates(self, row: Row) -> tuple[list[str], list[str]]:
        """Those that the row holds, and the words that stand in the place of one."""
        cells = [cell for place in self._plates if (cell := row.cell(place))]
        if not cells:
            if totals := list(filter(is_total, row.cells)):
                return [], totals
            raise ListError("the plate is missing")
        # An export's second spelling has the gaps, unless the plate has been edited since.
        spaced = self._cell(row, Role.DISPLAY_TEXT)
        if spaced and [spaced.replace(" ", "")] == cells:
            return [spaced], []
        words = list(filter(says_no_plate, cells))
        return [plate for cell in cells if cell not in words for plate in plates_in(cell)], words

    def entries(self, row: Row, plates: list[str]) -> list[Entry]:
        if len(row.cells) > self._width:
            raise ListError(f"{quoted(row.cells[-1])} stands in a column that has no heading")
        zone = self._cell(row, Role.TIME_ZONE)
        dates = replace(self._dates, zone=named_zone(zone)) if zone else self._dates
        rest = (
            _label(row, self._labels),
            dates.start(self._cell(row, Role.VALID_FROM)),
            dates.end(self._cell(row, Role.VALID_UNTIL)),
            self._camera_names(restore(self._cell(row, Role.CAMERAS))),
            self._hours(row, zone or self._time_zone),
            _count(self._cell(row, Role.USES)),
            _count(self._cell(row, Role.USED)) or 0,
        )
        return [entry_of(plate, *rest) for plate in plates]

    def _cell(self, row: Row, role: Role) -> str:
        return row.cell(self._places[role]) if role in self._places else ""

    def _hours(self, row: Row, time_zone: str | None) -> WeeklyHours | None:
        if Role.DAYS not in self._places and Role.HOURS not in self._places:
            return None
        days, hours = (
            "" if says_no_limit(cell) or _ALWAYS.fullmatch(cell) else cell
            for cell in (self._cell(row, Role.DAYS), self._cell(row, Role.HOURS))
        )
        spans = (f"{days.replace(';', ',')} {times}" for times in re.split("[;\n]", hours))
        return WeeklyHours.parse(spans, time_zone)

    def _camera_names(self, cell: str) -> list[str]:
        if not cell:
            return []
        parts = [part.strip() for part in re.split(r"[;\n]", cell)]
        split = ([part] if part.casefold() in self._cameras else part.split(",") for part in parts)
        return [self._cameras.get(name.strip().casefold(), name) for each in split for name in each]


def _label(row: Row, columns: list[Column]) -> str:
    """`Ann`, `Lee` and `4` under First name, Surname and Flat give `Ann Lee, Flat 4`."""
    if len(columns) == 1:
        return restore(row.cell(columns[0].place))
    label, was_name = "", False
    for column in columns:
        if cell := restore(row.cell(column.place)):
            is_name = bool(NAME_PART.fullmatch(plain(column.heading)))
            if UNIT.fullmatch(plain(column.heading)) and not re.search(r"[^\W\d]{2}", cell):
                cell = f"{column.heading.split()[0]} {cell}"
            label += (" " if was_name and is_name else ", " if label else "") + cell
            was_name = is_name
    return label


def _count(cell: str) -> int | None:
    if says_no_limit(cell):
        return None
    if not (whole := re.fullmatch(r"(\d{1,7})([.,]0{1,2})?", cell)) or int(whole[1]) > MAX_USES:
        raise ListError(f"{quoted(cell)} is not a number of uses")
    return int(whole[1])
