"""A site's figures over time: by local day, by quarter of an hour, and by length of stay."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import pairwise

from sqlalchemy import Connection, bindparam, case, func, select

from platewatch.app.parking.records import DAY_US, SECOND_US, Status
from platewatch.app.storage.database.base import Database
from platewatch.app.storage.database.columns import from_microseconds, to_microseconds
from platewatch.app.storage.parking.rows import QUARTER_US, occupancy, visits

STAY_BOUNDS_S = (900, 1800, 3600, 2 * 3600, 4 * 3600, 8 * 3600, DAY_US // SECOND_US)
_MINUTE_US = 60 * SECOND_US

_STAY = visits.c.exited_us - visits.c.at_us
_IN_PERIOD = (
    visits.c.site_id == bindparam("site"),
    visits.c.at_us >= bindparam("since"),
    visits.c.at_us < bindparam("until"),
)
_BY_STATUS = (
    select(
        visits.c.status,
        func.count().label("visits"),
        func.count().filter(visits.c.is_overstay).label("overstays"),
        func.avg(_STAY).label("mean_us"),
        func.max(_STAY).label("longest_us"),
    )
    .where(*_IN_PERIOD, visits.c.status.in_(list(Status)))  # so that the index takes the times
    .group_by(visits.c.status)
)
_BAND = case(
    *((bound_s * SECOND_US > _STAY, band) for band, bound_s in enumerate(STAY_BOUNDS_S)),
    else_=len(STAY_BOUNDS_S),
).label("band")
_BY_STAY = (
    select(_BAND, func.count())
    .where(*_IN_PERIOD, visits.c.status == Status.COMPLETE)
    .group_by("band")
)
_OF_SITE = select(occupancy).where(occupancy.c.site_id == bindparam("site"))
_BEFORE = (
    _OF_SITE.where(occupancy.c.start_us < bindparam("since"))
    .order_by(occupancy.c.start_us.desc())
    .limit(1)
)
_DURING = _OF_SITE.where(
    occupancy.c.start_us >= bindparam("since"), occupancy.c.start_us < bindparam("until")
)


@dataclass(frozen=True, slots=True)
class Day:
    """The visits that began on one local day. A lone exit counts on its own day."""

    day: date
    entries: int
    complete: int
    still_inside: int
    no_exit: int
    no_entry: int
    refused: int
    overstays: int
    mean_stay_minutes: float | None
    longest_stay_minutes: float | None
    peak_inside: int


@dataclass(frozen=True, slots=True)
class Quarter:
    start: datetime
    peak_inside: int


@dataclass(frozen=True, slots=True)
class Band:
    """The visits whose stay was at least the bound before, and under this one."""

    under_s: int | None
    visits: int


@dataclass(frozen=True, slots=True)
class Reports:
    database: Database
    site_id: str
    zone: tzinfo

    def days(self, first: date, last: date) -> list[Day]:
        days = [first + timedelta(n) for n in range((last - first).days + 2)]
        periods = [self._period(*pair) for pair in pairwise(days)]
        with self.database.snapshot() as connection:
            peaks = dict(self._peaks(connection, self._period(days[0], days[-1])))
            return [
                self._day(connection, day, period, peaks)
                for day, period in zip(days, periods, strict=False)
            ]

    def quarters(self, day: date) -> list[Quarter]:
        with self.database.snapshot() as connection:
            peaks = self._peaks(connection, self._period(day, day + timedelta(1)))
            return [Quarter(from_microseconds(start_us), peak) for start_us, peak in peaks]

    def stays(self, day: date) -> list[Band]:
        period = self._period(day, day + timedelta(1))
        with self.database.read() as connection:
            counts = dict(connection.execute(_BY_STAY, self._at_site(period)).all())
        bounds = enumerate((*STAY_BOUNDS_S, None))
        return [Band(under_s, counts.get(band, 0)) for band, under_s in bounds]

    def _period(self, *days: date) -> range:
        since_us, until_us = (to_microseconds(datetime.combine(d, time(), self.zone)) for d in days)
        return range(since_us, until_us, QUARTER_US)

    def _at_site(self, period: range) -> dict[str, object]:
        return {"site": self.site_id, "since": period.start, "until": period.stop}

    def _peaks(self, connection: Connection, period: range) -> Iterator[tuple[int, int]]:
        before = connection.execute(_BEFORE, self._at_site(period)).first()
        noted = {row.start_us: row for row in connection.execute(_DURING, self._at_site(period))}
        last = before.last if before else 0
        for start_us in period:
            row = noted.get(start_us)
            yield start_us, row.peak if row else last
            last = row.last if row else last

    def _day(self, connection: Connection, day: date, period: range, peaks: dict[int, int]) -> Day:
        rows = {row.status: row for row in connection.execute(_BY_STATUS, self._at_site(period))}
        count = Counter({status: row.visits for status, row in rows.items()})
        complete = rows.get(Status.COMPLETE)
        no_exit = count[Status.REENTERED] + count[Status.EXPIRED] + count[Status.CLOSED]
        return Day(
            day=day,
            entries=count[Status.COMPLETE] + count[Status.INSIDE] + no_exit,
            complete=count[Status.COMPLETE],
            still_inside=count[Status.INSIDE],
            no_exit=no_exit,
            no_entry=count[Status.NO_ENTRY] + count[Status.DOUBTFUL],
            refused=count[Status.REFUSED],
            overstays=sum(row.overstays for row in rows.values()),
            mean_stay_minutes=_minutes(complete.mean_us) if complete else None,
            longest_stay_minutes=_minutes(complete.longest_us) if complete else None,
            peak_inside=max((peaks.get(start_us, 0) for start_us in period), default=0),
        )


def _minutes(span_us: float) -> float:
    return round(float(span_us) / _MINUTE_US, 1)
