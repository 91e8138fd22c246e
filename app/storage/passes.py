"""Finding, correcting and deleting passes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal
from uuid import UUID

from sqlalchemy import select

from app.lists.entries import Match
from app.storage.database import Database, Scope
from app.storage.deletion import delete_passes, one_step
from app.storage.records import Page, StoredPass
from app.storage.rows import pass_values, stored_pass
from app.storage.search.cursor import Cursor
from app.storage.search.filter import PassFilter
from app.storage.search.query import count_by_hour, find_rows
from app.storage.tables import IS_CORRECTED, IS_OPEN, passes, pictures
from app.storage.writer import update_passes
from pipeline.alphabet import normalise

STREAM_PAGE_SIZE = 1000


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
