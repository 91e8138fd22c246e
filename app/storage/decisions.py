"""What rules decided. The same rows are the queue of log entries that wait to be sent."""

from collections import Counter as Tally
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from sqlalchemy import (
    Column,
    Connection,
    ForeignKey,
    Index,
    Table,
    Uuid,
    bindparam,
    delete,
    func,
    insert,
    select,
    text,
    update,
)

from platewatch.app.passes.records import Event
from platewatch.app.rules.decisions import Decision, Outcome
from platewatch.app.storage.database.base import AnyRow, Database, Scope, Values
from platewatch.app.storage.database.columns import (
    AnyText,
    Int64,
    from_microseconds,
    to_microseconds,
)
from platewatch.app.storage.database.tables import bookmarks, events, metadata, passes
from platewatch.app.storage.passes.rows import stored_event

KEEP_UNATTACHED = timedelta(days=30)
"""A decision with neither a pass nor an event has nothing else to be deleted with."""

# A query uses a partial index only if it has the very same condition.
_IS_OPEN = text("outcome IN ('sending', 'waiting', 'refused', 'halted')")
_TEXTS = ("rule_id", "rule", "subject", "verb", "grounds", "outcome", "detail")

decisions = Table(
    "decisions",
    metadata,
    Column("id", Uuid, primary_key=True),
    *(Column(name, AnyText, nullable=False) for name in _TEXTS),
    Column("at_us", Int64, nullable=False),
    Column("pass_id", ForeignKey(passes.c.id, ondelete="CASCADE"), index=True),
    Column("seq", ForeignKey(events.c.seq, ondelete="CASCADE"), index=True),
    Index(None, "rule_id", "at_us"),
    Index(None, "subject", "at_us"),
    Index(
        "open_decisions",
        *("rule_id", "outcome", "seq"),
        sqlite_where=_IS_OPEN,
        postgresql_where=_IS_OPEN,
    ),
)

_PLAIN = [field.name for field in fields(Decision) if field.name not in ("at", "outcome")]
_PLACES = select(bookmarks).where(bookmarks.c.reader.in_(bindparam("readers")))
_ADVANCE = (
    update(bookmarks)
    .where(bookmarks.c.reader.in_(bindparam("readers")), bookmarks.c.seq < bindparam("place"))
    .values(seq=bindparam("place"))
)
_QUEUED = (
    select(decisions, events.c.details, *passes.c["picture_bytes", "clip_bytes"])
    .join_from(decisions, events)
    .outerjoin(passes, events.c.pass_number == passes.c.number)
    .where(_IS_OPEN, decisions.c.rule_id == bindparam("rule_id"))
    .where(decisions.c.outcome == bindparam("outcome"), decisions.c.seq > bindparam("after"))
    .order_by(decisions.c.seq)
    .limit(bindparam("limit"))
)
_END = update(decisions).where(decisions.c.id == bindparam("ended"))


class Claim:
    """A transaction that moves places in the log on. Whoever moves one past an event owns it."""

    def __init__(self, connection: Connection, readers: Collection[str]) -> None:
        self.places = _places(connection, readers)
        """Where they were."""
        self._connection = connection

    def earlier(self, subjects: Collection[str], since: datetime) -> list[Decision]:
        return _earlier(self._connection, subjects, since)

    def record(self, new: Sequence[Decision]) -> set[UUID]:
        """Returns the ids of all but those whose pass was deleted meanwhile."""
        return _insert(self._connection, new)


