"""Reads and edits plate lists. A list's name is matched whatever its case."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import Connection, Select, bindparam, delete, insert, select, update

from platewatch.app.lists.changes import Changes, compare
from platewatch.app.lists.entries import Entry, ListedEntry, ListKind, MissReason, PlateList
from platewatch.app.lists.errors import ListChangedError
from platewatch.app.passes.records import Facet
from platewatch.app.storage.database.base import AnyRow, Database, Scope, Values
from platewatch.app.storage.database.tables import Counter
from platewatch.app.storage.errors import NameTakenError, NoSuchListError, StoreFullError
from platewatch.app.storage.lists import imports
from platewatch.app.storage.lists.rows import (
    ENTRIES,
    LISTS,
    EntryRows,
    list_entries,
    lists,
    plate_list,
    replaced_entries,
)
from platewatch.app.storage.names import Named, Names, set_names
from platewatch.pipeline.alphabet import fold_twins, normalise

PASSES_REMEMBERED = 20
"""An entry knows so many of the passes that used it: more than one plate has in view at once."""

Query = Select[*tuple[Any, ...]]

_HAS_KEY = list_entries.c.key.in_(bindparam("keys", expanding=True))
_WITH_KEYS = ENTRIES.where(_HAS_KEY).order_by(list_entries.c.id)


class Lists:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._names = Names(database)

    def all(self) -> list[PlateList]:
        with self._database.read() as connection:
            return [plate_list(row) for row in connection.execute(LISTS)]

    def get(self, reference: str) -> PlateList | None:
        """By its name, or else its id."""
        with self._database.read() as connection:
            for column in (lists.c.key, lists.c.id):
                if row := connection.execute(LISTS.where(column == reference.casefold())).first():
                    return plate_list(row)
        return None

    def create(
        self, name: str, near_matches: bool = False, kind: ListKind = ListKind.ALLOW
    ) -> PlateList:
        id = str(uuid4())
        row = {"id": id, "kind": kind, "near_matches": near_matches, "revision": 0}
        with self._database.write(Scope.LISTS) as connection:
            connection.execute(insert(lists), row | _free_name(connection, name, id))
            _note_names(connection)
        return PlateList(id, name, kind, near_matches, 0, None, 0)

    def change(
        self,
        name: str,
        *,
        new_name: str | None = None,
        kind: ListKind | None = None,
        near_matches: bool | None = None,
    ) -> PlateList:
        with self._database.write(Scope.LISTS) as connection:
            old = _note_edit(connection, name)
            values = _free_name(connection, new_name or old.name, old.id) | {
                "kind": kind or old.kind,
                "near_matches": old.near_matches if near_matches is None else near_matches,
            }
            connection.execute(update(lists).filter_by(id=old.id).values(values))
            if near_matches:
                Counter.NEAR_REVISION.add(connection, 1)
            _note_names(connection)
            return plate_list(connection.execute(LISTS.where(lists.c.id == old.id)).one())

    def delete(self, name: str) -> bool:
        with self._database.write(Scope.LISTS) as connection:
            deleted = connection.execute(delete(lists).filter_by(key=name.casefold())).rowcount
            _note_names(connection)
        self._database.scrub()
        return bool(deleted)

    def entries(
        self, name: str, search: str = "", limit: int = 100, after_id: int | None = None
    ) -> list[ListedEntry]:
        """Newest first. `search` is a part of the plate or of the label."""
        query = _entries_of(name)
        if after_id is not None:
            query = query.where(list_entries.c.id < after_id)
        if search:
            found = list_entries.c.label_key.contains(search.casefold(), autoescape=True)
            if key := fold_twins(normalise(search)):
                found |= list_entries.c.key.contains(key)
            query = query.where(found)
        return self._listed(query.order_by(list_entries.c.id.desc()).limit(limit))

    def entry(self, name: str, id: int) -> ListedEntry | None:
        return next(iter(self._listed(_entries_of(name).where(list_entries.c.id == id))), None)

    def iter_entries(self, name: str) -> Iterator[ListedEntry]:
        """Oldest first, a page at a time."""
        return map(self._rows().listed, self._database.pages(_entries_of(name), list_entries.c.id))

    def add(self, name: str, entry: Entry) -> ListedEntry:
        rows = self._rows()
        values = rows.values("", entry) | {"used": entry.used}
        with self._database.write(Scope.LISTS) as connection:
            list_id = _note_edit(connection, name).id
            (id,) = Counter.LIST_ENTRIES.take(connection, 1)
            connection.execute(insert(list_entries), values | {"id": id, "list_id": list_id})
            row = connection.execute(ENTRIES.where(list_entries.c.id == id)).one()
        return rows.listed(row)

    def update(self, name: str, id: int, entry: Entry) -> ListedEntry | None:
        """It keeps the count of its uses."""
        values = self._rows().values("", entry)
        with self._database.write(Scope.LISTS) as connection:
            this = {"id": id, "list_id": _note_edit(connection, name).id}
            connection.execute(update(list_entries).filter_by(**this).values(values | this))
            connection.execute(delete(replaced_entries).filter_by(**this))
        return self.entry(name, id)

    def remove(self, name: str, id: int) -> bool:
        with self._database.write(Scope.LISTS) as connection:
            this = {"id": id, "list_id": _note_edit(connection, name).id}
            if removed := connection.execute(delete(list_entries).filter_by(**this)).rowcount:
                connection.execute(delete(replaced_entries).filter_by(**this))
        self._database.scrub()
        return bool(removed)

    def put(self, name: str, entries: Iterable[Entry], replace_all: bool) -> None:
        """They replace the list's entries of the same plates, or all of them."""
        with self._database.read() as connection:
            as_it_was = plate_list(_row(connection, LISTS, name))
        self.apply(as_it_was, compare(self.iter_entries(name), entries, replace_all))

    def apply(self, as_it_was: PlateList, changes: Changes) -> None:
        """All or nothing, and only if the list has not been edited. `undo_import` takes it back."""
        if not changes:
            return
        database, directory = self._database, self._names.directory()
        with (
            database.read() as connection,
            imports.staged(connection, as_it_was.id, changes, EntryRows(lambda: directory)),
            database.writing(connection, Scope.LISTS),
        ):
            row = _note_edit(connection, as_it_was.name)
            if (row.id, row.revision) != (as_it_was.id, as_it_was.revision):
                raise ListChangedError("the list was edited meanwhile: look at the changes again")
            imports.apply_staged(connection, row.id, changes)

    def undo_import(self, name: str) -> bool:
        """False if there is none. An older entry that was edited or removed since stays so."""
        with self._database.write(Scope.LISTS) as connection:
            row = _note_edit(connection, name)
            if row.last_import:
                imports.undo(connection, row.id, row.last_import)
        self._database.scrub()
        return bool(row.last_import)

    def spend_use(self, entry_id: int, pass_id: UUID) -> MissReason | None:
        counts = select(*list_entries.c["uses", "used", "used_by"]).filter_by(id=entry_id)
        try:
            with self._database.write(Scope.LISTS) as connection:
                uses, used, used_by = connection.execute(counts).first() or (0, 0, None)
                if uses is None or str(pass_id) in (used_by or ()):
                    return None
                if used >= uses:
                    return MissReason.USED_UP
                latest = [*(used_by or ()), str(pass_id)][-PASSES_REMEMBERED:]
                spent = update(list_entries).values(used=used + 1, used_by=latest)
                connection.execute(spent.filter_by(id=entry_id))
        except StoreFullError:
            return MissReason.UNCOUNTED
        return None

    def camera_names(self) -> dict[str, str]:
        """The present name of each camera, by any name that it has had, in lower case."""
        directory, rows = self._names.directory(), self._rows()
        known = directory.current[Facet.CAMERA] + directory.former[Facet.CAMERA]
        found = {named.name.casefold(): rows.camera(named.name) for named in known}
        return {key: name for key, (name, id) in found.items() if id}

    def entries_with_keys(self, keys: Collection[str]) -> list[ListedEntry]:
        return self._listed(_WITH_KEYS, {"keys": list(keys)})

    def near_keys(self) -> Iterable[str]:
        query = select(list_entries.c.key).join(lists).where(lists.c.near_matches)
        with self._database.read() as connection:
            return connection.scalars(query).all()

    def near_revision(self) -> int:
        with self._database.read() as connection:
            return Counter.NEAR_REVISION.read(connection)

    def _rows(self) -> EntryRows:
        return EntryRows(self._names.directory)

    def _listed(self, query: Query, parameters: Values | None = None) -> list[ListedEntry]:
        with self._database.read() as connection:
            rows = connection.execute(query, parameters).all()
        return list(map(self._rows().listed, rows)) if rows else []


def _entries_of(name: str) -> Query:
    return ENTRIES.where(lists.c.key == name.casefold())


def _row(connection: Connection, query: Query, name: str) -> AnyRow:
    if row := connection.execute(query.where(lists.c.key == name.casefold())).first():
        return row
    raise NoSuchListError(f"there is no list named {name!r}")


def _note_edit(connection: Connection, name: str) -> AnyRow:
    """Returns the list's row as it was."""
    row = _row(connection, select(lists), name)
    connection.execute(update(lists).filter_by(id=row.id).values(revision=row.revision + 1))
    if row.near_matches:
        Counter.NEAR_REVISION.add(connection, 1)
    return row


def _free_name(connection: Connection, name: str, id: str) -> Values:
    others = select(lists.c.name).where(lists.c.id != id)
    if taken := connection.scalar(others.filter_by(key=name.casefold())):
        raise NameTakenError(f"there is already a list named {taken!r}")
    return {"name": name, "key": name.casefold()}


def _note_names(connection: Connection) -> None:
    rows = connection.execute(select(*lists.c["id", "name"])).all()
    set_names(connection, Facet.LIST, (Named(*row) for row in rows))
