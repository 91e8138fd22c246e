"""The first format."""

from typing import Any

from alembic import op
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ForeignKeyConstraint,
    Integer,
    LargeBinary,
    PrimaryKeyConstraint,
    Table,
    Text,
    TextClause,
    Uuid,
    text,
)

revision = "1"
down_revision = None

INT64 = BigInteger().with_variant(Integer(), "sqlite")
COUNTERS = ("events", "passes", "indexed_passes", "picture_bytes", "list_entries", "near_revision")


def upgrade() -> None:
    counters = _table("counters", {"name": Text}, {"value": INT64})
    op.bulk_insert(counters, [{"name": name, "value": 0} for name in COUNTERS])
    _passes()
    _events()
    _search_index()
    _lists()
    _cameras()
    if op.get_bind().dialect.name == "postgresql":  # compressing these costs time for little
        op.execute("ALTER TABLE pictures ALTER plate SET STORAGE EXTERNAL")
        op.execute("ALTER TABLE pictures ALTER frame SET STORAGE EXTERNAL")
        op.execute("ALTER TABLE search_bitmaps ALTER bits SET STORAGE EXTERNAL")


def _passes() -> None:
    columns = {
        "id": Uuid,
        "first_seen_us": INT64,
        "last_seen_us": INT64,
        "is_open": Boolean,
        "picture_bytes": Integer,
        "camera": Text,
        "key": Text,
        "confidence_steps": Integer,
        "list_keys": Text,
        "is_corrected": Boolean,
        "details": JSON,
    }
    _table("passes", {"number": INT64}, columns)
    op.create_index("passes_by_id", "passes", ["id"], unique=True)
    op.create_index("passes_by_first_seen_us", "passes", ["first_seen_us", "number"])
    _partial_index("open_passes", "number", text("is_open"))
    _partial_index("corrected_passes", "number", text("is_corrected"))
    _partial_index("passes_with_pictures", "last_seen_us", text("picture_bytes > 0"))
    owner = _owner("pictures", "pass_number", "passes.number")
    _table("pictures", {"pass_number": INT64}, {"plate": LargeBinary, "frame": LargeBinary}, owner)
    _table("dismissed_passes", {"id": Uuid}, {})


def _events() -> None:
    columns = {
        "pass_number": INT64,
        "type": Text,
        "stored_at_us": INT64,
        "last_seen_us": INT64,
        "details": JSON,
    }
    _table("events", {"seq": INT64}, columns, _owner("events", "pass_number", "passes.number"))
    op.create_index("events_by_pass_number", "events", ["pass_number"])
    _table("bookmarks", {"reader": Text}, {"seq": INT64})


def _search_index() -> None:
    _table("search_bitmaps", {"block": Integer, "term": Text}, {"bits": LargeBinary})
    _table("search_spans", {"span": INT64}, {"oldest_us": INT64, "newest_us": INT64})


def _lists() -> None:
    _table("lists", {"key": Text}, {"name": Text, "near_matches": Boolean})
    _table(
        "list_entries",
        {"id": INT64},
        {"list_key": Text, "key": Text, "plate": Text, "label": Text, "label_key": Text},
        Column("valid_from_us", INT64),
        Column("valid_until_us", INT64),
        Column("cameras", JSON),
        _owner("list_entries", "list_key", "lists.key"),
    )
    op.create_index("list_entries_by_key", "list_entries", ["key"])
    op.create_index("list_entries_by_list_key", "list_entries", ["list_key", "id"])


def _cameras() -> None:
    _table("cameras", {"id": Text}, {"name": Text, "config": JSON})
    op.create_index("cameras_by_name", "cameras", ["name"], unique=True)
    _table("camera_views", {"camera_id": Text}, {"view": JSON})
    _table("camera_reports", {"camera_id": Text}, {"reported_at_us": INT64, "report": JSON})


def _table(name: str, key: dict[str, Any], required: dict[str, Any], *others: Any) -> Table:
    columns: list[Column[Any]] = [
        Column(column, type, nullable=False, autoincrement=False)
        for column, type in (key | required).items()
    ]
    return op.create_table(name, *columns, PrimaryKeyConstraint(*key, name=f"{name}_key"), *others)


def _partial_index(name: str, column: str, condition: TextClause) -> None:
    op.create_index(name, "passes", [column], sqlite_where=condition, postgresql_where=condition)


def _owner(table: str, column: str, owner: str) -> ForeignKeyConstraint:
    return ForeignKeyConstraint([column], [owner], f"{table}_{column}_link", ondelete="CASCADE")
