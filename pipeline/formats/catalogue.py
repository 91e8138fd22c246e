"""The shipped plate formats, with the user's own, by region code."""

import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

from platewatch.pipeline.formats.pattern import FormatError

Formats = Mapping[str, Sequence[str]]
"""Patterns by region code, the commonest first."""


def shipped_formats() -> Formats:
    return _shipped_table()["formats"]


def select_formats(regions: Sequence[str] = (), own: Formats | None = None) -> Formats:
    """The formats of some regions or groups, or of all when none is named."""
    known = {**shipped_formats(), **{code.lower(): p for code, p in (own or {}).items()}}
    groups = _shipped_table()["groups"]
    codes = [code for region in regions for code in groups.get(region.lower(), [region.lower()])]
    if unknown := [code for code in codes if code not in known]:
        raise FormatError(f"unknown region {unknown[0]!r}: choose from {', '.join(sorted(known))}")
    return {code: known[code] for code in codes or known}


@cache
def _shipped_table() -> dict[str, Formats]:
    return tomllib.loads(
        files("platewatch.pipeline.formats").joinpath("formats.toml").read_text("utf-8")
    )
