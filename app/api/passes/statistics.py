"""Counting the passes of a search: by the hour, or by a time zone's calendar for a chart."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from itertools import dropwhile, groupby, islice, pairwise
from typing import Annotated
from zoneinfo import ZoneInfo

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, Field

from platewatch.app.api.access.roles import VIEWER
from platewatch.app.api.dependencies import StoreDep
from platewatch.app.api.passes.search import NO_REPEATS, Search, ZoneName
from platewatch.app.lists.hours import named_zone
from platewatch.app.passes.filter import PassFilter
from platewatch.app.storage.passes.table import Passes

HOUR = timedelta(hours=1)
DEFAULT_SPAN = 24 * HOUR
FEWEST_PERIODS = 24
"""So that a new store's first pass is not one bar that fills the chart."""

_TICK = timedelta(microseconds=1)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

router = APIRouter(prefix="/v1/statistics", tags=["Passes"], dependencies=[VIEWER, NO_REPEATS])


class HourShape(BaseModel, frozen=True):
    start: datetime
    passes: int = Field(examples=[42])


class HoursShape(BaseModel, frozen=True):
    items: list[HourShape]


@router.get("/hours")
def passes_by_hour(filter: Annotated[Search, Query()], store: StoreDep) -> HoursShape:
    """The passes in each hour from `since` to `until`, by default the last 24."""
    try:
        until = filter.until or datetime.now(UTC).replace(minute=0, second=0, microsecond=0) + HOUR
        since = (filter.since or until - DEFAULT_SPAN).astimezone(UTC)
        counts = store.passes.count(filter.changed(since=since, until=until), HOUR)
        hours = [HourShape(start=since + i * HOUR, passes=n) for i, n in enumerate(counts)]
    except OverflowError:
        raise HTTPException(422, "the period runs off the calendar") from None
    return HoursShape(items=hours)


class Unit(StrEnum):
    HOUR = "hour"
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    YEAR = "year"

    def start(self, moment: datetime, zone: ZoneInfo) -> datetime:
        """Of the hour, day or so that holds the moment. A week starts on Monday."""
        local = moment.astimezone(zone).replace(minute=0, second=0, microsecond=0)
        day = local.replace(hour=0, fold=0)
        starts = {
            Unit.HOUR: local,
            Unit.DAY: day,
            Unit.WEEK: day - timedelta(days=day.weekday()),
            Unit.MONTH: day.replace(day=1),
            Unit.YEAR: day.replace(month=1, day=1),
        }
        return starts[self].astimezone(UTC)

    def starts_before(self, moment: datetime, zone: ZoneInfo) -> Iterator[datetime]:
        """Latest first, back to 1970."""
        while moment > _EPOCH:
            yield (moment := self.start(moment - _TICK, zone))


MOST_PERIODS = {Unit.HOUR: 73, Unit.DAY: 93, Unit.WEEK: 80, Unit.MONTH: 96, Unit.YEAR: None}


class PeriodSearch(Search, frozen=True):
    time_zone: ZoneName = Field(default=None, description="By default, the service's own.")


class PeriodShape(HourShape, frozen=True):
    end: datetime


class PeriodsShape(BaseModel, frozen=True):
    unit: Unit
    items: list[PeriodShape] = Field(description="Oldest first. Empty if no pass matches.")


@router.get("/periods")
def passes_by_period(search: Annotated[PeriodSearch, Query()], store: StoreDep) -> PeriodsShape:
    """All passes of a search, by local hours, or by days, weeks, months or years if it is long.

    A search from a period's `start` to its `end` gives just the passes that it counts.
    """
    zone = named_zone(search.time_zone)
    if not (newest := store.passes.search(search, 1).items):
        return PeriodsShape(unit=Unit.HOUR, items=[])
    latest = Unit.HOUR.start(max(datetime.now(UTC), newest[0].first_seen) + HOUR, zone)
    end = min(search.until or latest, latest).astimezone(UTC)
    unit, starts = _choose_unit(store.passes, search, end, zone)
    periods = list(_counted(store.passes, search, [*starts, end]))
    if not search.since:
        since_first = len(list(dropwhile(lambda period: not period.passes, periods)))
        periods = periods[-max(since_first, FEWEST_PERIODS if unit is Unit.HOUR else 1) :]
    return PeriodsShape(unit=unit, items=periods)


def _choose_unit(
    passes: Passes, search: PassFilter, end: datetime, zone: ZoneInfo
) -> tuple[Unit, list[datetime]]:
    """The finest that covers the search, and the starts of its periods, oldest first."""
    since = search.since and max(search.since, _EPOCH).astimezone(UTC)
    for unit, most in MOST_PERIODS.items():
        starts = list(islice(unit.starts_before(end, zone), most))[::-1]
        if since and since >= starts[0]:
            return unit, [since, *(start for start in starts if start > since)]
        if not since and not passes.search(search.changed(until=starts[0]), 1).items:
            break
    return unit, starts


def _counted(passes: Passes, search: PassFilter, edges: list[datetime]) -> Iterator[PeriodShape]:
    """Days and months differ in length, so each run of equal ones is counted by itself."""
    for step, equal in groupby(pairwise(edges), lambda period: period[1] - period[0]):
        run = list(equal)
        counts = passes.count(search.changed(since=run[0][0], until=run[-1][1]), step)
        for (start, end), count in zip(run, counts, strict=True):
            yield PeriodShape(start=start, end=end, passes=count)
