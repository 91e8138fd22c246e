"""Weekly hours in a named time zone, such as `Mon-Fri 08:00-18:00` in Europe/London."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import groupby
from typing import Self
from zoneinfo import ZoneInfo

import tzlocal

from platewatch.app.lists.errors import ListError, quoted

DAY_MINUTES = 24 * 60
MAX_SPANS = 50

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_GROUPS = {"daily": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun"}
_TIME = r"(\d\d?)(?:[:.](\d\d))? ?([ap]m)?"
_TIMES = re.compile(f"{_TIME}-{_TIME}")
_DASH = re.compile(r" ?[-–—−] ?| to ")
_LISTED = re.compile("[ ,&]+")


class HoursError(ListError, ValueError):
    """Hours or a time zone that can't be read."""


@dataclass(frozen=True, slots=True)
class Span:
    """One stretch of time on some days of the week. It may run on into the next day."""

    days: tuple[int, ...]
    """Monday is 0."""
    start_minute: int = 0
    end_minute: int = DAY_MINUTES
    """The first minute that is outside it."""

    def includes(self, day: int, minute: int) -> bool:
        if self.start_minute < self.end_minute:
            return day in self.days and self.start_minute <= minute < self.end_minute
        if minute >= self.start_minute:
            return day in self.days
        return minute < self.end_minute and (day - 1) % 7 in self.days

    def __str__(self) -> str:
        names = [day[:3].title() for day in _DAYS]
        runs = groupby(self.days, key=lambda day: day - self.days.index(day))
        ends = ((first, *rest[-1:]) for first, *rest in (run for _, run in runs))
        days = ",".join("-".join(names[day] for day in run) for run in ends)
        times = (f"{m // 60:02}:{m % 60:02}" for m in (self.start_minute, self.end_minute))
        return f"{days} {'-'.join(times)}"


@dataclass(frozen=True, slots=True)
class WeeklyHours:
    """They follow the zone's wall clock, through summer time too."""

    spans: tuple[Span, ...]
    time_zone: str

    @classmethod
    def parse(cls, texts: Iterable[str], time_zone: str | None = None) -> Self | None:
        """None if no hours are given. With no zone they are in this machine's."""
        lines = (line.strip() for text in texts for line in re.split("[;\n]", text))
        spans = tuple(dict.fromkeys(span for line in lines if line for span in _spans(line)))
        if len(spans) > MAX_SPANS:
            raise HoursError(f"there are more than {MAX_SPANS} spans of hours")
        return cls(spans, named_zone(time_zone).key) if spans else None

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(map(str, self.spans))

    def includes(self, moment: datetime) -> bool:
        local = moment.astimezone(ZoneInfo(self.time_zone))
        day, minute = local.weekday(), 60 * local.hour + local.minute
        return any(span.includes(day, minute) for span in self.spans)


def named_zone(name: str | None) -> ZoneInfo:
    """With no name, this machine's."""
    try:
        return ZoneInfo(name or tzlocal.get_localzone_name() or "UTC")
    except (LookupError, ValueError, OSError):
        which = f"no such time zone as {quoted(name)}" if name else "the service's zone has no name"
        raise HoursError(f"{which}: give a time_zone like Europe/London") from None


@lru_cache(maxsize=4096)
def _spans(line: str) -> tuple[Span, ...]:
    text = _DASH.sub("-", " ".join(unicodedata.normalize("NFKC", line).lower().split()))
    first = _TIMES.search(text)
    days_text, times_text = (text[: first.start()], text[first.start() :]) if first else (text, "")
    try:
        if _TIMES.sub("", times_text).strip(" ,&"):
            raise ValueError(times_text)
        days = tuple(sorted(set(_days(days_text.strip(" ,:") or (times_text and "daily")))))
        spans = tuple(Span(days, *_minutes(times)) for times in _TIMES.finditer(times_text))
    except ValueError:
        raise HoursError(
            f"{quoted(line)} is not weekly hours: write them like Mon-Fri 08:00-18:00; Sat"
        ) from None
    return spans or (Span(days),)


def _days(text: str) -> Iterator[int]:
    for part in _LISTED.split(text):
        first, _, last = _DAY_GROUPS.get(part, part).partition("-")
        start, end = _day(first), _day(last if "-" in part or last else first)
        yield from ((start + step) % 7 for step in range((end - start) % 7 + 1))


def _day(word: str) -> int:
    (day,) = (day for day, name in enumerate(_DAYS) if name.startswith(word.rstrip(".")))
    return day


def _minutes(times: re.Match[str]) -> tuple[int, int]:
    start, end = _minute(*times.group(1, 2, 3)), _minute(*times.group(4, 5, 6)) or DAY_MINUTES
    # `9-5` and `1-5pm` are no night shift and no early start, but that would be a guess.
    may_be_afternoon = end < start < 13 * 60 and not times[6] and len(times[4]) == 1
    if start in (end, DAY_MINUTES) or may_be_afternoon or bool(times[3]) != bool(times[6]):
        raise ValueError(times[0])
    return start, end


def _minute(hour_text: str, minute_text: str | None, half: str | None) -> int:
    hour, minute = int(hour_text), int(minute_text or 0)
    if minute > 59 or 60 * hour + minute > DAY_MINUTES or (half and not 1 <= hour <= 12):
        raise ValueError(hour_text)
    return 60 * (hour % 12 + 12 * (half == "pm") if half else hour) + minute
