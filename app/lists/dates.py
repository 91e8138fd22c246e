"""Reads dates as spreadsheets write them, and never guesses between 1 February and 2 January."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, time, tzinfo
from functools import lru_cache
from typing import Literal

from platewatch.app.lists.errors import DateOrderError, ListError, quoted

DateOrder = Literal["day_first", "month_first"]

DAY_START = time(0, 0, 0)
DAY_END = time(23, 59, 59)

_YEARS = range(1900, 3000)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d.*)?|\d{8}")
_CLOCK = re.compile(r"[ ,T]+(?=\d\d?:\d\d)")
_BETWEEN_PARTS = re.compile(r"[-./, 年月日]+")
# With dots the day always comes first, so only slashes and dashes leave a doubt.
_EITHER_ORDER = re.compile(r"(\d\d?)[-/](\d\d?)[-/]\d")
_NO_LIMIT = re.compile(
    r"[-–—]*|n/?a|none|never|permanent|unlimited|indefinite|no (end|expiry|limit)|unbefristet"
    r"|бессрочно|(9999\D12\D31|(31\D12|12\D31)\D9999)\b.*|9999-12-31T.*",  # as databases say it
    re.IGNORECASE,
)
_NAMED_MONTHS = ("%d %b", "%d %B", "%b %d", "%B %d")
_CLOCKS = ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")


@dataclass(frozen=True, slots=True)
class DateReader:
    zone: tzinfo | None = None
    """For times that name none. None is this machine's."""
    order: DateOrder | None = None

    def start(self, text: str) -> datetime | None:
        return None if says_no_limit(text) else _moment(text, DAY_START, self)

    def end(self, text: str) -> datetime | None:
        """A day without a time counts to its last second."""
        return None if says_no_limit(text) else _moment(text, DAY_END, self)


def says_no_limit(text: str) -> bool:
    return not text or bool(_NO_LIMIT.fullmatch(text))


def evident_order(texts: Iterable[str]) -> DateOrder | None:
    """The order that a file's dates prove, by a number over 12 in one place and never the other."""
    pairs = {(int(m[1]), int(m[2])) for m in map(_EITHER_ORDER.match, texts) if m}
    day_first = any(first > 12 for first, _ in pairs)
    if day_first == any(second > 12 for _, second in pairs):
        return None
    return "day_first" if day_first else "month_first"


@lru_cache(maxsize=4096)
def _moment(text: str, default_clock: time, reader: DateReader) -> datetime:
    try:
        moment = _parse(" ".join(text.split()), default_clock, reader.order)
    except ValueError:
        moment = None
    if moment is None or moment.year not in _YEARS:
        raise ListError(f"{quoted(text)} is not a date: write or format it like 2030-01-31")
    return moment.replace(tzinfo=moment.tzinfo or reader.zone, microsecond=0).astimezone(UTC)


def _parse(text: str, default_clock: time, order: DateOrder | None) -> datetime:
    if iso := _ISO.fullmatch(text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            return moment if iso[1] else datetime.combine(moment, default_clock)
    day_text, *clock_text = _CLOCK.split(text, maxsplit=1)
    day = _first_fit(_BETWEEN_PARTS.sub(" ", day_text).strip(), _day_formats(day_text, order))
    if default_clock == DAY_END and day.year < 2000 and str(day.year) not in day_text:
        day = day.replace(year=day.year + 100)  # an end in 99 is still to come
    clock = _first_fit(clock_text[0], _CLOCKS).time() if clock_text else default_clock
    return datetime.combine(day, clock)


def _day_formats(text: str, order: DateOrder | None) -> list[str]:
    doubt = _EITHER_ORDER.match(text)
    if doubt and not order and int(doubt[1]) != int(doubt[2]):
        raise DateOrderError(
            f"{quoted(text)} could have the day or the month first: "
            "set the date order, or write it like 2030-01-31"
        )
    numbers = "%m %d" if doubt and order == "month_first" else "%d %m"
    starts = (numbers, *_NAMED_MONTHS)
    return ["%Y %m %d", *(f"{start} {year}" for start in starts for year in ("%Y", "%y"))]


def _first_fit(text: str, formats: Iterable[str]) -> datetime:
    for format_ in formats:
        with suppress(ValueError):
            return datetime.strptime(text, format_)
    raise ValueError(text)
