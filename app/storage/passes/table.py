"""Finding, correcting and erasing passes."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from uuid import UUID

from sqlalchemy import Connection, select

from platewatch.app.lists.entries import Match
from platewatch.app.passes.filter import PassFilter
from platewatch.app.passes.records import Event, EventKind, Facet, MediaKind, Page, StoredPass
from platewatch.app.storage import log
from platewatch.app.storage.database.base import AnyRow, Database, Scope
from platewatch.app.storage.database.tables import IS_OPEN, media, passes
from platewatch.app.storage.names import Names
from platewatch.app.storage.passes.rows import pass_values, stored_pass
from platewatch.app.storage.passes.writer import Rows, delete_passes, one_step, update_passes
from platewatch.app.storage.search.query import Cursor, count_by_period, find_rows
from platewatch.pipeline.alphabet import normalise

STREAM_PAGE_SIZE = 1000


class Passes:
    def __init__(self, database: Database, names: Names) -> None:
        self._database = database
        self._names = names

    def get(self, id: UUID) -> StoredPass | None:
        with self._database.read() as connection:
            row = _row(connection, id)
        return stored_pass(row) if row else None

    def media(self, id: UUID, kind: MediaKind) -> bytes | None:
        query = select(media.c.content).filter_by(kind=kind).join(passes).where(passes.c.id == id)
        with self._database.read() as connection:
            content: bytes | None = connection.scalar(query)
        return content

    def search(self, filter: PassFilter, limit: int, cursor: str | None = None) -> Page:
        """Newest first, by `first_seen`."""
        before, filter = Cursor.decode(cursor) if cursor else None, self._names.widened(filter)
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

    def count(self, filter: PassFilter, step: timedelta) -> list[int]:
        """The passes in each step from the filter's `since` to its `until`."""
        filter = self._names.widened(filter)
        with self._database.read() as connection:
            return count_by_period(connection, filter, step)

    def still_open(self) -> list[StoredPass]:
        rows = self._database.pages(select(passes).where(IS_OPEN), passes.c.number)
        return [stored_pass(row) for row in rows]

    def look_alikes(self, text: str) -> Counter[str]:
        """How many passes have this text, and each that differs by twins or by one character."""
        similar = self.stream(_whole_plate(text).changed(fuzzy=True))
        return Counter(pass_.plate.text for pass_ in similar)

    def correct(self, id: UUID, text: str, matches: tuple[Match, ...]) -> StoredPass | None:
        """Correcting a pass to the text as it was read undoes the correction."""

        def corrected(old: StoredPass) -> StoredPass:
            if text == old.as_read.text:
                return replace(old, correction=None, lists_as_corrected=())
            return replace(old, correction=text, lists_as_corrected=matches, is_confirmed=False)

        return self._change(id, corrected)

    def confirm(self, id: UUID, is_confirmed: bool = True) -> StoredPass | None:
        """Note that a person has found the read right."""
        return self._change(id, lambda old: replace(old, is_confirmed=is_confirmed))

    def delete(self, id: UUID) -> bool:
        """With its media and events. False if there is no such pass."""
        deleted = self._erase([id])
        self._database.scrub()
        return bool(deleted)

    def delete_plate(self, text: str) -> int:
        """Every pass of this very text, in any case and spacing. Returns how many there were."""
        twins = self.stream(_whole_plate(text))
        ids = [pass_.id for pass_ in twins if pass_.plate.text == normalise(text)]
        total = 0
        for start in range(0, len(ids), STREAM_PAGE_SIZE):
            while deleted := self._erase(ids[start : start + STREAM_PAGE_SIZE]):
                total += deleted
        self._database.scrub()
        return total

    def _change(self, id: UUID, change: Callable[[StoredPass], StoredPass]) -> StoredPass | None:
        with self._database.write(Scope.PASSES) as connection:
            if not (row := _row(connection, id)):
                return None
            new = change(old := stored_pass(row))
            update_passes(connection, [(row._asdict(), row._asdict() | pass_values(new))])
            if new.correction != old.correction:
                log.append(connection, [Event(EventKind.CORRECTED, new)])
        return new

    def _erase(self, ids: list[UUID]) -> int:
        """The first few of them that are there."""
        self._database.spend_reserve()
        with self._database.write(Scope.PASSES) as connection:
            rows: Rows = connection.execute(select(passes).where(passes.c.id.in_(ids))).all()
            delete_passes(connection, rows := one_step(rows))
            log.append(connection, [_deletion(stored_pass(row)) for row in rows])
        return len(rows)


def _row(connection: Connection, id: UUID) -> AnyRow | None:
    return connection.execute(select(passes).filter_by(id=id)).first()


def _whole_plate(text: str) -> PassFilter:
    # Separators alone match nothing, where no text at all would match everything.
    return PassFilter().changed(text=normalise(text) or "-")


def _deletion(pass_: StoredPass) -> Event:
    """It keeps nothing of the vehicle."""
    facts = {"id": str(pass_.id), "camera": pass_.camera}
    return Event(EventKind.DELETED, None, facts, Facet.CAMERA.tags(pass_.camera, pass_.camera_id))
