"""Every name that a camera, zone or list has had. Through them, references outlast a rename."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from sqlalchemy import Connection, delete, insert, select, update

from platewatch.app.passes.filter import NAMED_FACETS, PassFilter
from platewatch.app.passes.records import Facet
from platewatch.app.storage.database.base import Database, Scope
from platewatch.app.storage.database.tables import Counter, names
from platewatch.app.storage.errors import NoSuchNameError

Filter = TypeVar("Filter", bound=PassFilter)


@dataclass(frozen=True, slots=True)
class Named:
    id: str
    name: str
    owner: str = ""
    """For a zone, its camera's id."""


@dataclass(frozen=True, slots=True)
class Directory:
    """The names at one moment. A reference is an id, or a name in any letter case."""

    current: dict[Facet, list[Named]]
    former: dict[Facet, list[Named]]
    """Those given up last come first."""

    def ids(self, facet: Facet, reference: str) -> list[str]:
        """Of all that have this name now, or else of the one that had it last."""
        key = reference.casefold()
        now, before = (
            [named.id for named in holders[facet] if key in (named.id, named.name.casefold())]
            for holders in (self.current, self.former)
        )
        return now or before[:1]

    def name(self, facet: Facet, id: str) -> str:
        """Its present name, or its last."""
        known = self.current[facet] + self.former[facet]
        return next((named.name for named in known if named.id == id), id)

    def exists(self, facet: Facet, reference: str) -> bool:
        ids = self.ids(facet, reference)
        return any(named.id in ids for named in self.current[facet])

    def widened(self, filter: Filter) -> Filter:
        """For searches and subscribers: a name means its holder, and any that had it then."""
        wide = {
            field: (*references, *self._all_ids(facet, references))
            for field, facet, references in _references(filter)
        }
        return filter.changed(**wide)

    def pinned(self, filter: Filter) -> Filter:
        """For storing: with ids alone. It refuses a reference to nothing."""
        if unmatched := self.unmatched(filter):
            raise NoSuchNameError(unmatched[0])
        ids = {field: self._all_ids(facet, given) for field, facet, given in _references(filter)}
        return filter.changed(**ids)

    def spelled(self, filter: Filter) -> Filter:
        """For showing: with present names in place of ids."""
        spelled = {
            field: tuple(dict.fromkeys(self.name(facet, id) for id in ids))
            for field, facet, ids in _references(filter)
        }
        return filter.changed(**spelled)

    def unmatched(self, filter: PassFilter) -> list[str]:
        """A line for each reference to something that is not there."""
        return [
            f"there is no {facet} named {self.name(facet, reference)!r}"
            for _, facet, references in _references(filter)
            for reference in references
            if not self.exists(facet, reference)
        ]

    def _all_ids(self, facet: Facet, references: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(id for given in references for id in self.ids(facet, given)))


def _references(filter: PassFilter) -> Iterator[tuple[str, Facet, tuple[str, ...]]]:
    named = (field for field in NAMED_FACETS if field in type(filter).model_fields)
    return ((field, NAMED_FACETS[field], getattr(filter, field)) for field in named)


def set_names(connection: Connection, facet: Facet, present: Iterable[Named]) -> None:
    """Note all there are of one kind, in the transaction that changes them."""
    # Taking the revision first makes writers of any scope take turns.
    revision = Counter.NAMES_REVISION.add(connection, 1)
    connection.execute(update(names).filter_by(facet=facet).values(is_current=False))
    for named in present:
        row = {"facet": facet, "id": named.id, "name": named.name}
        connection.execute(delete(names).filter_by(**row))
        connection.execute(
            insert(names).values(**row, owner=named.owner, is_current=True, revision=revision)
        )


class Names:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._cached: tuple[int, Directory] | None = None

    def directory(self) -> Directory:
        """The same object until a name changes, in any process."""
        with self._database.read() as connection:
            revision = Counter.NAMES_REVISION.read(connection)
            if not self._cached or self._cached[0] != revision:
                self._cached = revision, _load(connection)
            return self._cached[1]

    def widened(self, filter: Filter) -> Filter:
        """As `Directory.widened`, with no query if the filter names nothing."""
        has_names = any(references for *_, references in _references(filter))
        return self.directory().widened(filter) if has_names else filter

    def note(self, facet: Facet, present: Iterable[Named]) -> None:
        """As `set_names`. It writes only if they differ from those noted."""
        if (present := set(present)) != set(self.directory().current[facet]):
            with self._database.write(Scope.CAMERAS) as connection:
                set_names(connection, facet, present)


def _load(connection: Connection) -> Directory:
    directory = Directory({facet: [] for facet in Facet}, {facet: [] for facet in Facet})
    for row in connection.execute(select(names).order_by(names.c.revision.desc(), names.c.name)):
        holders = directory.current if row.is_current else directory.former
        holders[Facet(row.facet)].append(Named(row.id, row.name, row.owner))
    return directory
