"""The audit log. Entries are added, lose an erased plate's text, and go when they are old."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Table,
    delete,
    false,
    func,
    insert,
    literal,
    or_,
    select,
    update,
)

from platewatch.app.accounts.audit import AuditEntry
from platewatch.app.accounts.identity import CallerKind
from platewatch.app.passes.filter import AnyOf, Time, Typed
from platewatch.app.storage.database.base import PAGE_ROWS, AnyRow, Database, Scope
from platewatch.app.storage.database.columns import (
    AnyText,
    Int64,
    from_microseconds,
    to_microseconds,
)
from platewatch.app.storage.database.tables import metadata
from platewatch.pipeline.alphabet import normalise

audit = Table(
    "audit",
    metadata,
    Column("id", Int64, primary_key=True, autoincrement=False),
    Column("actor", AnyText, nullable=False),
    Column("address", AnyText, nullable=False),
    Column("action", AnyText, nullable=False),
    Column("subject", AnyText, nullable=False),
    Column("search_text", AnyText, nullable=False),
    Column("time_us", Int64, nullable=False, index=True),
    Column("states", JSON, nullable=False),
    Column("actor_kind", AnyText),
)


class AuditFilter(BaseModel, frozen=True, extra="forbid"):
    actor: Typed | None = Field(default=None, description="The name of a user or a key.")
    action: AnyOf[Typed] = Field(
        default=(), description="Such as `plate.searched`, or one half, as `list` or `exported`."
    )
    text: Typed | None = Field(
        default=None, description="Part of a plate or a name, in any case and spacing."
    )
    since: Time = None
    until: Time = Field(default=None, description="Up to, but not including.")


class AuditLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def append(self, entries: Sequence[AuditEntry]) -> None:
        rows = [_values(entry) for entry in entries]
        with self._database.write(Scope.AUDIT) as connection:
            first = (connection.scalar(select(func.max(audit.c.id))) or 0) + 1
            connection.execute(insert(audit), [r | {"id": n} for n, r in enumerate(rows, first)])

    def page(self, filter: AuditFilter, limit: int, below: int | None = None) -> list[AuditEntry]:
        """Newest first, of those whose id is `below`."""
        query = select(audit).where(*_conditions(filter)).order_by(audit.c.id.desc()).limit(limit)
        if below is not None:
            query = query.where(audit.c.id < below)
        with self._database.read() as connection:
            return [_entry(row) for row in connection.execute(query)]

    def stream(self, filter: AuditFilter) -> Iterator[AuditEntry]:
        below = None
        while entries := self.page(filter, PAGE_ROWS, below):
            yield from entries
            below = entries[-1].id

    def erase(self, plates: Collection[str]) -> None:
        """They are written as `normalise` writes them."""
        self._database.spend_reserve()
        suspects = select(audit).where(or_(*map(_mentions, plates)))
        entries = map(_entry, self._database.pages(suspects, audit.c.id))
        erased = (new for old in entries if (new := old.without(plates)) != old)
        while some := list(islice(erased, PAGE_ROWS)):
            with self._database.write(Scope.AUDIT) as connection:
                for entry in some:
                    connection.execute(update(audit).filter_by(id=entry.id).values(_values(entry)))
        self._database.scrub()

    def expire(self, now: datetime, kept: timedelta) -> bool:
        """Delete some of the oldest, and say whether more are due.

        They go in order of writing, so one that a wrong clock dated long ago waits its turn.
        """
        cutoff_us, now_us = to_microseconds(now - kept), to_microseconds(now)
        oldest = select(audit.c.id, audit.c.time_us).order_by(audit.c.id).limit(PAGE_ROWS)
        with self._database.read() as connection:
            rows = connection.execute(oldest).all()
        last_due = None
        for id, time_us in rows:
            if cutoff_us <= time_us <= now_us:
                break
            last_due = id if time_us < cutoff_us else last_due
        if last_due is None:
            return False
        with self._database.write(Scope.AUDIT) as connection:
            connection.execute(delete(audit).where(audit.c.id <= last_due))
        return True


def _mentions(text: str) -> ColumnElement[bool]:
    return audit.c.search_text.contains(text, autoescape=True) if text else false()


def _conditions(filter: AuditFilter) -> Iterator[ColumnElement[bool]]:
    if actor := (filter.actor or "").strip():
        yield func.lower(audit.c.actor) == func.lower(literal(actor, AnyText))
    if filter.action:
        dotted = literal(".") + audit.c.action + "."
        yield or_(*(dotted.contains(f".{each}.", autoescape=True) for each in filter.action))
    if (filter.text or "").strip():
        yield _mentions(normalise(filter.text or ""))
    if filter.since:
        yield audit.c.time_us >= to_microseconds(filter.since)
    if filter.until:
        yield audit.c.time_us < to_microseconds(filter.until)


def _values(entry: AuditEntry) -> dict[str, Any]:
    same = ("actor", "actor_kind", "address", "action", "subject", "search_text")
    return {name: getattr(entry, name) for name in same} | {
        "time_us": to_microseconds(entry.time),
        "states": [entry.before, entry.after],
    }


def _entry(row: AnyRow) -> AuditEntry:
    time, kind = from_microseconds(row.time_us), row.actor_kind and CallerKind(row.actor_kind)
    before, after = row.states
    return AuditEntry(
        time, row.actor, kind, row.address, row.action, row.subject, before, after, row.id
    )
