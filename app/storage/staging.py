"""Gets an import of list entries ready in a temporary table.

SQLite has one writer at a time, so new passes wait for an import's transaction. This way it is
two statements that the database runs by itself, however many entries there are.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import Column, Connection, MetaData, Table, delete, insert, select

from app.lists.entries import Entry
from app.storage.counters import Counter
from app.storage.entry_rows import entry_values
from app.storage.tables import list_entries

BATCH_ENTRIES = 5000

_STAGED = Table(
    "staged_entries",
    MetaData(),
    *(Column(column.name, column.type) for column in list_entries.c),
    prefixes=["TEMPORARY"],
)


@dataclass(frozen=True, slots=True)
class StagedEntries:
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
