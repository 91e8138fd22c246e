"""Numbers that outlive the rows they count, so that none is ever given out twice."""

from enum import Enum

from sqlalchemy import Connection, bindparam, select, update

from app.storage.tables import counters

_IS_NAMED = counters.c.name == bindparam("counter")
_READ = select(counters.c.value).where(_IS_NAMED)
_ADD = (
    update(counters)
    .where(_IS_NAMED)
    .values(value=counters.c.value + bindparam("amount"))
    .returning(counters.c.value)
)


class Counter(Enum):
    EVENTS = "events"
    PASSES = "passes"
    INDEXED_PASSES = "indexed_passes"
    PICTURE_BYTES = "picture_bytes"
    LIST_ENTRIES = "list_entries"
    NEAR_REVISION = "near_revision"

    def read(self, connection: Connection) -> int:
        return int(connection.execute(_READ, {"counter": self.value}).scalar_one())

    def add(self, connection: Connection, amount: int) -> int:
        return int(connection.execute(_ADD, {"counter": self.value, "amount": amount}).scalar_one())

    def take(self, connection: Connection, count: int) -> range:
        """The next numbers, from 1. The row stays locked until commit, so they commit in order."""
        last = self.add(connection, count) if count else 0
        return range(last - count + 1, last + 1)
