"""Makes entries of what people type, in a form or in a spreadsheet."""

import re
from collections.abc import Iterable
from datetime import datetime

from platewatch.app.lists.entries import Entry
from platewatch.app.lists.errors import ListError, quoted
from platewatch.app.lists.hours import WeeklyHours
from platewatch.pipeline.alphabet import MAX_CHARACTERS, normalise

MAX_LABEL_LENGTH = 200
MAX_USES = 1_000_000

# Wildcards and the like, which would otherwise be dropped as if they were separators.
_NOT_A_SEPARATOR = re.compile(r"[*?%#&+<>@,;()\[\]\ufffd]")
_GAP = re.compile(r"[\s\-‐-―−.·•・_/|:]+")
_IS_PLAIN = re.compile("[A-Za-z0-9 ]*")  # most are, and need no `normalise`, which is slow
_NUMBER = re.compile(r"\d[.,]?\d*E\+\d+|\d+\.0{1,2}", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
# Printed on the plate, but no part of its text. A shorter plate may have such a group of its own.
_COUNTRY_SIGN = re.compile(r"^(RUS|IND|GB|UA|BY|KZ|UZ) | (IND|GB|UA|BY|KZ|UZ)$|(?<=\d) ?(RUS|PYC)$")
_SHORTEST_BESIDE_A_SIGN = 7


def plate_of(typed: str) -> str:
    """The plate as it is reported."""
    return spaced_plate_of(typed).replace(" ", "")


def spaced_plate_of(typed: str) -> str:
    """With a space at each gap that was typed. Text that no read could ever match is refused."""
    if _NUMBER.fullmatch(typed):
        raise ListError(f"{quoted(typed)} was saved as a number: format the plate column as text")
    if stray := _NOT_A_SEPARATOR.search(typed):
        raise ListError(f"{quoted(typed)} is not a plate: no plate holds {stray[0]!r}")
    groups = _GAP.sub(" ", typed)
    plain = groups.upper() if _IS_PLAIN.fullmatch(groups) else normalise(groups, keep=" ")
    spaced = " ".join(plain.split())
    if not spaced.isascii() and (whole := normalise(typed)) != spaced.replace(" ", ""):
        spaced = whole  # words that locals type with it, such as a province, are gone
    if _length(unsigned := _COUNTRY_SIGN.sub("", spaced)) >= _SHORTEST_BESIDE_A_SIGN:
        spaced = unsigned
    if not spaced:
        raise ListError("the plate is missing")
    if _length(spaced) > MAX_CHARACTERS:
        raise ListError(f"{quoted(typed)} is not a plate: over {MAX_CHARACTERS} characters")
    return spaced


def entry_of(
    plate: str,
    label: str = "",
    valid_from: datetime | None = None,
    valid_until: datetime | None = None,
    cameras: Iterable[str] = (),
    hours: WeeklyHours | None = None,
    uses: int | None = None,
    used: int = 0,
) -> Entry:
    label, spaced = _one_line(label), spaced_plate_of(plate)
    if len(label) > MAX_LABEL_LENGTH:
        raise ListError(f"the label is longer than {MAX_LABEL_LENGTH} characters")
    if valid_from and valid_until and valid_until < valid_from:
        raise ListError("the entry ends before it begins")
    names = tuple(dict.fromkeys(filter(None, map(_one_line, cameras)))) if cameras else ()
    text, gaps = spaced.replace(" ", ""), spaced if " " in spaced else ""
    return Entry(text, label, valid_from, valid_until, names, hours, uses, gaps, used)


def _length(spaced: str) -> int:
    return len(spaced) - spaced.count(" ")


def _one_line(text: str) -> str:
    return " ".join(_CONTROL.sub(" ", text).split())
