"""The first format."""

from alembic import op
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Integer,
    LargeBinary,
    Text,
    TextClause,
    Uuid,
    text,
)

from platewatch.app.storage.database.migrations.steps import INT64, create_table, owned_by

revision = "1"
down_revision = None

COUNTERS = ("events", "passes", "indexed_passes", "picture_bytes", "list_entries", "near_revision")


def upgrade() -> None:
    counters = create_table("counters", {"name": Text}, {"value": INT64})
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
    create_table("passes", {"number": INT64}, columns)
    op.create_index("passes_by_id", "passes", ["id"], unique=True)
    op.create_index("passes_by_first_seen_us", "passes", ["first_seen_us", "number"])
    _partial_index("open_passes", "number", text("is_open"))
    _partial_index("corrected_passes", "number", text("is_corrected"))
    _partial_index("passes_with_pictures", "last_seen_us", text("picture_bytes > 0"))
    owner = owned_by("pictures", "pass_number", "passes.number")
    create_table(
        "pictures", {"pass_number": INT64}, {"plate": LargeBinary, "frame": LargeBinary}, owner
    )
    create_table("dismissed_passes", {"id": Uuid}, {})


def _events() -> None:
    columns = {
        "pass_number": INT64,
        "type": Text,
        "stored_at_us": INT64,
        "last_seen_us": INT64,
        "details": JSON,
    }
    create_table(
        "events", {"seq": INT64}, columns, owned_by("events", "pass_number", "passes.number")
    )
    op.create_index("events_by_pass_number", "events", ["pass_number"])
    create_table("bookmarks", {"reader": Text}, {"seq": INT64})


def _search_index() -> None:
    create_table("search_bitmaps", {"block": Integer, "term": Text}, {"bits": LargeBinary})
    create_table("search_spans", {"span": INT64}, {"oldest_us": INT64, "newest_us": INT64})


def _lists() -> None:
    create_table("lists", {"key": Text}, {"name": Text, "near_matches": Boolean})
    create_table(
        "list_entries",
        {"id": INT64},
        {"list_key": Text, "key": Text, "plate": Text, "label": Text, "label_key": Text},
        Column("valid_from_us", INT64),
        Column("valid_until_us", INT64),
        Column("cameras", JSON),
        owned_by("list_entries", "list_key", "lists.key"),
    )
    op.create_index("list_entries_by_key", "list_entries", ["key"])
    op.create_index("list_entries_by_list_key", "list_entries", ["list_key", "id"])


def _cameras() -> None:
    create_table("cameras", {"id": Text}, {"name": Text, "config": JSON})
    op.create_index("cameras_by_name", "cameras", ["name"], unique=True)
    create_table("camera_views", {"camera_id": Text}, {"view": JSON})
    create_table("camera_reports", {"camera_id": Text}, {"reported_at_us": INT64, "report": JSON})


def _partial_index(name: str, column: str, condition: TextClause) -> None:
    op.create_index(name, "passes", [column], sqlite_where=condition, postgresql_where=condition)
