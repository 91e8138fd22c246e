"""The country files, and the formats that some regions select from them and the user's own."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from platewatch.pipeline.formats.pattern import FormatError

Formats = Mapping[str, Sequence[str]]
"""Patterns by region code, the commonest first."""

COUNTRIES = Path(__file__).with_name("countries")

# The rest of ISO 3166-1. Their plates are read like any other, with no format to help.
_WITHOUT_A_FILE = """
    af ag ai aq as aw ax bb bd bf bi bj bl bm bq bs bt bv bz cc cd cf cg ck cv cw cx dj dm eh er et
    fk fm fo ga gd gf gg gl gm gn gp gq gs gu gw gy hm ht im io je ki km kn kp ky la lc lr ls ly
    mf mg mh ml mn mp mq mr ms mv mw nc ne nf nr nu pf pm pn ps pw re sb sc sd sh sj sl so sr ss
    st sx sy sz tc td tf tg tk tl to tv um va vc vg vi vu wf ws ye yt
""".split()  # noqa: SIM905
_LOOKS = re.compile(r"^\[\[plates\]\]", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Country:
    """A country, state or province, less the look of its plates, which only training reads."""

    code: str
    name: str
    formats: Formats
    """By kind of vehicle."""
    aliases: Sequence[str] = ()
    groups: Sequence[str] = ()
    checked: str = ""
    """The public source that its formats were compared with, if any."""

    @property
    def patterns(self) -> list[str]:
        return _distinct(self.formats.values())


def read_country(path: Path) -> Country:
    """The file's name is the region's code."""
    try:
        # Most of a file is its looks: parsing those too would double the time to a first read.
        text = path.read_text("utf-8-sig")
        table = tomllib.loads(_LOOKS.split(text, maxsplit=1)[0])
        formats = table.get("formats") or tomllib.loads(text).get("formats")
    except (OSError, ValueError) as error:
        raise FormatError(f"cannot read the country file {path}: {error}") from error
    kinds: dict[str, Any] = formats if isinstance(formats, dict) else {"car": formats}
    if not all(_is_list_of_text(patterns) for patterns in kinds.values()):
        raise FormatError(f'{path} must list its patterns, like formats.car = ["@@ ####"]')
    code = path.stem.lower()
    extras = {key: table[key] for key in ("aliases", "groups", "checked") if key in table}
    return Country(code, table.get("name", code), kinds, **extras)


def files_in(paths: Iterable[Path]) -> list[Path]:
    """The user's own country files: those named, and those in any folder named."""
    files = []
    for path in paths:
        if not (found := sorted(path.rglob("*.toml")) if path.is_dir() else [path]):
            raise FormatError(f"the folder {path} has no country file: their names end in .toml")
        files += found
    return files


@cache
def country_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(COUNTRIES.glob("*/*.toml"), key=lambda p: p.stem)}


@cache
def country(code: str) -> Country:
    return read_country(country_files()[code])


def shipped_formats() -> Formats:
    """Of every country. Those with states or provinces give only their commonest formats."""
    return {code: country(code).patterns for code in country_files() if "-" not in code}


def select_formats(regions: Sequence[str] = (), own: Formats | None = None) -> Formats:
    """The formats of some regions or groups, or of all when none is named."""
    own = {code.lower(): patterns for code, patterns in (own or {}).items()}
    if not regions:
        return {**shipped_formats(), **own}
    codes = [code for region in regions for code in _codes_of(region.strip().lower(), own)]
    return {code: own[code] if code in own else _patterns_seen_in(code) for code in codes}


def _codes_of(region: str, own: Formats) -> list[str]:
    if region in country_files() or (region in own and region != "eu"):
        return [region]
    countries = [country(code) for code in country_files()]
    named = [c.code for c in countries if region in (c.name.lower(), *c.aliases)]
    members = [c.code for c in countries if region in c.groups]
    # A country and a state may share a name.
    if codes := sorted(named, key=len)[:1] + members + [region] * (region in own):
        return codes
    if region in _WITHOUT_A_FILE:
        return [region]
    nation, _, state = region.partition("-")
    if state and nation in country_files() and not _states_of(nation):
        return [nation]
    names = {name: c.code for c in countries for name in (c.code, c.name.lower(), *c.aliases)}
    near = difflib.get_close_matches(region, [*names, *own], cutoff=0.7)
    hints = list(dict.fromkeys(names.get(name, name) for name in near)) or ["de", "ru", "us-ny"]
    raise FormatError(
        f"unknown region {region!r}: use a code from docs/countries.md, such as "
        f"{', '.join(hints)}, or none, since any plate is read without one"
    )


def _patterns_seen_in(code: str) -> list[str]:
    """A country sees all of its states' plates, and a state the commonest of its country's."""
    nation, _, state = code.partition("-")
    codes = [code, *([nation] if state else _states_of(nation))]
    return _distinct(country(each).patterns for each in codes if each in country_files())


def _states_of(nation: str) -> list[str]:
    return [code for code in country_files() if code.startswith(f"{nation}-")]


def _distinct(lists: Iterable[Sequence[str]]) -> list[str]:
    return list(dict.fromkeys(pattern for patterns in lists for pattern in patterns))


def _is_list_of_text(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, str) for v in value)
