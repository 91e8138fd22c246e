"""Finds a sheet's heading row and what each column holds, and asks where that is not plain."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from platewatch.app.lists.errors import ListError, quoted
from platewatch.app.lists.files import headings
from platewatch.app.lists.files.cells import looks_like_limit, looks_like_plate
from platewatch.app.lists.files.headings import Role, plain, role_of
from platewatch.app.lists.files.sheets import TOP_ROWS, Row

SAMPLE_CELLS = 200

_MAY_REPEAT = (Role.PLATE, Role.LABEL, Role.IGNORE)


@dataclass(frozen=True, slots=True)
class Column:
    place: int
    heading: str
    role: Role | None
    """None if the person must say."""
    doubt: str = ""

    @property
    def name(self) -> str:
        return quoted(self.heading) if self.heading else f"number {self.place + 1}"


@dataclass(frozen=True, slots=True)
class Table:
    heading_row: int
    """0 if there is none."""
    columns: list[Column]
    rows: list[Row]

    @property
    def doubts(self) -> list[str]:
        doubts = list(dict.fromkeys(column.doubt for column in self.columns if column.doubt))
        if not doubts and all(column.role != Role.PLATE for column in self.columns):
            return ["no column is headed 'plate': say which holds the plates"]
        return doubts


def known_headings(top: list[Row]) -> int:
    return max((len(_roles(row)) for row in top), default=0)


def find_table(
    rows: list[Row],
    heading_row: int | None = None,
    roles: Sequence[Role | None] = (),
    cameras: Collection[str] = (),
) -> Table:
    """`heading_row` and `roles` are what the person has said. `cameras` are in lower case."""
    number = _heading_row(rows[:TOP_ROWS]) if heading_row is None else heading_row
    titles = next((row.cells for row in rows if row.number == number), [])
    body = [row for row in rows if row.number > number and row.cells != titles]
    width = len(titles) or max((len(row.cells) for row in body), default=0)
    if len(roles) > max((len(row.cells) for row in rows), default=0):
        raise ListError(f"{len(roles)} columns are named, but the file has {width}")
    titles = titles + [""] * (max(width, len(roles)) - len(titles))
    said = dict(enumerate(roles))
    guessed = _by_headings(titles, body, said) if number else _by_places(body, width, said)
    columns = [
        Column(place, title, said[place]) if said.get(place) else column
        for place, (title, column) in enumerate(zip_longest(titles, guessed))
    ]
    checked = [
        column if said.get(column.place) else _checked(column, body, cameras) for column in columns
    ]
    return Table(number, list(_each_role_once(checked)), body)


def _roles(row: Row) -> set[Role]:
    return set(filter(None, map(role_of, row.cells)))


def _heading_row(top: list[Row]) -> int:
    """It stands above the plates, and so a plate such as TARGA is not taken for it."""
    named = [row for row in top if Role.PLATE in _roles(row)]
    if best := max(named, key=_likelihood, default=None):
        above = sum(looks_like_plate(row.cells[0]) for row in top if row.number < best.number)
        if len(_roles(best)) > 1 or above <= 1:
            return best.number
    width = max((len(row.cells) for row in top), default=0)
    first = next((row for row in top if len(row.cells) >= min(2, width)), None)
    is_data = not first or any(map(looks_like_plate, top[0].cells + first.cells))
    return first.number if first and not is_data else 0


def _likelihood(row: Row) -> tuple[int, bool, int]:
    """A title such as "Plates" looks like a heading row too, but names no other column."""
    return len(_roles(row)), not plain(row.cells[0]).endswith("PLATES"), -row.number


def _by_places(body: list[Row], width: int, said: dict[int, Role | None]) -> list[Column]:
    """With no headings: plates alone, or each with a label, if it can be read in no other way."""
    first, second = _sample(body, 0), _sample(body, 1)
    is_label = not all(map(looks_like_plate, second)) and any(map(looks_like_plate, first))
    if width == 1 or (width == 2 and is_label):
        return [Column(0, "", Role.PLATE), Column(1, "", Role.LABEL)][:width]
    doubt = "no column is headed 'plate': say what each column holds"
    return [Column(place, "", None, doubt) for place in range(max(width, len(said)))]


def _by_headings(titles: list[str], body: list[Row], said: dict[int, Role | None]) -> list[Column]:
    roles = [said.get(place) or role_of(title) or Role.IGNORE for place, title in enumerate(titles)]
    labels = [place for place, role in enumerate(roles) if role == Role.LABEL]
    notes = [place for place in labels if headings.NOTE.fullmatch(plain(titles[place]))]
    for place in notes if notes != labels else notes[1:]:
        roles[place] = Role.IGNORE
    columns = [Column(place, titles[place], role) for place, role in enumerate(roles)]
    rivals = [column for column in columns if column.role == Role.PLATE]
    sure = [c for c in rivals if said.get(c.place) or headings.PLATE.fullmatch(plain(c.heading))]
    for column in rivals:
        if sure and column not in sure and not _holds_plates(body, column.place):
            columns[column.place] = Column(column.place, column.heading, Role.IGNORE)
    rivals = [column for column in columns if column.role == Role.PLATE]
    if not sure and rivals:
        others = (c for c in columns if c.role == Role.IGNORE and not said.get(c.place))
        rivals += [column for column in others if _holds_plates(body, column.place)]
    if len({plain(column.heading) for column in rivals}) > 1:  # unlike `Plate 1` and `Plate 2`
        names = " or ".join(column.name for column in rivals)
        for column in rivals:
            doubt = f"the plates may be in the column {names}: say what each holds"
            columns[column.place] = Column(column.place, column.heading, None, doubt)
    return columns


def _checked(column: Column, body: list[Row], cameras: Collection[str]) -> Column:
    """A guess stands only if the cells bear it out, and if no limit can be lost by it."""
    doubt = ""
    is_guess = not headings.PLATE.fullmatch(plain(column.heading))
    if column.role == Role.PLATE and is_guess and _counts_rows(_sample(body, column.place)):
        doubt = f"the column {column.name} seems to number the rows: say which holds the plates"
    elif column.role == Role.IGNORE or (column.role == Role.LABEL and not column.heading):
        cells = {row.cell(column.place) for row in body} - {""}
        limit = next((c for c in cells if looks_like_limit(c) or c.casefold() in cameras), None)
        if limit or (cells and headings.MAY_LIMIT.search(plain(column.heading))):
            doubt = (
                f"the column {column.name} holds {quoted(limit or min(cells))}, which may limit an "
                "entry: say what it is, or that it can be ignored"
            )
    return Column(column.place, column.heading, None, doubt) if doubt else column


def _each_role_once(columns: list[Column]) -> Iterator[Column]:
    for column in columns:
        alike = [other.name for other in columns if other.role == column.role]
        if column.role and column.role not in _MAY_REPEAT and len(alike) > 1:
            doubt = f"the columns {' and '.join(alike)} are both {column.role}: ignore one"
            yield Column(column.place, column.heading, column.role, doubt)
        else:
            yield column


def _sample(body: list[Row], place: int) -> list[str]:
    return [cell for row in body[:SAMPLE_CELLS] if (cell := row.cell(place))]


def _holds_plates(body: list[Row], place: int) -> bool:
    cells = _sample(body, place)
    return 2 * sum(map(looks_like_plate, cells)) > len(cells) and not _counts_rows(cells)


def _counts_rows(cells: list[str]) -> bool:
    numbers = [int(match[1]) for cell in cells if (match := re.fullmatch(r"(\d{1,6})\.?", cell))]
    steps = sum(0 < after - before < 3 for before, after in pairwise(numbers))
    return len(numbers) > 1 and numbers[0] < 100 and 2 * steps >= len(cells)
