"""Makes entries of what people type, in a form or in a spreadsheet."""

import re
from collections.abc import Iterable
from datetime import datetime

from platewatch.app.lists.entries import Entry
from platewatch.app.lists.errors import ListError, quoted
from platewatch.pipeline.alphabet import MAX_CHARACTERS, normalise

MAX_LABEL_LENGTH = 200

# Wildcards and the like, which would otherwise be dropped as if they were separators.
_NOT_A_SEPARATOR = re.compile(r"[*?%#&+<>@,;()\[\]]")
_NUMBER = re.compile(r"\d[.,]?\d*E\+\d+|\d+\.0{1,2}", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


def plate_of(typed: str) -> str:
    """The plate as it is reported. Text that no read could ever match is refused."""
    plate = normalise(typed)
    if _NUMBER.fullmatch(typed):
        raise ListError(f"{quoted(typed)} was saved as a number: format the plate column as text")
    if stray := _NOT_A_SEPARATOR.findall(typed):
        raise ListError(f"{quoted(typed)} is not a plate: no plate holds {stray[0]!r}")
    if not plate:
        raise ListError("the plate is missing")
    if len(plate) > MAX_CHARACTERS:
        raise ListError(f"{quoted(typed)} is not a plate: over {MAX_CHARACTERS} characters")
    return plate


def entry_of(
    plate: str,
    label: str,
    valid_from: datetime | None,
    valid_until: datetime | None,
    cameras: Iterable[str],
) -> Entry:
    label = _one_line(label)
    if len(label) > MAX_LABEL_LENGTH:
        raise ListError(f"the label is longer than {MAX_LABEL_LENGTH} characters")
    if valid_from and valid_until and valid_until < valid_from:
        raise ListError("the entry ends before it begins")
    names = tuple(dict.fromkeys(filter(None, map(_one_line, cameras))))
    return Entry(plate_of(plate), label, valid_from, valid_until, names)


def _one_line(text: str) -> str:
    return " ".join(_CONTROL.sub(" ", text).split())
