"""How much likelier the formats in use make the texts that fit them.

A set of shapes is an integer with a bit for each. Narrowing it by one character is one AND, so a
text is matched against a thousand formats as quickly as against one.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from platewatch.pipeline.alphabet import DIGITS, LETTERS, SYMBOLS
from platewatch.pipeline.formats.catalogue import Formats, select_formats
from platewatch.pipeline.formats.pattern import GAP, Shape, expand, without_gaps

ODDS_OF_FITTING = 20
"""How many plates follow the formats in use for each one that does not."""
MAX_PULL_WITH_REGION = 60
MAX_PULL_WITHOUT_REGION = 8
"""These bound the formats' pull, so that they never overrule a clear character."""
LOWEST_RANK = 6
"""A region's patterns after this many are taken to be equally rare."""

Shapes = int


@dataclass(frozen=True, slots=True)
class Fit:
    """What the formats say of a text that fits some of them."""

    pull: float
    region: str | None
    gaps: tuple[bool, ...]
    """After each character but the last. Empty if those formats differ in their gaps."""


@dataclass(frozen=True, slots=True)
class _Entry:
    shape: Shape
    region: str
    share: float
    rank: int


class ShapeIndex:
    """The shapes of one length."""

    def __init__(self, length: int, entries: Sequence[_Entry], max_pull: float) -> None:
        self._entries, self._max_pull = entries, max_pull
        self.every_shape: Shapes = (1 << len(entries)) - 1
        self.with_gap_after: list[Shapes] = [0] * length
        self._by_class: list[dict[str, Shapes]] = [defaultdict(int) for _ in range(length)]
        for number, entry in enumerate(entries):
            place, bit = -1, 1 << number
            for allowed in entry.shape:
                if allowed == GAP:
                    self.with_gap_after[place] |= bit
                else:
                    place += 1
                    self._by_class[place][allowed] |= bit
        self.allowing = lru_cache(maxsize=None)(self._allowing)
        self.fit = lru_cache(maxsize=4096)(self._fit)

    def _allowing(self, place: int, symbol: str) -> Shapes:
        """A letter that a model was taught may stand wherever any letter may."""
        is_taught = symbol not in SYMBOLS
        classes = self._by_class[place].items()
        return sum(s for chars, s in classes if symbol in chars or (is_taught and LETTERS in chars))

    def _fit(self, shapes: Shapes) -> Fit:
        odds: dict[str, float] = defaultdict(float)
        best_rank, rest = LOWEST_RANK, shapes
        while rest:
            number = rest.bit_length() - 1
            entry, rest = self._entries[number], rest ^ (1 << number)
            odds[entry.region] += ODDS_OF_FITTING * entry.share * _selectivity(entry.shape)
            best_rank = min(best_rank, entry.rank)
        total = sum(odds.values())
        gapped = [shapes & with_gap for with_gap in self.with_gap_after[:-1]]
        agree = all(some in (0, shapes) for some in gapped)
        return Fit(
            pull=1 + min(total, self._max_pull / math.sqrt(best_rank)),
            region=next((code for code, own in odds.items() if own > (total + 1) / 2), None),
            gaps=tuple(map(bool, gapped)) if agree else (),
        )


class Prior:
    """The formats of some regions, or of all, indexed by length as each length is met."""

    def __init__(self, regions: Sequence[str] = (), own: Formats | None = None) -> None:
        self.max_pull = MAX_PULL_WITH_REGION if regions else MAX_PULL_WITHOUT_REGION
        self._entries: dict[int, list[_Entry]] = defaultdict(list)
        formats = select_formats(regions, own)
        for region, patterns in formats.items():
            for place, pattern in enumerate(patterns, start=1):
                shapes, rank = _shapes_of(pattern), min(place, LOWEST_RANK)
                share = 1 / (len(formats) * len(shapes) * rank)
                for length, shape in shapes:
                    self._entries[length].append(_Entry(shape, region, share, rank))
        self.of_length = lru_cache(maxsize=None)(self._index)

    def _index(self, length: int) -> ShapeIndex:
        return ShapeIndex(length, self._entries.get(length, ()), self.max_pull)


@lru_cache(maxsize=4096)
def _shapes_of(pattern: str) -> tuple[tuple[int, Shape], ...]:
    return tuple((len(shape) - shape.count(GAP), shape) for shape in expand(pattern))


def _selectivity(shape: Shape) -> float:
    """How many random texts there are for each one of this shape."""
    anything = len(DIGITS + LETTERS)
    return math.prod(anything / len(characters) for characters in without_gaps(shape))
