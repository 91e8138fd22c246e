"""The event log. `seq` only rises, and a reader is told of every number that is missing."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from uuid import UUID

from sqlalchemy import Connection, bindparam, insert, select

from platewatch.app.passes.records import Event, Gap
from platewatch.app.storage.database.base import Database, Scope, announce
from platewatch.app.storage.database.tables import Counter, events, passes
from platewatch.app.storage.errors import StoreError
from platewatch.app.storage.passes.rows import event_details, stored_event

PAGE_SIZE = 500

_NUMBERS = passes.c["id", "number"]
_EVENTS = (
    select(*events.c["seq", "details"], *passes.c["picture_bytes", "clip_bytes"])
    .outerjoin_from(events, passes)
    .where(events.c.seq > bindparam("after"), events.c.seq <= bindparam("newest"))
    .order_by(events.c.seq)
    .limit(bindparam("limit"))
)
MAX_UNSTORED_EVENTS = 1000
"""A follower that is further behind than this misses the oldest."""


def append(
    connection: Connection, new: Sequence[Event], numbers: Mapping[UUID, int] | None = None
) -> None:
    """The one place that assigns `seq`, in a write of `Scope.PASSES`.

    `numbers` saves looking up those of the events' passes. One whose pass is gone is left out.
    """
    if numbers is None:
        theirs = passes.c.id.in_([event.pass_.id for event in new if event.pass_])
        numbers = {r.id: r.number for r in connection.execute(select(*_NUMBERS).where(theirs))}
    new = [event for event in new if not event.pass_ or event.pass_.id in numbers]
    now_us = time.time_ns() // 1000
    rows = [
        {
            "seq": seq,
            "pass_number": event.pass_ and numbers[event.pass_.id],
            "stored_at_us": now_us,
            "details": event_details(event),
        }
        for seq, event in zip(Counter.EVENTS.take(connection, len(new)), new, strict=True)
    ]
    if rows:
        connection.execute(insert(events), rows)
        announce(connection)


class EventLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, *new: Event) -> None:
        with self._database.write(Scope.PASSES) as connection:
            append(connection, new)

    def newest_seq(self) -> int:
        """0 before the first event. Deleting never lowers it."""
        with self._database.read() as connection:
            return Counter.EVENTS.read(connection)

    def read(self, after: int, limit: int = PAGE_SIZE) -> list[Event | Gap]:
        """What follows `after`, in order, with up to `limit` events. Empty at the log's end."""
        with self._database.read() as connection:
            newest = Counter.EVENTS.read(connection)
            bounds = {"after": after, "newest": newest, "limit": limit}
            rows = connection.execute(_EVENTS, bounds).all() if after < newest else []
        found = [stored_event(row) for row in rows]
        last = rows[-1].seq if len(rows) == limit else newest
        return list(_with_gaps(found, max(after, 0), last))


def _with_gaps(found: Sequence[Event], after: int, last: int) -> Iterator[Event | Gap]:
    for event in found:
        assert event.seq is not None
        if event.seq > after + 1:
            yield Gap(after + 1, event.seq - 1)
        yield event
        after = event.seq
    if last > after:
        yield Gap(after + 1, last)


class Feed:
    """Wakes the log's followers as it grows, and carries the events that found no room in it."""

    def __init__(self, log: EventLog) -> None:
        self._log = log
        self._changed = threading.Condition()
        self._wakings = 0
        self._unstored: deque[Event] = deque(maxlen=MAX_UNSTORED_EVENTS)
        self.unstored_count = 0

    def follow(self, after: int | None = None) -> "Follower":
        """From the event after `after`, or else from now on."""
        return Follower(self, self._log, self._log.newest_seq() if after is None else after)

    def wake(self) -> None:
        """Have the followers look at the log."""
        with self._changed:
            self._wakings += 1
            self._changed.notify_all()

    def publish_unstored(self, events: Iterable[Event]) -> None:
        with self._changed:
            for event in events:
                self._unstored.append(event)
                self.unstored_count += 1
            self.wake()

    def _wait(self, wakings: int | None, timeout_s: float) -> int:
        with self._changed:
            self._changed.wait_for(lambda: self._wakings != wakings, timeout_s)
            return self._wakings

    def _unstored_after(self, count: int) -> tuple[list[Event], int]:
        with self._changed:
            newest_first = islice(reversed(self._unstored), self.unstored_count - count)
            return list(newest_first)[::-1], self.unstored_count


class Follower:
    """One reader's place in the log, for one thread. It holds nothing that needs closing."""

    def __init__(self, feed: Feed, log: EventLog, after: int) -> None:
        self.seq = after
        """The last one given out."""
        self._feed = feed
        self._log = log
        self._unstored_count = feed.unstored_count
        self._caught_up_at: int | None = None

    def next(self, timeout_s: float) -> list[Event | Gap]:
        """What came since the last call, in order. Empty after the timeout, or a `Feed.wake`."""
        wakings = self._feed._wait(self._caught_up_at, timeout_s)
        unstored, count = self._feed._unstored_after(self._unstored_count)
        self._caught_up_at = None
        try:
            stored = self._log.read(self.seq)
        except StoreError:
            if not unstored:
                raise
            stored = []  # the gate must not wait for a database that is broken
        if stored:
            self.seq = stored[-1].seq or self.seq
            return stored
        self._unstored_count, self._caught_up_at = count, wakings
        return list(unstored)
