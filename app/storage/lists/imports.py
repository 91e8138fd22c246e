"""Writes an import's changes to a list, and takes them back."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice

from sqlalchemy import Column, Connection, MetaData, Table, delete, insert, select, update

from platewatch.app.lists.changes import Changes
from platewatch.app.storage.database.base import Values
from platewatch.app.storage.database.tables import Counter
from platewatch.app.storage.lists.rows import EntryRows, list_entries, lists, replaced_entries

BATCH_ENTRIES = 5000

_COLUMNS = list_entries.c.keys()
_KEPT_BY_A_CHANGE = ("id", "list_id", "used", "used_by")
# New entries have ids from -1 down, and those to remove have no list.
_STAGED = Table(
    "staged_entries",
    MetaData(),
    *(Column(column.name, column.type) for column in list_entries.c),
    prefixes=["TEMPORARY"],
)


@contextmanager
def staged(
    connection: Connection, list_id: str, changes: Changes, as_: EntryRows
) -> Iterator[None]:
    """Make the changes ready in a temporary table, for `apply_staged`.

    SQLite has one writer at a time, so new passes wait for an import's transaction. This way it is
    a few statements that the database runs by itself, however many entries there are.
    """
    added = (
        as_.values(list_id, entry) | {"id": -place, "used": entry.used}
        for place, entry in enumerate(changes.added, start=1)
    )
    changed = (as_.values(list_id, new) | {"id": old.id, "used": 0} for old, new in changes.changed)
    removed = ({"id": old.id} for old in changes.removed)
    _STAGED.create(connection)
    try:
        for rows in (chain(added, changed), removed):
            while batch := list(islice(rows, BATCH_ENTRIES)):
                connection.execute(insert(_STAGED), _without_empty_columns(batch))
        yield
    finally:
        if not connection.invalidated:
            _STAGED.drop(connection)


def apply_staged(connection: Connection, list_id: str, changes: Changes) -> None:
    touched = select(list_entries).where(list_entries.c.id.in_(select(_STAGED.c.id)))
    connection.execute(delete(replaced_entries).filter_by(list_id=list_id))
    connection.execute(insert(replaced_entries).from_select(_COLUMNS, touched))
    removed = select(_STAGED.c.id).where(_STAGED.c.list_id.is_(None))
    connection.execute(delete(list_entries).where(list_entries.c.id.in_(removed)))
    _copy_over(connection, _STAGED, list_id)
    ids = Counter.LIST_ENTRIES.take(connection, len(changes.added))
    place, *others = _STAGED.c
    numbered = select(ids.start - 1 - place, *others).where(place < 0)
    connection.execute(insert(list_entries).from_select(_COLUMNS, numbered))
    note = {name: len(getattr(changes, name)) for name in ("added", "changed", "removed")}
    _note(connection, list_id, note | {"at_us": time.time_ns() // 1000, "first_id": ids.start})


def undo(connection: Connection, list_id: str, note: Values) -> None:
    added = list_entries.c.id.between(note["first_id"], note["first_id"] + note["added"] - 1)
    connection.execute(delete(list_entries).where(added))
    _copy_over(connection, replaced_entries, list_id)
    is_listed = select(list_entries).filter_by(id=replaced_entries.c.id).exists()
    removed = select(replaced_entries).filter_by(list_id=list_id).where(~is_listed)
    connection.execute(insert(list_entries).from_select(_COLUMNS, removed))
    connection.execute(delete(replaced_entries).filter_by(list_id=list_id))
    _note(connection, list_id, None)


def _without_empty_columns(rows: list[Values]) -> list[Values]:
    """Most are, and each value costs time to send."""
    names = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    return [{name: row[name] for name in names} for row in rows]


def _copy_over(connection: Connection, source: Table, list_id: str) -> None:
    values = {column.name: column for column in source.c if column.name not in _KEPT_BY_A_CHANGE}
    same = list_entries.c.id == source.c.id, source.c.list_id == list_id
    connection.execute(update(list_entries).where(*same).values(values))


def _note(connection: Connection, list_id: str, note: Values | None) -> None:
    connection.execute(update(lists).filter_by(id=list_id).values(last_import=note))
