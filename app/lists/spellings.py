"""Tells a read plate from a listed one that differs only in O and 0, I and 1, or its gaps.

They are two plates if the read is clear and its country issues both, as Germany does `M-AI 234`
and `M-A 1234`. Anything else is one plate, misread or mistyped.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from platewatch.app.lists.entries import Entry, gaps_differ, gaps_of
from platewatch.pipeline.alphabet import fold_twins
from platewatch.pipeline.formats.catalogue import Formats, select_formats
from platewatch.pipeline.formats.pattern import GAP, FormatError, expand
from platewatch.pipeline.plate import Candidate


@dataclass(frozen=True, slots=True)
class _Layout:
    places: tuple[str, ...]
    """The characters allowed in each."""
    gaps: frozenset[int]

    def fits(self, text: str, gaps: frozenset[int], spell: Callable[[str], str]) -> bool:
        pairs = zip(spell(text), map(spell, self.places), strict=True)
        return len(text) == len(self.places) and gaps <= self.gaps and all(c in p for c, p in pairs)


class Spellings:
    """Compares spellings by the shipped formats and the user's own."""

    def __init__(self, own_formats: Formats | None = None) -> None:
        self._layouts = lru_cache(maxsize=None)(lambda region: _layouts(region, own_formats))

    def may_be_same(self, read: Candidate, entry: Entry) -> bool:
        if fold_twins(read.text) != entry.key:
            return False
        have_other_gaps = gaps_differ(read.spaced or "", entry.spaced)
        if not have_other_gaps and entry.plate in (read.text, *read.twins):
            return True
        layouts = self._layouts(read.region) if read.region else []
        as_read = _best_fits(layouts, read.text, read.spaced or "")
        as_typed = _best_fits(layouts, entry.plate, entry.spaced)
        return not as_read.isdisjoint(as_typed) if as_read and as_typed else not have_other_gaps


def _best_fits(layouts: list[_Layout], text: str, spaced: str) -> set[_Layout]:
    """As it is spelled or else with a twin put right, and then the same without its gaps."""
    for gaps in (gaps_of(spaced), frozenset[int]()):
        for spell in (str, fold_twins):
            if fitting := {layout for layout in layouts if layout.fits(text, gaps, spell)}:
                return fitting
    return set()


def _layouts(region: str, own_formats: Formats | None) -> list[_Layout]:
    try:
        formats = select_formats([region], own_formats)
    except FormatError:  # that of an old pass, or of another process's settings
        return []
    shapes = {shape for each in formats.values() for pattern in each for shape in expand(pattern)}
    return [_layout(shape) for shape in shapes]


def _layout(shape: tuple[str, ...]) -> _Layout:
    before = accumulate(allowed != GAP for allowed in shape)
    gaps = frozenset(count for count, allowed in zip(before, shape, strict=True) if allowed == GAP)
    return _Layout(tuple(allowed for allowed in shape if allowed != GAP), gaps)
