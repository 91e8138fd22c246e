"""Finding, correcting and deleting passes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Literal
from uuid import UUID

from sqlalchemy import Connection, delete, insert, select, update

from platewatch.app.lists.entries import Match
from platewatch.app.passes.records import Page, StoredPass
from platewatch.app.storage.database.base import AnyRow, Database, Scope
from platewatch.app.storage.database.tables import (
    IS_CORRECTED,
    IS_OPEN,
    Counter,
    dismissed_passes,
    passes,
    pictures,
)
from platewatch.app.storage.passes.rows import pass_values, stored_pass
from platewatch.app.storage.passes.writer import update_passes
from platewatch.app.storage.search import index
from platewatch.app.storage.search.filter import PassFilter
from platewatch.app.storage.search.query import Cursor, count_by_hour, find_rows
from platewatch.pipeline.alphabet import normalise

Rows = Sequence[AnyRow]

STEP_PICTURE_BYTES = 4_000_000
STREAM_PAGE_SIZE = 1000


def one_step(rows: Rows, enough_bytes: float = math.inf) -> Rows:
    """The first few. Deleting is writing: new passes wait for it, and it needs room on the disk."""
    bytes_before = accumulate((row.picture_bytes for row in rows), initial=0)
    limit = min(enough_bytes, STEP_PICTURE_BYTES)
    return [row for row, before in zip(rows, bytes_before, strict=False) if before < limit]


def delete_passes(connection: Connection, rows: Rows) -> None:
    """Their pictures and events go with them, by the tables' foreign keys."""
    if not rows:
        return
    connection.execute(delete(passes).where(passes.c.number.in_([row.number for row in rows])))
    index.update(connection, [(row._asdict(), None) for row in rows])
    Counter.PICTURE_BYTES.add(connection, -sum(row.picture_bytes for row in rows))
    if in_view := [{"id": row.id} for row in rows if row.is_open]:
        connection.execute(insert(dismissed_passes), in_view)


def delete_pictures(connection: Connection, rows: Rows) -> None:
    if not rows:
        return
    numbers = [row.number for row in rows]
    connection.execute(delete(pictures).where(pictures.c.pass_number.in_(numbers)))
    connection.execute(update(passes).where(passes.c.number.in_(numbers)).values(picture_bytes=0))
    Counter.PICTURE_BYTES.add(connection, -sum(row.picture_bytes for row in rows))


class Passes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, id: UUID) -> StoredPass | None:
        with self._database.read() as connection:
            row = connection.execute(select(passes).filter_by(id=id)).first()
        return stored_pass(row) if row else None

    def picture(self, id: UUID, kind: Literal["plate", "frame"]) -> bytes | None:
        """A JPEG, unless the pass has none."""
        with self._database.read() as connection:
            query = select(pictures.c[kind]).join(passes).where(passes.c.id == id)
            jpeg: bytes | None = connection.scalar(query)
        return jpeg

    def search(self, filter: PassFilter, limit: int, cursor: str | None = None) -> Page:
        """Newest first, by `first_seen`."""
        before = Cursor.decode(cursor) if cursor else None
        with self._database.read() as connection:
            rows = find_rows(connection, filter, limit + 1, before)
        more = len(rows) > limit
        last = Cursor(rows[limit - 1].first_seen_us, rows[limit - 1].number) if more else None
        return Page([stored_pass(row) for row in rows[:limit]], last.encode() if last else None)

    def stream(self, filter: PassFilter) -> Iterator[StoredPass]:
        """All that match, a page at a time. Between pages it holds no connection."""
        page = self.search(filter, STREAM_PAGE_SIZE)
        yield from page.items
        while page.next:
            page = self.search(filter, STREAM_PAGE_SIZE, page.next)
            yield from page.items

    def corrected(self) -> Iterator[StoredPass]:
        rows = self._database.pages(select(passes).where(IS_CORRECTED), passes.c.number)
        return map(stored_pass, rows)

    def count_by_hour(self, filter: PassFilter) -> list[int]:
        """The passes in each hour from the filter's `since` to its `until`."""
        with self._database.read() as connection:
            return count_by_hour(connection, filter)

    def still_open(self) -> list[StoredPass]:
        rows = self._database.pages(select(passes).where(IS_OPEN), passes.c.number)
        return [stored_pass(row) for row in rows]

    def correct(self, id: UUID, text: str, matches: tuple[Match, ...]) -> StoredPass | None:
        """Correcting a pass to the text as it was read undoes the correction."""
        with self._database.write(Scope.PASSES) as connection:
            if not (row := connection.execute(select(passes).filter_by(id=id)).first()):
                return None
            old = stored_pass(row)
            new = replace(old, correction=None if text == old.as_read.text else text, lists=matches)
            update_passes(connection, [(row._asdict(), row._asdict() | pass_values(new))])
        return new

    def delete(self, id: UUID) -> bool:
        """With its pictures and events. False if there is no such pass."""
        with self._database.write(Scope.PASSES) as connection:
            rows = connection.execute(select(passes).filter_by(id=id)).all()
            delete_passes(connection, rows)
        self._database.scrub()
        return bool(rows)

    def delete_plate(self, text: str) -> int:
        """Every pass of one plate, however it is typed. Returns how many there were."""
        # Separators alone match nothing, where no text at all would match everything.
        filter = PassFilter(text=normalise(text) or "-")
        total = 0
        while deleted := self._delete_some(filter):
            total += deleted
        self._database.scrub()
        return total

    def _delete_some(self, filter: PassFilter) -> int:
        with self._database.write(Scope.PASSES) as connection:
            rows = one_step(find_rows(connection, filter, STREAM_PAGE_SIZE))
            delete_passes(connection, rows)
        return len(rows)
