"""The notation for plate formats, such as `@{2}## [A-Z0-9]{2,3}`."""

import itertools
import math
import re

from platewatch.pipeline.alphabet import (
    ALPHABET,
    DIGITS,
    INDEX,
    LETTERS,
    MAX_CHARACTERS,
    PROVINCES,
    normalise,
)
from platewatch.pipeline.errors import PlatewatchError

Shape = tuple[str, ...]
"""A pattern of one length: the characters allowed in each place. A space marks a gap."""

GAP = " "
MAX_SHAPES = 256

_CLASSES = {"@": LETTERS, "#": DIGITS, "?": DIGITS + LETTERS, "%": PROVINCES, " ": GAP, "-": GAP}
_TOKEN = re.compile(r"(\[[^\]]+\]|.)(?:\{([0-9]{1,2})(?:,([0-9]{1,2}))?\})?", re.DOTALL)


class FormatError(PlatewatchError, ValueError):
    """A plate format or region code makes no sense."""


def expand(pattern: str) -> list[Shape]:
    """Every fixed-length shape that a pattern allows."""
    places = [
        (_allowed(symbol, pattern), range(int(least or 1), int(most or least or 1) + 1))
        for symbol, least, most in _TOKEN.findall(pattern)
    ]
    if not 0 < math.prod(len(counts) for _, counts in places) <= MAX_SHAPES:
        raise FormatError(f"plate pattern {pattern!r} must allow 1 to {MAX_SHAPES} shapes")
    runs = [[(allowed,) * count for count in counts] for allowed, counts in places]
    shapes = [sum(choice, ()) for choice in itertools.product(*runs)]
    if not all(0 < len(without_gaps(shape)) <= MAX_CHARACTERS for shape in shapes):
        raise FormatError(f"plate pattern {pattern!r} must have 1 to {MAX_CHARACTERS} characters")
    return shapes


def without_gaps(shape: Shape) -> Shape:
    return tuple(allowed for allowed in shape if allowed != GAP)


def _allowed(symbol: str, pattern: str) -> str:
    if symbol in _CLASSES:
        return _CLASSES[symbol]
    listed = normalise(symbol, keep="-")
    if not listed or any(c not in INDEX for c in listed.replace("-", "")):
        raise FormatError(f"plate pattern {pattern!r}: {symbol!r} is not a plate character")
    spelled = re.sub(r"(\w)-(\w)", lambda m: ALPHABET[INDEX[m[1]] : INDEX[m[2]] + 1] or "-", listed)
    if "-" in spelled:
        raise FormatError(f"plate pattern {pattern!r}: write the range in {symbol!r} like [A-H]")
    return "".join(sorted(set(spelled), key=INDEX.__getitem__))
