"""The stored rules. They hold the ids of cameras, zones and lists, and so outlast a rename."""

from collections.abc import Callable
from uuid import uuid4

from sqlalchemy import JSON, Column, Connection, Table, delete, func, insert, or_, select, update

from platewatch.app.errors import UsageError
from platewatch.app.rules.actions import REVEAL
from platewatch.app.rules.rule import ActiveRule, Rule
from platewatch.app.storage.database.base import AnyRow, Database, Scope, Values, announce
from platewatch.app.storage.database.columns import AnyText, Int64
from platewatch.app.storage.database.tables import Counter, metadata
from platewatch.app.storage.decisions import Decisions, abandon, resume
from platewatch.app.storage.errors import NameTakenError

MAX_RULES = 10_000

rules = Table(
    "rules",
    metadata,
    Column("id", AnyText, primary_key=True),
    Column("key", AnyText, nullable=False, unique=True, index=True),  # the name, in lower case
    Column("revision", Int64, nullable=False),
    Column("since_seq", Int64, nullable=False),
    Column("config", JSON, nullable=False),
)


class Rules:
    """A reference is a rule's id, or its name in any letter case.

    A change counts as one of names, so `Names.directory` tells of both with one query.
    """

    def __init__(self, database: Database) -> None:
        self.decisions = Decisions(database)
        self._database = database
        self._loaded: dict[int, ActiveRule] = {}

    def all(self) -> list[ActiveRule]:
        """By name. A rule that has not changed is the same object as before."""
        loaded = dict(self._loaded)
        with self._database.snapshot() as connection:
            revisions = connection.scalars(select(rules.c.revision).order_by(rules.c.key)).all()
            if new := set(revisions) - loaded.keys():
                rows = connection.execute(select(rules).where(rules.c.revision >= min(new)))
                loaded |= {row.revision: _active(row) for row in rows}
        self._loaded = current = {revision: loaded[revision] for revision in revisions}
        return list(current.values())

    def get(self, reference: str) -> ActiveRule | None:
        with self._database.read() as connection:
            row = _row(connection, reference)
        return _active(row) if row else None

    def create(self, rule: Rule) -> ActiveRule:
        """It acts on the events from now on."""
        id = str(uuid4())
        with self._database.write(Scope.RULES) as connection:
            if connection.scalar(select(func.count()).select_from(rules)) == MAX_RULES:
                raise UsageError(f"there are {MAX_RULES} rules already")
            since_seq = Counter.EVENTS.read(connection)
            connection.execute(insert(rules).values(_values(connection, id, rule, since_seq)))
        return ActiveRule(id, rule, since_seq)

    def change(self, reference: str, change: Callable[[Rule], Rule]) -> ActiveRule | None:
        with self._database.write(Scope.RULES) as connection:
            if not (row := _row(connection, reference)):
                return None
            new = change(old := _active(row).rule)
            since_seq = row.since_seq if old.enabled else Counter.EVENTS.read(connection)
            values = _values(connection, row.id, new, since_seq)
            connection.execute(update(rules).filter_by(id=row.id).values(values))
            if new.is_command:
                abandon(connection, row.id, "the rule became a command")
            elif new.do != old.do:
                resume(connection, row.id)
        return ActiveRule(row.id, new, since_seq)

    def delete(self, reference: str) -> bool:
        """Passes keep what it decided."""
        with self._database.write(Scope.RULES) as connection:
            if row := _row(connection, reference):
                connection.execute(delete(rules).filter_by(id=row.id))
                abandon(connection, row.id, "the rule was deleted")
                _note_change(connection)
        return row is not None


def _row(connection: Connection, reference: str) -> AnyRow | None:
    has_id = rules.c.id == reference
    named = select(rules).where(or_(has_id, rules.c.key == reference.casefold()))
    return connection.execute(named.order_by(has_id.desc())).first()


def _active(row: AnyRow) -> ActiveRule:
    return ActiveRule(row.id, Rule.model_validate(row.config), row.since_seq)


def _values(connection: Connection, id: str, rule: Rule, since_seq: int) -> Values:
    if (holder := _row(connection, rule.name)) and holder.id != id:
        raise NameTakenError(f"there is already a rule named {holder.config['name']!r}")
    return {
        "id": id,
        "key": rule.name.casefold(),
        "revision": _note_change(connection),
        "since_seq": since_seq,
        "config": rule.model_dump(mode="json", context=REVEAL, exclude_defaults=True),
    }


def _note_change(connection: Connection) -> int:
    announce(connection)
    return Counter.NAMES_REVISION.add(connection, 1)
