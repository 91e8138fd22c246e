"""How plates look, as the country files say. Lengths are millimetres: see docs/countries.md."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

from platewatch.pipeline.formats.catalogue import COUNTRIES, read_country
from platewatch.pipeline.formats.pattern import FormatError
from platewatch.pipeline.geometry import Box

Range = Sequence[float]
"""The least and the most, of which each plate takes a random value."""
Table = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Field:
    """A place for some of a number's groups. Widths are shares of a row's height."""

    at: Box
    groups: str = ":"
    """A slice of the groups, as Python writes one."""
    rows: int = 1
    read: bool = True
    """False for a repeat of the number in another script."""
    align: str = "centre"
    character_width: Range = (0.52, 0.68)
    spacing: Range = (0.08, 0.19)
    gap: Range = (0.15, 0.5)
    letter_height: Range = (1, 1)
    letter_width: Range = (1, 1)
    """Of letters that are not Latin, as a share of a digit's."""
    monospaced: float = 0.6
    marks: Sequence[str | Sequence[str]] = ()
    """What stands in each gap, or a choice of it. The last goes for any further gaps."""
    small: Sequence[int] = ()
    """Groups in smaller characters."""
    stacked: bool = False
    """Whether the shortest group, letters before digits, is a column."""
    badge: float = 0
    """The chance that a picture or a column of print takes one end."""
    pad: str = ""
    """What a short number leaves showing on its left."""
    shown_as: Sequence[str] = ("", "")
    """Characters, and the glyphs that stand for them."""

    @property
    def slice(self) -> slice:
        return slice(*(int(end) if end else None for end in self.groups.split(":")))


@dataclass(frozen=True, slots=True)
class Print:
    """Something on a plate that is not its number. One text and one colour are chosen."""

    draw: str
    at: Box | None = None
    text: Sequence[str] = ("",)
    colours: Sequence[str] = ()
    chance: float = 1


@dataclass(frozen=True, slots=True)
class Design:
    """One kind of plate."""

    size: Sequence[float]
    number: Sequence[Field]
    colours: Sequence[str] = ("black on white",)
    fonts: Sequence[str] = ("din",)
    print: Sequence[Print] = ()
    script: str = "latin"
    rim: float = 0.7
    handmade: float = 0.03
    """The chance of leaning, uneven lettering in whatever font the shop had."""
    share: float = 1
    patterns: Sequence[str] = ()
    name: str = ""
    sign: str = ""

    @property
    def row_of_fields(self) -> list[int]:
        """For each field that is read, the row in which it starts."""
        read = [field for field in self.number if field.read]
        first = read[0].at
        return [int(field.at.y > first.bottom - first.height / 4) for field in read]

    @property
    def rows(self) -> int:
        return max(max(self.row_of_fields) + 1, *(field.rows for field in self.number))

    @property
    def takes_any_number(self) -> bool:
        return len(self.number) == 1 and self.script == "latin"


_FIELD_KEYS = {field.name for field in fields(Field)}


@cache
def designs_of(path: Path) -> tuple[Design, ...]:
    """The plates of a country file. One that describes none gets plain ones."""
    country, table = read_country(path), tomllib.loads(path.read_text("utf-8-sig"))
    plates = table.get("plates", [{"like": "plain"}])
    claimed = {kind for plate in plates for kind in plate.get("carries", ())}
    usual = [kind for n, kind in enumerate(country.formats) if not n or kind not in claimed]
    identity = {"name": country.name, "sign": table.get("sign", "")}
    designs, above = [], dict[str, Any]()
    try:
        for plate in plates:
            above = _inherited(plate, above)
            patterns = [p for kind in plate.get("carries", usual) for p in country.formats[kind]]
            own = {"patterns": patterns, "share": plate.get("share", 1)}
            designs.append(_design(above | identity | own))
    except (KeyError, TypeError) as error:
        raise FormatError(f"{path} describes a plate wrongly: {error}") from error
    return tuple(designs)


def shared_design(name: str, sign: str = "") -> Design:
    return _design(_inherited({"like": name, "sign": sign}, {}))


@cache
def _shared_tables() -> Table:
    return tomllib.loads((COUNTRIES / "designs.toml").read_text("utf-8"))


def _inherited(plate: Table, above: Table) -> dict[str, Any]:
    """Its own print is added to that of the plate that it is like. All else replaces."""
    like = plate.get("like")
    base = above if like == "above" else _inherited(_shared_tables()[like], {}) if like else {}
    return {**base, **plate, "print": [*base.get("print", ()), *plate.get("print", ())]}


def _design(table: Table) -> Design:
    for_all_fields = {key: value for key, value in table.items() if key in _FIELD_KEYS}
    own = {k: v for k, v in table.items() if k not in {*_FIELD_KEYS, "like", "carries"}}
    own["number"] = [
        Field(**_with_box(field | for_all_fields | _own_style(field))) for field in table["number"]
    ]
    own["print"] = [Print(**_with_box(item)) for item in table["print"]]
    for key in own.keys() & {"colours", "fonts"}:
        own[key] = _repeated(own[key])
    return Design(**own)


def _own_style(field: Table) -> dict[str, Any]:
    """A field's settings outrank its plate's, but a country may set marks on a shared look."""
    return {key: value for key, value in field.items() if key != "marks"}


def _with_box(table: Table) -> dict[str, Any]:
    return {**table, "at": Box(*table["at"])} if "at" in table else dict(table)


def _repeated(choices: Iterable[str] | Mapping[str, int]) -> list[str]:
    counts = choices if isinstance(choices, Mapping) else {}
    return [choice for choice in choices for _ in range(counts.get(choice, 1))]
