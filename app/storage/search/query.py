"""Runs searches and counts, a page at a time."""

import base64
import struct
from collections.abc import Sequence
from typing import NamedTuple, Self

from sqlalchemy import ColumnElement, Connection, func, select

from platewatch.app.storage.database.base import AnyRow
from platewatch.app.storage.database.columns import LARGEST_INTEGER, to_microseconds
from platewatch.app.storage.database.tables import passes
from platewatch.app.storage.errors import SearchError
from platewatch.app.storage.search.filter import PassFilter
from platewatch.app.storage.search.matching import Period, batches

_LAYOUT = struct.Struct(">qq")
HOUR_US = 3_600_000_000
MAX_HOURS = 24 * 366

_TIME = passes.c.first_seen_us
_UNINDEXED_TIME = _TIME + 0  # keeps the planner from walking all passes in order of time


class Cursor(NamedTuple):
    first_seen_us: int
    number: int

    def encode(self) -> str:
        return base64.urlsafe_b64encode(_LAYOUT.pack(*self)).decode().rstrip("=")

    @classmethod
    def decode(cls, text: str) -> Self:
        try:
            return cls(*_LAYOUT.unpack(base64.b64decode(f"{text}==", b"-_", validate=True)))
        except (ValueError, struct.error):
            raise SearchError("the cursor is not the `next` of an earlier page") from None


def find_rows(
    connection: Connection, filter: PassFilter, limit: int, before: Cursor | None = None
) -> Sequence[AnyRow]:
    """The newest passes that meet the filter and come after the cursor."""
    period = _period(filter, before)
    if conditions := filter.conditions():
        wanted = (*conditions, *_within(_UNINDEXED_TIME, period, before))
        numbers = _newest_numbers(connection, filter, period, wanted, limit)
        query = select(passes).where(passes.c.number.in_(numbers), *conditions)
        return connection.execute(query.order_by(*_newest_first(_UNINDEXED_TIME))).all()
    query = select(passes).where(*_within(_TIME, period, before))
    return connection.execute(query.order_by(*_newest_first(_TIME)).limit(limit)).all()


def count_by_hour(connection: Connection, filter: PassFilter) -> list[int]:
    period = _period(filter)
    hours = len(range(period.since_us, period.until_us, HOUR_US))
    if hours > MAX_HOURS:
        raise SearchError(f"`since` and `until` may be at most {MAX_HOURS} hours apart")
    query = select(((_TIME - period.since_us) // HOUR_US).label("hour"), func.count())
    if conditions := filter.conditions():
        query = query.where(*conditions, *_within(_UNINDEXED_TIME, period))
        parts = [query.where(batch.condition) for batch in batches(connection, filter, period)]
    else:
        parts = [query.where(*_within(_TIME, period))]
    counts = [0] * hours
    for part in parts:
        for hour, count in connection.execute(part.group_by("hour")):
            counts[int(hour)] += count
    return counts


def _newest_numbers(
    connection: Connection,
    filter: PassFilter,
    period: Period,
    wanted: Sequence[ColumnElement[bool]],
    limit: int,
) -> list[int]:
    query = select(_TIME, passes.c.number).where(*wanted)
    query = query.order_by(*_newest_first(_UNINDEXED_TIME)).limit(limit)
    best: list[Cursor] = []
    for condition, later_newest_us in batches(connection, filter, period):
        best += [Cursor(*row) for row in connection.execute(query.where(condition)).all()]
        best = sorted(best, reverse=True)[:limit]
        if len(best) == limit and (later_newest_us or 0) < best[-1].first_seen_us:
            break
    return [place.number for place in best]


def _period(filter: PassFilter, before: Cursor | None = None) -> Period:
    since_us = to_microseconds(filter.since) if filter.since else -LARGEST_INTEGER
    until_us = to_microseconds(filter.until) if filter.until else LARGEST_INTEGER
    return Period(since_us, min(until_us, before.first_seen_us + 1) if before else until_us)


def _within(
    time: ColumnElement[int], period: Period, before: Cursor | None = None
) -> list[ColumnElement[bool]]:
    conditions = [time >= period.since_us, time < period.until_us]
    if before:
        conditions.append((time < before.first_seen_us) | (passes.c.number < before.number))
    return conditions


def _newest_first(time: ColumnElement[int]) -> list[ColumnElement[int]]:
    return [time.desc(), passes.c.number.desc()]
