"""Runs searches and counts, a page at a time."""

import base64
import struct
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple, Self

from sqlalchemy import ColumnElement, Connection, bindparam, func, or_, select

from platewatch.app.passes.filter import ANY_ONE, ANY_RUN, PassFilter
from platewatch.app.storage.database.base import AnyRow
from platewatch.app.storage.database.columns import LARGEST_INTEGER, MICROSECOND, to_microseconds
from platewatch.app.storage.database.tables import passes
from platewatch.app.storage.errors import SearchError
from platewatch.app.storage.passes.rows import joined_tags
from platewatch.app.storage.search.matching import Period, batches

_LAYOUT = struct.Struct(">qq")
_TO_LIKE = str.maketrans({ANY_RUN: "%", ANY_ONE: "_"})
MAX_STEPS = 24 * 366

_TIME = passes.c.first_seen_us
_UNINDEXED_TIME = _TIME + 0  # keeps the planner from walking all passes in order of time
_COUNT = select(func.count()).where(bindparam("since") <= _TIME, bindparam("until") > _TIME)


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
    if conditions := _conditions(filter):
        wanted = (*conditions, *_within(_UNINDEXED_TIME, period, before))
        numbers = _newest_numbers(connection, filter, period, wanted, limit)
        query = select(passes).where(passes.c.number.in_(numbers), *conditions)
        return connection.execute(query.order_by(*_newest_first(_UNINDEXED_TIME))).all()
    query = select(passes).where(*_within(_TIME, period, before))
    return connection.execute(query.order_by(*_newest_first(_TIME)).limit(limit)).all()


def count_by_period(connection: Connection, filter: PassFilter, step: timedelta) -> list[int]:
    period, step_us = _period(filter), step // MICROSECOND
    starts_us = range(period.since_us, period.until_us, step_us)
    if len(starts_us) > MAX_STEPS:
        raise SearchError(f"`since` and `until` may be at most {MAX_STEPS} steps apart")
    if not (conditions := _conditions(filter)):
        # Counting each step's range of the index is several times quicker than grouping.
        steps = ({"since": at, "until": min(at + step_us, period.until_us)} for at in starts_us)
        return [connection.execute(_COUNT, step).scalar_one() for step in steps]
    query = select(((_TIME - period.since_us) // step_us).label("step"), func.count())
    query = query.where(*conditions, *_within(_UNINDEXED_TIME, period)).group_by("step")
    counts = [0] * len(starts_us)
    for batch in batches(connection, filter, period):
        for place, count in connection.execute(query.where(batch.condition)):
            counts[int(place)] += count
    return counts


def _conditions(filter: PassFilter) -> list[ColumnElement[bool]]:
    """The filter in SQL, but for its times."""
    conditions = [
        or_(*(passes.c.tags.contains(joined_tags([tag]), autoescape=True) for tag in sorted(tags)))
        for tags in filter.wanted_tags
    ]
    if filter.patterns:
        conditions.append(or_(*(passes.c.key.like(p.translate(_TO_LIKE)) for p in filter.patterns)))
    if filter.min_confidence_steps:
        conditions.append(passes.c.confidence_steps >= filter.min_confidence_steps)
    return conditions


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
