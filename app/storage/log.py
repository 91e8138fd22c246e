"""The event log. `seq` counts from 1 with no holes, so a missing number was deleted."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, bindparam, insert, select, update

from app.storage.columns import from_microseconds, to_microseconds
from app.storage.counters import Counter
from app.storage.database import Database, Scope
from app.storage.records import Event, Gap
from app.storage.rows import Values, stored_pass
from app.storage.tables import bookmarks, events, passes
from pipeline.video.passes import EventType

PAGE_SIZE = 500

_EVENTS = (
    select(events, *passes.c["id", "camera", "first_seen_us", "picture_bytes"])
    .add_columns((events.c.type == EventType.SEEN.value).label("is_open"))
    .join_from(events, passes)
    .where(events.c.seq > bindparam("after"), events.c.seq <= bindparam("newest"))
    .order_by(events.c.seq)
    .limit(bindparam("limit"))
)


def append(connection: Connection, entries: Sequence[tuple[EventType, Values]]) -> None:
    """The one place that assigns `seq`. Each entry has its pass's row as it is to be told."""
    now_us = to_microseconds(datetime.now(UTC))
    seqs = Counter.EVENTS.take(connection, len(entries))
    rows = [
        {"seq": seq, "type": type.value, "stored_at_us": now_us, "pass_number": row["number"]}
        | {"last_seen_us": row["last_seen_us"], "details": row["details"]}
        for seq, (type, row) in zip(seqs, entries, strict=True)
    ]
    if rows:
        connection.execute(insert(events), rows)


class EventLog:
    def __init__(self, database: Database) -> None:
        self._database = database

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
        found = [
            Event(r.seq, EventType(r.type), stored_pass(r), from_microseconds(r.stored_at_us))
            for r in rows
        ]
        last = rows[-1].seq if len(rows) == limit else newest
        return list(_with_gaps(found, max(after, 0), last))

    def bookmark(self, reader: str) -> int | None:
        """The last `seq` that a reader, such as a webhook, has dealt with."""
        with self._database.read() as connection:
            seq: int | None = connection.scalar(select(bookmarks.c.seq).filter_by(reader=reader))
        return seq

    def set_bookmark(self, reader: str, seq: int) -> None:
        with self._database.write(Scope.BOOKMARKS) as connection:
            move = update(bookmarks).filter_by(reader=reader).values(seq=seq)
            if not connection.execute(move).rowcount:
                connection.execute(insert(bookmarks).values(reader=reader, seq=seq))


def _with_gaps(found: Sequence[Event], after: int, last: int) -> Iterator[Event | Gap]:
    for event in found:
        assert event.seq is not None
        if event.seq > after + 1:
            yield Gap(after + 1, event.seq - 1)
        yield event
        after = event.seq
    if last > after:
        yield Gap(after + 1, last)
