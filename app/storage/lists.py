"""Plate lists and their entries. A list's name is matched whatever its case."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    ForeignKey,
    Index,
    MetaData,
    Table,
    bindparam,
    delete,
    func,
    insert,
    select,
    update,
)

from platewatch.app.lists.entries import Entry, ListedEntry, PlateList
from platewatch.app.storage.database.base import AnyRow, Database, Scope, Values
from platewatch.app.storage.database.columns import (
    AnyText,
    Int64,
    from_microseconds,
    to_microseconds,
)
from platewatch.app.storage.database.tables import Counter, metadata
from platewatch.app.storage.errors import NameTakenError, NoSuchListError
from platewatch.pipeline.alphabet import fold_twins, normalise

BATCH_ENTRIES = 5000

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

_STAGED = Table(
    "staged_entries",
    MetaData(),
    *(Column(column.name, column.type) for column in list_entries.c),
    prefixes=["TEMPORARY"],
)
_SIZE = select(func.count()).where(list_entries.c.list_key == lists.c.key).scalar_subquery()
_LISTS = select(lists.c.name, lists.c.near_matches, _SIZE).order_by(lists.c.key)
_ENTRIES = select(list_entries, lists.c.name, lists.c.near_matches).join(lists)
_HAS_KEY = list_entries.c.key.in_(bindparam("keys", expanding=True))
_WITH_KEYS = _ENTRIES.where(_HAS_KEY).order_by(list_entries.c.id)


def entry_values(list_name: str, entry: Entry) -> Values:
    return {
        "list_key": list_name.casefold(),
        "key": entry.key,
        "plate": entry.plate,
        "label": entry.label,
        "label_key": entry.label.casefold(),
        "valid_from_us": entry.valid_from and to_microseconds(entry.valid_from),
        "valid_until_us": entry.valid_until and to_microseconds(entry.valid_until),
        "cameras": entry.cameras or None,
    }


def listed_entry(row: AnyRow) -> ListedEntry:
    valid_from, valid_until = (
        None if time_us is None else from_microseconds(time_us)
        for time_us in (row.valid_from_us, row.valid_until_us)
    )
    entry = Entry(row.plate, row.label, valid_from, valid_until, tuple(row.cameras or ()))
    return ListedEntry(row.id, row.name, row.near_matches, entry)


@dataclass(frozen=True, slots=True)
class StagedEntries:
    """An import of list entries, made ready in a temporary table.

    SQLite has one writer at a time, so new passes wait for an import's transaction. This way it is
    two statements that the database runs by itself, however many entries there are.
    """

    connection: Connection
    list_name: str
    count: int

    def put(self, replace_all: bool) -> None:
        replaced = delete(list_entries).filter_by(list_key=self.list_name.casefold())
        if not replace_all:
            replaced = replaced.where(list_entries.c.key.in_(select(_STAGED.c.key)))
        self.connection.execute(replaced)
        ids = Counter.LIST_ENTRIES.take(self.connection, self.count)
        place, *others = _STAGED.c
        numbered = select(place + ids.start, *others)
        self.connection.execute(insert(list_entries).from_select(_STAGED.c.keys(), numbered))


@contextmanager
def staged(
    connection: Connection, list_name: str, entries: Iterable[Entry]
) -> Iterator[StagedEntries]:
    rows = (entry_values(list_name, entry) | {"id": place} for place, entry in enumerate(entries))
    _STAGED.create(connection)
    try:
        count = 0
        while batch := list(islice(rows, BATCH_ENTRIES)):
            connection.execute(insert(_STAGED), batch)
            count += len(batch)
        yield StagedEntries(connection, list_name, count)
    finally:
        if not connection.invalidated:
            _STAGED.drop(connection)


class Lists:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[PlateList]:
        with self._database.read() as connection:
            return [PlateList(*row) for row in connection.execute(_LISTS)]

    def get(self, name: str) -> PlateList | None:
        with self._database.read() as connection:
            row = connection.execute(_LISTS.where(lists.c.key == name.casefold())).first()
        return PlateList(*row) if row else None

    def create(self, name: str, near_matches: bool = False) -> PlateList:
        key = name.casefold()
        with self._database.write(Scope.LISTS) as connection:
            if taken := connection.scalar(select(lists.c.name).filter_by(key=key)):
                raise NameTakenError(f"there is already a list named {taken!r}")
            connection.execute(insert(lists).values(key=key, name=name, near_matches=near_matches))
        return PlateList(name, near_matches, 0)

    def set_near_matches(self, name: str, near_matches: bool) -> None:
        with self._database.write(Scope.LISTS) as connection:
            change = update(lists).values(near_matches=near_matches)
            connection.execute(change.filter_by(key=name.casefold()))
            _note_edit(connection, name)

    def delete(self, name: str) -> bool:
        with self._database.write(Scope.LISTS) as connection:
            deleted = connection.execute(delete(lists).filter_by(key=name.casefold())).rowcount
        self._database.scrub()
        return bool(deleted)

    def entries(
        self, name: str, search: str = "", limit: int = 100, after_id: int | None = None
    ) -> list[ListedEntry]:
        """Newest first. `search` is a part of the plate or of the label."""
        query = _ENTRIES.where(list_entries.c.list_key == name.casefold())
        if after_id is not None:
            query = query.where(list_entries.c.id < after_id)
        if search:
            found = list_entries.c.label_key.contains(search.casefold(), autoescape=True)
            if key := fold_twins(normalise(search)):
                found |= list_entries.c.key.contains(key)
            query = query.where(found)
        with self._database.read() as connection:
            rows = connection.execute(query.order_by(list_entries.c.id.desc()).limit(limit))
            return [listed_entry(row) for row in rows]

    def iter_entries(self, name: str) -> Iterator[ListedEntry]:
        """Oldest first, a page at a time."""
        query = _ENTRIES.where(list_entries.c.list_key == name.casefold())
        return map(listed_entry, self._database.pages(query, list_entries.c.id))

    def add(self, name: str, entry: Entry) -> ListedEntry:
        with self._database.write(Scope.LISTS) as connection:
            near_matches, name = _note_edit(connection, name)
            (id,) = Counter.LIST_ENTRIES.take(connection, 1)
            connection.execute(insert(list_entries), entry_values(name, entry) | {"id": id})
        return ListedEntry(id, name, near_matches, entry)

    def update(self, name: str, id: int, entry: Entry) -> ListedEntry | None:
        with self._database.write(Scope.LISTS) as connection:
            near_matches, name = _note_edit(connection, name)
            change = update(list_entries).filter_by(id=id, list_key=name.casefold())
            changed = connection.execute(change.values(entry_values(name, entry))).rowcount
        return ListedEntry(id, name, near_matches, entry) if changed else None

    def remove(self, name: str, id: int) -> bool:
        with self._database.write(Scope.LISTS) as connection:
            removal = delete(list_entries).filter_by(id=id, list_key=name.casefold())
            removed = connection.execute(removal).rowcount
        self._database.scrub()
        return bool(removed)

    def put(self, name: str, entries: Iterable[Entry], replace_all: bool) -> None:
        """All or nothing. They replace the list's entries of the same plates, or all of them."""
        database = self._database
        with (
            database.read() as connection,
            staged(connection, name, entries) as new,
            database.writing(connection, Scope.LISTS),
        ):
            _note_edit(connection, name)
            new.put(replace_all)

    def rename_camera(self, old: str, new: str) -> None:
        """In the entries that name it, so that they go on matching there."""
        limited = select(*list_entries.c["id", "cameras"]).where(
            list_entries.c.cameras.is_not(None)
        )
        with self._database.write(Scope.LISTS) as connection:
            changes = []
            for id, cameras in connection.execute(limited).all():
                renamed = [new if name.casefold() == old.casefold() else name for name in cameras]
                if renamed != cameras:
                    changes.append({"entry": id, "cameras": renamed})
            if changes:
                connection.execute(update(list_entries).filter_by(id=bindparam("entry")), changes)

    def entries_with_keys(self, keys: Collection[str]) -> list[ListedEntry]:
        with self._database.read() as connection:
            rows = connection.execute(_WITH_KEYS, {"keys": list(keys)})
            return [listed_entry(row) for row in rows]

    def near_keys(self) -> Iterable[str]:
        query = select(list_entries.c.key).join(lists).where(lists.c.near_matches)
        with self._database.read() as connection:
            return connection.scalars(query).all()

    def near_revision(self) -> int:
        with self._database.read() as connection:
            return Counter.NEAR_REVISION.read(connection)


def _note_edit(connection: Connection, name: str) -> tuple[bool, str]:
    """Returns whether the list takes near matches, and its name in its own case."""
    row = connection.execute(select(lists).filter_by(key=name.casefold())).first()
    if row is None:
        raise NoSuchListError(f"there is no list named {name!r}")
    if row.near_matches:
        Counter.NEAR_REVISION.add(connection, 1)
    return row.near_matches, row.name
