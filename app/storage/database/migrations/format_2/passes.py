"""Format 2: passes and events are stored by their fields' names, and searched by tags."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID, uuid5

from alembic import op
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Integer,
    LargeBinary,
    Select,
    Text,
    Uuid,
    bindparam,
    column,
    select,
    table,
    text,
)

from platewatch.app.storage.database.migrations.steps import INT64, create_table, owned_by

BATCH_ROWS = 5000
_ID_SPACE = UUID("5c1d3f0e-6a52-4b7e-9d0b-2f8f1c7a4e31")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Json = dict[str, Any]

_passes = table(
    "passes",
    *map(column, ["number", "camera", "first_seen_us", "last_seen_us", "age_from_us", "tags"]),
    column("id", Uuid),
    column("is_open", Boolean),
    column("details", JSON),
)
_events = table(
    "events",
    *map(column, ["seq", "pass_number", "type", "stored_at_us", "last_seen_us"]),
    column("details", JSON),
)


def list_id(name: str) -> str:
    """The id that a list of format 1 is given."""
    return str(uuid5(_ID_SPACE, f"list {name.casefold()}"))


def upgrade() -> None:
    for counter in ("clip_bytes", "names_revision"):
        op.execute(f"INSERT INTO counters VALUES ('{counter}', 0)")
    create_table("notes", {"name": Text}, {"value": JSON})
    name_columns = {"owner": Text, "is_current": Boolean, "revision": INT64}
    create_table("names", {"facet": Text, "id": Text, "name": Text}, name_columns)
    # The pictures are moved here after this step, a few at a time, so that it needs no spare room.
    owner = owned_by("media", "pass_number", "passes.number")
    create_table("media", {"pass_number": INT64, "kind": Text}, {"content": LargeBinary}, owner)
    if op.get_bind().dialect.name == "postgresql":  # compressing these costs time for little
        op.execute("ALTER TABLE media ALTER content SET STORAGE EXTERNAL")
    label_columns = {"text": Text, "corners": JSON, "picture": LargeBinary, "labelled_us": INT64}
    create_table("labelled_plates", {"id": Uuid}, label_columns)
    _rewrite_passes()
    _rewrite_events()
    op.drop_column("passes", "camera")
    # The running service builds the index again, and searches are right meanwhile.
    op.execute("DELETE FROM search_bitmaps")
    op.execute("DELETE FROM search_spans")
    op.execute("UPDATE counters SET value = 0 WHERE name = 'indexed_passes'")


def _rewrite_passes() -> None:
    op.drop_index("corrected_passes")
    op.drop_index("passes_with_pictures")
    op.drop_column("passes", "is_corrected")
    op.execute("ALTER TABLE passes RENAME COLUMN list_keys TO tags")
    op.add_column("passes", Column("clip_bytes", Integer, nullable=False, server_default="0"))
    op.add_column("passes", Column("age_from_us", INT64))
    change = _passes.update().where(_passes.c.number == bindparam("changed"))
    for rows in _batches(select(_passes), "number"):
        op.get_bind().execute(change, [_pass_row(row) for row in rows])
    op.create_index("passes_by_age_from_us", "passes", ["age_from_us"])
    for name, size in (("pictures", "picture_bytes"), ("clips", "clip_bytes")):
        has = text(f"{size} > 0")
        op.create_index(
            f"passes_with_{name}", "passes", ["age_from_us"], sqlite_where=has, postgresql_where=has
        )


def _pass_row(row: Any) -> Json:
    details = _pass(row, row.is_open)
    if "correction" in details:  # the matches of the text as it was read are in its last event
        theirs = select(_events.c.details).where(_events.c.pass_number == row.number)
        events = op.get_bind().scalars(theirs.order_by(_events.c.seq.desc()))
        as_read: Json = next(
            (event for event in events if event["correction"] is None), {"lists": []}
        )
        details["lists_as_read"] = _matches(as_read)
    tags = "\x1f".join(["", *sorted(set(map(str.casefold, _tags(details)))), ""])
    return {
        "changed": row.number,
        "details": details,
        "tags": tags,
        "age_from_us": row.last_seen_us,
    }


def _rewrite_events() -> None:
    change = _events.update().where(_events.c.seq == bindparam("changed"))
    of_pass = _passes.c["id", "camera", "first_seen_us"]
    query = select(_events, *of_pass).where(_events.c.pass_number == _passes.c.number)
    for rows in _batches(query, "seq"):
        op.get_bind().execute(change, [{"changed": r.seq, "details": _event(r)} for r in rows])
    with op.batch_alter_table("events") as events:
        events.drop_column("type")
        events.drop_column("last_seen_us")
        events.alter_column("pass_number", nullable=True)


def _event(row: Any) -> Json:
    is_seen = row.type == "seen"
    happened = {"unix_s": (row.last_seen_us if is_seen else row.stored_at_us) / 1e6}
    return {"type": row.type, "pass_": _pass(row, is_seen), "happened": happened}


def _pass(row: Any, is_open: bool) -> Json:
    old = row.details
    candidates = [
        dict(zip(("text", "confidence", "region"), each, strict=True)) for each in old["candidates"]
    ]
    new = {
        "id": str(row.id),
        "camera": row.camera,
        "as_read": {"corners": old["corners"], "candidates": candidates},
        "first_seen": (_EPOCH + timedelta(microseconds=row.first_seen_us)).isoformat(),
        "last_seen": (_EPOCH + timedelta(microseconds=row.last_seen_us)).isoformat(),
        "is_open": is_open,
    } | {name: old[name] for name in ("camera_id", "reads", "direction", "zones")}
    if old["correction"] is None:
        return new | {"lists_as_read": _matches(old)}
    return new | {"correction": old["correction"], "lists_as_corrected": _matches(old)}


def _matches(old: Json) -> list[Json]:
    return [
        {"list": name, "plate": plate, "label": label, "exact": exact, "list_id": list_id(name)}
        for name, plate, label, exact in old["lists"]
    ]


def _tags(details: Json) -> Iterator[str]:
    yield from (f"camera:{details[field]}" for field in ("camera", "camera_id"))
    yield from (f"zone:{zone}" for zone in details["zones"])
    if details["direction"]:
        yield f"direction:{details['direction']}"
    if "correction" in details:
        yield "review:corrected"
    elif details["as_read"]["candidates"][0]["confidence"] < 0.9:
        yield "review:doubtful"
    for match in details["lists_as_corrected" if "correction" in details else "lists_as_read"]:
        yield from (f"list:{match[field]}" for field in ("list", "list_id"))
        yield from (f"label:{word}" for word in re.findall(r"\w+", match["label"]))


def _batches(query: Select[*tuple[Any, ...]], key: str) -> Iterator[Sequence[Any]]:
    by, last = query.selected_columns[key], bindparam("last", type_=INT64)
    page, after = query.where(by > last).order_by(by).limit(BATCH_ROWS), 0
    while rows := op.get_bind().execute(page, {"last": after}).all():
        yield rows
        after = getattr(rows[-1], key)
