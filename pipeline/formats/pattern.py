"""The notation for plate formats, such as `@{2}## [A-Z0-9]{2,3}`. Patterns are in printed order."""

import itertools
import math
import re
from dataclasses import dataclass
from functools import lru_cache

from platewatch.pipeline.alphabet import (
    DIGITS,
    LETTERS,
    MAX_CHARACTERS,
    PROVINCES,
    SYMBOLS,
    TUNISIA,
    as_symbols,
    normalise,
)
from platewatch.pipeline.errors import PlatewatchError

Shape = tuple[str, ...]
"""A pattern of one length: the characters allowed in each place. A space marks a gap."""

GAP = " "
JOIN = "_"
"""Parts two groups that are printed in different ways, with no gap between them."""
SEPARATORS = GAP + "-." + JOIN
MAX_SHAPES = 256

_CLASSES = {"@": LETTERS, "#": DIGITS, "?": DIGITS + LETTERS, "%": PROVINCES}
_TOKEN = re.compile(r"(\[[^\]]+\]|\([^)]+\)|.)(?:\{([0-9]{1,2})(?:,([0-9]{1,2}))?\})?", re.DOTALL)


class FormatError(PlatewatchError, ValueError):
    """A plate format, country file or region code makes no sense."""


@dataclass(frozen=True, slots=True)
class Part:
    """One step of a pattern: a choice of characters or of words, and how often it is made."""

    choices: str | tuple[str, ...]
    counts: range
    runs: tuple[Shape, ...]
    """The shapes that it can take. Words of one length share one."""

    @property
    def is_separator(self) -> bool:
        return self.choices[0] in SEPARATORS


@lru_cache(maxsize=4096)
def parse(pattern: str) -> tuple[Part, ...]:
    try:
        return tuple(itertools.starmap(_part, _TOKEN.findall(as_symbols(pattern))))
    except FormatError as error:
        raise FormatError(f"plate pattern {pattern!r}: {error}") from None


def expand(pattern: str) -> list[Shape]:
    """Every fixed-length shape that a pattern allows."""
    runs = [part.runs for part in parse(pattern)]
    if not 0 < math.prod(map(len, runs)) <= MAX_SHAPES:
        raise FormatError(f"plate pattern {pattern!r} must allow 1 to {MAX_SHAPES} shapes")
    shapes = [sum(choice, ()) for choice in itertools.product(*runs)]
    if not all(0 < len(shape) - shape.count(GAP) <= MAX_CHARACTERS for shape in shapes):
        raise FormatError(f"plate pattern {pattern!r} must have 1 to {MAX_CHARACTERS} characters")
    return shapes


def without_gaps(shape: Shape) -> Shape:
    return tuple(allowed for allowed in shape if allowed != GAP)


def separated(symbols: str, pattern: str) -> str | None:
    """The symbols with the pattern's separators among them, or None if they do not fit it."""
    parts = parse(pattern)
    expression = "".join(
        "()" if p.is_separator else f"((?:{'|'.join(p.choices)}){{{p.counts[0]},{p.counts[-1]}}})"
        for p in parts
    )
    if not (fit := re.fullmatch(expression, symbols)):
        return None
    found = zip(parts, fit.groups(), strict=True)
    return "".join(part.choices[0] if part.is_separator else text for part, text in found)


@lru_cache(maxsize=1024)
def _part(token: str, least: str, most: str) -> Part:
    counts = range(int(least or 1), int(most or least or 1) + 1)
    if token[0] == "(" and len(token) > 1:
        if least:
            raise FormatError(f"{token!r} cannot be repeated")
        words = tuple("".join(map(_symbol, word)) for word in token[1:-1].split("|"))
        if not all(words):
            raise FormatError(f"{token!r} has an empty choice")
        by_length = itertools.groupby(sorted(words, key=len), len)
        runs = (tuple(map(_sorted, zip(*alike, strict=True))) for _, alike in by_length)
        return Part(words, counts, tuple(runs))
    if token in SEPARATORS:
        return Part(token, counts, tuple((GAP,) * (n if token != JOIN else 0) for n in counts))
    allowed = _CLASSES.get(token) or _listed(token)
    return Part(allowed, counts, tuple((allowed,) * count for count in counts))


def _listed(token: str) -> str:
    if len(token) == 1:
        return _symbol(token)
    listed = "".join(c if c == "-" else _symbol(c) for c in token if normalise(c, keep="-"))
    spelled = re.sub(r"(\w)-(\w)", lambda ends: _between(ends[1], ends[2]) or "-", listed)
    if "-" in spelled or not spelled:
        raise FormatError(f"write the characters in {token!r} like [A-HK]")
    return _sorted(spelled)


def _between(first: str, last: str) -> str:
    if first in SYMBOLS and last in SYMBOLS:
        return SYMBOLS[SYMBOLS.index(first) : SYMBOLS.index(last) + 1]
    return "".join(filter(str.isalnum, map(chr, range(ord(first), ord(last) + 1))))


def _symbol(character: str) -> str:
    symbol = character if character == TUNISIA else normalise(character)
    if len(symbol) != 1:
        raise FormatError(f"{character!r} is not a plate character")
    return symbol


def _sorted(characters: str | tuple[str, ...]) -> str:
    return "".join(sorted(set(characters)))
