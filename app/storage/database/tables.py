"""The tables and counters. A change needs a migration. Times are microseconds since 1970."""

from enum import Enum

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
    select,
    text,
    update,
)

from platewatch.app.storage.database.columns import AnyText, Int64

# A query uses a partial index only if it has the very same condition.
IS_OPEN = text("is_open")
IS_CORRECTED = text("is_corrected")
HAS_PICTURES = text("picture_bytes > 0")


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
    Column("camera", AnyText, nullable=False),
    # These four repeat parts of `details`, in the form that searches compare.
    Column("key", AnyText, nullable=False),
    Column("confidence_steps", Integer, nullable=False),
    Column("list_keys", AnyText, nullable=False),
    Column("is_corrected", Boolean, nullable=False),
    Column("details", JSON, nullable=False),
    Index(None, "first_seen_us", "number"),
    _partial_index("open_passes", "number", IS_OPEN),
    _partial_index("corrected_passes", "number", IS_CORRECTED),
    _partial_index("passes_with_pictures", "last_seen_us", HAS_PICTURES),
)

pictures = Table(
    "pictures",
    metadata,
    Column("pass_number", ForeignKey(passes.c.number, ondelete="CASCADE"), primary_key=True),
    Column("plate", LargeBinary, nullable=False),
    Column("frame", LargeBinary, nullable=False),
)

events = Table(
    "events",
    metadata,
    Column("seq", Int64, primary_key=True, autoincrement=False),
    Column(
        "pass_number", ForeignKey(passes.c.number, ondelete="CASCADE"), nullable=False, index=True
    ),
    Column("type", AnyText, nullable=False),
    Column("stored_at_us", Int64, nullable=False),
    # What can change in a pass, as it was then.
    Column("last_seen_us", Int64, nullable=False),
    Column("details", JSON, nullable=False),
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

lists = Table(
    "lists",
    metadata,
    Column("key", AnyText, primary_key=True),  # the name, whatever its case
    Column("name", AnyText, nullable=False),
    Column("near_matches", Boolean, nullable=False),
)

list_entries = Table(
    "list_entries",
    metadata,
    Column("id", Int64, primary_key=True, autoincrement=False),
    Column("list_key", ForeignKey(lists.c.key, ondelete="CASCADE"), nullable=False),
    Column("key", AnyText, nullable=False, index=True),
    Column("plate", AnyText, nullable=False),
    Column("label", AnyText, nullable=False),
    Column("label_key", AnyText, nullable=False),  # SQLite ignores the case of ASCII alone
    Column("valid_from_us", Int64),
    Column("valid_until_us", Int64),
    Column("cameras", JSON(none_as_null=True)),
    Index(None, "list_key", "id"),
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
