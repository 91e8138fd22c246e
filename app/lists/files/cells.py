"""What a spreadsheet's cell holds: no plate, one or several, or something that limits an entry."""

import re

from platewatch.app.lists.errors import ListError, quoted
from platewatch.pipeline.alphabet import MAX_CHARACTERS, normalise

_NO_PLATE = re.compile(
    r"[-–—?]+|t\.?b\.?[acd]\.?|#?n/?a|n\.a\.|nil|null|none|no|unknown|pending|sold|vacant"
    r"|no (car|vehicle|plate)s?|kein(e|s| auto)?|нет( авто| машины)?|없음|无",
    re.IGNORECASE,
)
_TOTAL = re.compile(
    r"(grand |sub-?)?totals?\b|(summe|gesamt|итого|всего|합계|合计)\b", re.IGNORECASE
)
_BETWEEN_PLATES = re.compile(r"[,;&+\r\n]|\s(?:and|or|und|и)\s", re.IGNORECASE)
_SLASH = re.compile(r"[/\\|]")
_WORD = re.compile(r"\b[A-Z][a-z]{3}|[a-z]{5}|[а-я]{4}")
_ONE_NUMBER = re.compile(r"\d{1,3}(,\d{3})+|\d[.,]?\d*[eE]\+\d+|\d+,0{1,2}")
# What the Cyrillic letters of plates become in a Western encoding, less those that plates do hold.
_MISREAD_LETTER = re.compile("[ÀÂÊÌÍÎÐÒÓÕ]")
_LIMIT = re.compile(
    r"(?<![\d+-])(\d\d?[-./]\d\d?[-./](\d\d){1,2}|\d\d?[^\d@]{1,12}(19|20)\d\d"
    r"|(19|20|25)\d\d[-./年년] ?\d\d?([-./月월] ?\d\d?)?|20\d\d[01]\d[0-3]\d)(?![\d-]\d\d)"
    r"|\d:\d\d"
    r"|\b\d\d? ?[ap]m\b|\b(week(day|end)s?|(mon|tues|wednes|thurs|fri|satur|sun)days?)\b"
    r"|^(mon?|tue?|wed?|thu?|fri?|sat?|sun?)([-–, ]+(mon?|tue?|wed?|thu?|fri?|sat?|sun?))*$"
    r"|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-. ]+\d|\d[-. ]+(jan|feb|mar|apr"
    r"|may|jun|jul|aug|sep|oct|nov|dec)\b|\b(expired|revoked|suspended|until)\b",
    re.IGNORECASE,
)


def says_no_plate(cell: str) -> bool:
    return bool(_NO_PLATE.fullmatch(cell)) or is_total(cell)


def is_total(cell: str) -> bool:
    return bool(_TOTAL.match(cell))


def looks_like_limit(cell: str) -> bool:
    """A date, a time or a day of the week, whether or not it can be read as one."""
    return bool(_LIMIT.search(cell[:200]))


def looks_like_plate(cell: str) -> bool:
    plate = normalise(cell[:100])
    return len(plate) <= MAX_CHARACTERS and _has_digit(plate) and not _WORD.search(cell)


def plates_in(cell: str) -> list[str]:
    """Each as it is typed."""
    if cell.isascii() and cell.isalnum() and cell.isupper():
        return [cell]
    parts = [cell] if _ONE_NUMBER.fullmatch(cell) else _BETWEEN_PLATES.split(cell)
    plates = [plate.strip() for part in parts for plate in _at_slashes(part) if plate.strip()]
    for plate in plates:
        _check(plate, is_alone=len(plates) == 1)
    return plates or [cell]


def _at_slashes(text: str) -> list[str]:
    """A slash also parts the rows of one plate, as in `59-S1 / 148.83` and `A/12345`."""
    if len(parts := _SLASH.split(text)) == 1:
        return parts
    plain = [normalise(part) for part in parts]
    are_numbers = all(part.isdigit() and len(part) >= 4 for part in plain)
    is_long = sum(map(len, plain)) > MAX_CHARACTERS
    return parts if are_numbers or is_long or all(map(_is_mixed, plain)) else [text]


def _check(typed: str, is_alone: bool) -> None:
    if misread := _MISREAD_LETTER.search(typed.upper()):
        raise ListError(f"{quoted(typed)} holds {misread[0]!r}: is the encoding right?")
    if _WORD.search(typed) or not (_has_digit(typed) or (is_alone and typed.isupper())):
        raise ListError(f"{quoted(typed)} seems to be words: if it is a plate, use capitals")
    groups = typed.split()
    if len(groups) == 2 and len(typed) > 11 and all(map(_is_mixed, groups)) and typed.isascii():
        raise ListError(f"{quoted(typed)} may be two plates: put a slash between them")


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _is_mixed(text: str) -> bool:
    return _has_digit(text) and any(map(str.isalpha, text))
