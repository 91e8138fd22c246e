"""The tables and counters. A change needs a migration. Times are microseconds since 1970."""

from enum import Enum
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    TextClause,
    Uuid,
    bindparam,
    delete,
    insert,
    select,
    text,
    update,
)

from platewatch.app.storage.database.columns import AnyText, Int64

# A query uses a partial index only if it has the very same condition.
IS_OPEN = text("is_open")
HAS_PICTURES = text("picture_bytes > 0")
HAS_CLIP = text("clip_bytes > 0")


def _partial_index(name: str, column: str, condition: TextClause) -> Index:
    return Index(name, column, sqlite_where=condition, postgresql_where=condition)


metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_key",
        "ix": "%(table_name)s_by_%(column_0_name)s",
        "fk": "%(table_name)s_%(column_0_name)s_link",
    }
)

counters = Table(
    "counters",
    metadata,
    Column("name", AnyText, primary_key=True),
    Column("value", Int64, nullable=False),
)

passes = Table(
    "passes",
    metadata,
    Column("number", Int64, primary_key=True, autoincrement=False),  # in order of storing
    Column("id", Uuid, nullable=False, unique=True, index=True),
    Column("first_seen_us", Int64, nullable=False),
    Column("last_seen_us", Int64, nullable=False),
    Column("is_open", Boolean, nullable=False),
    Column("picture_bytes", Integer, nullable=False),
    Column("clip_bytes", Integer, nullable=False),
    # Retention counts from here: the pass's end or, if the clock was wrong then, its mending.
    Column("age_from_us", Int64, index=True),
    # These three repeat parts of `details`, in the form that searches compare.
    Column("key", AnyText, nullable=False),
    Column("confidence_steps", Integer, nullable=False),
    Column("tags", AnyText, nullable=False),
    Column("details", JSON, nullable=False),
    Index(None, "first_seen_us", "number"),
    _partial_index("open_passes", "number", IS_OPEN),
    _partial_index("passes_with_pictures", "age_from_us", HAS_PICTURES),
    _partial_index("passes_with_clips", "age_from_us", HAS_CLIP),
)

media = Table(
    "media",
    metadata,
    Column("pass_number", ForeignKey(passes.c.number, ondelete="CASCADE"), primary_key=True),
    Column("kind", AnyText, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

events = Table(
    "events",
    metadata,
    Column("seq", Int64, primary_key=True, autoincrement=False),
    Column("pass_number", ForeignKey(passes.c.number, ondelete="CASCADE"), index=True),
    Column("stored_at_us", Int64, nullable=False),
    Column("details", JSON, nullable=False),
)

names = Table(
    "names",
    metadata,
    Column("facet", AnyText, primary_key=True),
    Column("id", AnyText, primary_key=True),
    Column("name", AnyText, primary_key=True),
    Column("owner", AnyText, nullable=False),
    Column("is_current", Boolean, nullable=False),
    Column("revision", Int64, nullable=False),  # the last in which it was current
)

notes = Table(
    "notes",
    metadata,
    Column("name", AnyText, primary_key=True),
    Column("value", JSON, nullable=False),
)

# Passes that were deleted with the vehicle still in view. What more its camera sends is ignored.
dismissed_passes = Table("dismissed_passes", metadata, Column("id", Uuid, primary_key=True))

search_bitmaps = Table(
    "search_bitmaps",
    metadata,
    Column("block", Integer, primary_key=True, autoincrement=False),
    Column("term", AnyText, primary_key=True),
    Column("bits", LargeBinary, nullable=False),
)

search_spans = Table(
    "search_spans",
    metadata,
    Column("span", Int64, primary_key=True, autoincrement=False),
    Column("oldest_us", Int64, nullable=False),
    Column("newest_us", Int64, nullable=False),
)

cameras = Table(
    "cameras",
    metadata,
    Column("id", AnyText, primary_key=True),
    Column("name", AnyText, nullable=False, unique=True, index=True),
    Column("config", JSON, nullable=False),
)

# What was drawn for cameras that come from the command line.
camera_views = Table(
    "camera_views",
    metadata,
    Column("camera_id", AnyText, primary_key=True),
    Column("view", JSON, nullable=False),
)

# How processes that share a database tell each other of their cameras' health.
camera_reports = Table(
    "camera_reports",
    metadata,
    Column("camera_id", AnyText, primary_key=True),
    Column("reported_at_us", Int64, nullable=False),
    Column("report", JSON, nullable=False),
)

bookmarks = Table(
    "bookmarks",
    metadata,
    Column("reader", AnyText, primary_key=True),
    Column("seq", Int64, nullable=False),
)


_IS_NAMED = counters.c.name == bindparam("counter")
_READ = select(counters.c.value).where(_IS_NAMED)
_ADD = (
    update(counters)
    .where(_IS_NAMED)
    .values(value=counters.c.value + bindparam("amount"))
    .returning(counters.c.value)
)


class Counter(Enum):
    """Numbers that outlive the rows they count, so that none is ever given out twice."""

    EVENTS = "events"
    PASSES = "passes"
    INDEXED_PASSES = "indexed_passes"
    PICTURE_BYTES = "picture_bytes"
    CLIP_BYTES = "clip_bytes"
    LIST_ENTRIES = "list_entries"
    NEAR_REVISION = "near_revision"
    NAMES_REVISION = "names_revision"

    def read(self, connection: Connection) -> int:
        return int(connection.execute(_READ, {"counter": self.value}).scalar_one())

    def add(self, connection: Connection, amount: int) -> int:
        return int(connection.execute(_ADD, {"counter": self.value, "amount": amount}).scalar_one())

    def take(self, connection: Connection, count: int) -> range:
        """The next numbers, from 1. The row stays locked until commit, so they commit in order."""
        last = self.add(connection, count) if count else 0
        return range(last - count + 1, last + 1)


class Note(Enum):
    """Single values that the store keeps of itself."""

    STEADY_TIME = "steady_time"
    PLACE = "place"
    RETENTION = "retention"

    def read(self, connection: Connection) -> Any:
        return connection.scalar(select(notes.c.value).filter_by(name=self.value))

    def write(self, connection: Connection, value: object) -> None:
        connection.execute(delete(notes).filter_by(name=self.value))
        connection.execute(insert(notes).values(name=self.value, value=value))