class Decisions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def places(self, readers: Collection[str]) -> dict[str, int]:
        with self._database.read() as connection:
            return _places(connection, readers)

    def start_place(self, reader: str, seq: int) -> None:
        """Unless another process has just done so."""
        with self._database.write(Scope.PASSES) as connection:
            if not _places(connection, [reader]):
                connection.execute(insert(bookmarks).values(reader=reader, seq=seq))

    @contextmanager
    def claim(self, readers: Collection[str], seq: int) -> Iterator[Claim]:
        """In the scope of passes, so that none is deleted under it."""
        with self._database.write(Scope.PASSES) as connection:
            yield (claim := Claim(connection, readers))
            connection.execute(_ADVANCE, {"readers": list(readers), "place": seq})
            if new := [
                {"reader": name, "seq": seq} for name in readers if name not in claim.places
            ]:
                connection.execute(insert(bookmarks), new)

    def save(self, changed: Sequence[Decision], forgotten: Sequence[UUID] = ()) -> set[UUID]:
        """Returns the ids of those that are stored now, which needs their pass to be."""
        with self._database.write(Scope.PASSES) as connection:
            known = _present(connection, decisions.c.id, [each.id for each in changed])
            ends = [
                {"ended": each.id, "outcome": each.outcome, "detail": each.detail}
                for each in changed
                if each.id in known
            ]
            if ends:
                connection.execute(_END, ends)
            if forgotten:
                connection.execute(delete(decisions).where(decisions.c.id.in_(forgotten)))
            new = [each for each in changed if each.id not in known]
            for each in new:
                if not (each.pass_id or each.seq):
                    _expire_unattached(connection, each)
            return known | _insert(connection, new)

    def of_pass(self, pass_id: UUID) -> list[Decision]:
        query = select(decisions).filter_by(pass_id=pass_id).order_by(*decisions.c["at_us", "rule"])
        with self._database.read() as connection:
            return list(map(_decision, connection.execute(query)))

    def latest(self, rule_id: str, limit: int) -> list[Decision]:
        query = select(decisions).filter_by(rule_id=rule_id).order_by(decisions.c.at_us.desc())
        with self._database.read() as connection:
            return list(map(_decision, connection.execute(query.limit(limit))))

    def earlier(self, subjects: Collection[str], since: datetime) -> list[Decision]:
        with self._database.read() as connection:
            return _earlier(connection, subjects, since)

    def queued(
        self, rule_id: str, outcome: Outcome, after: int, limit: int
    ) -> list[tuple[Decision, Event]]:
        """A rule's log entries in one open state, in order."""
        bounds = {"rule_id": rule_id, "outcome": outcome, "after": after, "limit": limit}
        with self._database.read() as connection:
            rows = connection.execute(_QUEUED, bounds).all()
        return [(_decision(row), stored_event(row)) for row in rows]

    def count_open(self) -> Tally[tuple[str, Outcome]]:
        """By rule and outcome."""
        groups = decisions.c["rule_id", "outcome"]
        query = select(*groups, func.count().label("total")).where(_IS_OPEN).group_by(*groups)
        with self._database.read() as connection:
            rows = connection.execute(query).all()
        return Tally({(row.rule_id, Outcome(row.outcome)): row.total for row in rows})

    def send_again(self, rule_id: str) -> int:
        """Queue what was refused, and lift a halt."""
        with self._database.write(Scope.PASSES) as connection:
            return _move(connection, rule_id, [Outcome.REFUSED, Outcome.HALTED], Outcome.WAITING)

    def discard_refused(self, rule_id: str) -> int:
        with self._database.write(Scope.PASSES) as connection:
            refused = update(decisions).where(*_open(rule_id, [Outcome.REFUSED]))
            return connection.execute(refused.values(outcome=Outcome.FAILED)).rowcount

    def close_interrupted(self, before: datetime | None = None) -> None:
        """Commands whose process died. Nobody knows whether they left, so they are never resent."""
        sending = update(decisions).where(_IS_OPEN, decisions.c.outcome == Outcome.SENDING)
        if before:
            sending = sending.where(decisions.c.at_us < to_microseconds(before))
        end = {"outcome": Outcome.UNCONFIRMED, "detail": "the service stopped while sending"}
        with self._database.write(Scope.PASSES) as connection:
            connection.execute(sending.values(end))


def resume(connection: Connection, rule_id: str) -> None:
    _move(connection, rule_id, [Outcome.HALTED], Outcome.WAITING)


def abandon(connection: Connection, rule_id: str, why: str) -> None:
    queued = [Outcome.WAITING, Outcome.REFUSED, Outcome.HALTED]
    _move(connection, rule_id, queued, Outcome.SKIPPED, why)


def _move(
    connection: Connection, rule_id: str, old: list[Outcome], new: Outcome, detail: str = ""
) -> int:
    chosen = update(decisions).where(*_open(rule_id, old))
    return connection.execute(chosen.values(outcome=new, detail=detail)).rowcount


def _open(rule_id: str, outcomes: list[Outcome]) -> list[Any]:
    return [_IS_OPEN, decisions.c.rule_id == rule_id, decisions.c.outcome.in_(outcomes)]


def _places(connection: Connection, readers: Collection[str]) -> dict[str, int]:
    return {row.reader: row.seq for row in connection.execute(_PLACES, {"readers": list(readers)})}


def _earlier(connection: Connection, subjects: Collection[str], since: datetime) -> list[Decision]:
    recent = decisions.c.subject.in_(subjects), decisions.c.at_us > to_microseconds(since)
    return list(map(_decision, connection.execute(select(decisions).where(*recent))))


def _insert(connection: Connection, new: Sequence[Decision]) -> set[UUID]:
    # An event is deleted with its pass, so the one proves the other.
    seqs = _present(connection, events.c.seq, [each.seq for each in new if each.seq])
    unlogged = [each.pass_id for each in new if each.pass_id and not each.seq]
    pass_ids = {None, *_present(connection, passes.c.id, unlogged)}
    kept = [each for each in new if (each.seq in seqs if each.seq else each.pass_id in pass_ids)]
    if kept:
        connection.execute(insert(decisions), list(map(_values, kept)))
    return {each.id for each in kept}


def _present(connection: Connection, key: Column[Any], wanted: Sequence[object]) -> set[Any]:
    return set(connection.scalars(select(key).where(key.in_(set(wanted))))) if wanted else set()


def _expire_unattached(connection: Connection, newest: Decision) -> None:
    theirs = delete(decisions).filter_by(rule_id=newest.rule_id, pass_id=None, seq=None)
    connection.execute(
        theirs.where(decisions.c.at_us < to_microseconds(newest.at - KEEP_UNATTACHED))
    )


def _values(decision: Decision) -> Values:
    plain = {name: getattr(decision, name) for name in _PLAIN}
    return plain | {"at_us": to_microseconds(decision.at), "outcome": decision.outcome}


def _decision(row: AnyRow) -> Decision:
    plain = {name: getattr(row, name) for name in _PLAIN}
    return Decision(**plain, at=from_microseconds(row.at_us), outcome=Outcome(row.outcome))
