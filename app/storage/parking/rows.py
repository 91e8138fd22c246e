"""The car parks' tables, and one site's rows in them."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any
from uuid import UUID

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    Float,
    ForeignKey,
    Index,
    Integer,
    Select,
    Table,
    TextClause,
    Uuid,
    bindparam,
    delete,
    func,
    insert,
    select,
    text,
    update,
)

from platewatch.app.parking.pairing import Read
from platewatch.app.parking.records import SECOND_US, Site, SiteConfig, Status, Visit
from platewatch.app.passes.records import StoredPass
from platewatch.app.storage.database.base import AnyRow, Values
from platewatch.app.storage.database.columns import AnyText, Int64
from platewatch.app.storage.database.tables import metadata, passes
from platewatch.app.storage.passes.rows import stored_pass

QUARTER_US = 900 * SECOND_US
"""Every time zone's days begin on a quarter of an hour."""

# A query uses a partial index only if it has the very same condition.
IS_OVERSTAY = text("is_overstay")
IS_UNDATED = text("is_undated")
HAS_LOST_A_PASS = text(
    "((entry_number IS NULL AND entered_us IS NOT NULL)"
    " OR (exit_number IS NULL AND exited_us IS NOT NULL))"
)
_FLAGS = [each.name for each in fields(Visit) if each.type is bool]


def _partial_index(name: str, condition: TextClause, *columns: str) -> Index:
    return Index(name, *columns, sqlite_where=condition, postgresql_where=condition)


def _site_id(**options: Any) -> Column[str]:
    return Column("site_id", ForeignKey("sites.id", ondelete="CASCADE"), nullable=False, **options)


def _pass_number(name: str, ondelete: str, **options: Any) -> Column[int]:
    return Column(name, ForeignKey(passes.c.number, ondelete=ondelete), **options)


sites = Table(
    "sites",
    metadata,
    Column("id", AnyText, primary_key=True),
    Column("config", JSON, nullable=False),
    Column("seq", Int64, nullable=False),
    Column("inside", Integer, nullable=False),
    Column("unidentified", Integer, nullable=False),
)

visits = Table(
    "visits",
    metadata,
    Column("id", Uuid, primary_key=True),
    _site_id(),
    Column("status", AnyText, nullable=False),
    Column("at_us", Int64, nullable=False),
    _pass_number("entry_number", "SET NULL", index=True),
    _pass_number("exit_number", "SET NULL", index=True),
    *(Column(name, Int64) for name in ("entered_us", "exited_us", "ended_us")),
    Column("ending", AnyText),
    Column("ended_by", Uuid),
    Column("odds", Float, nullable=False),
    *(Column(name, Boolean, nullable=False) for name in _FLAGS),
    # It has all that reports add up, so that they read no row.
    Index("visits_by_status", "site_id", "status", "at_us", "exited_us", "is_overstay"),
    Index("visits_by_time", "site_id", "at_us"),
    _partial_index("overstays", IS_OVERSTAY, "site_id", "at_us"),
    _partial_index("undated_visits", IS_UNDATED, "site_id"),
    _partial_index("broken_visits", HAS_LOST_A_PASS, "site_id"),
    _partial_index("reentered_visits", text("ended_by IS NOT NULL"), "ended_by"),
)

# Finds the passes that may yet be paired, by their reads. Its rows go with their pass.
visit_keys = Table(
    "visit_keys",
    metadata,
    Column("key", AnyText, primary_key=True),
    _site_id(primary_key=True),
    _pass_number("pass_number", "CASCADE", primary_key=True, index=True),
    Column("until_us", Int64, nullable=False, index=True),
)

# Texts that were read at both ends of a visit, each with the last exit that had it.
known_plates = Table(
    "known_plates",
    metadata,
    Column("key", AnyText, primary_key=True),
    _pass_number("pass_number", "CASCADE", nullable=False, index=True),
)

# The count as it was shown, for each quarter of an hour in which it changed.
occupancy = Table(
    "occupancy",
    metadata,
    _site_id(primary_key=True),
    Column("start_us", Int64, primary_key=True, autoincrement=False),
    Column("peak", Integer, nullable=False),
    Column("last", Integer, nullable=False),
)

_SITES = select(sites)
_AT_SITE = visits.c.site_id == bindparam("site")
_UNINDEXED_AT_SITE = visits.c.site_id + "" == bindparam("site")  # or the planner walks the site
_PASS_COLUMNS = passes.c["number", "details", "picture_bytes", "clip_bytes"]
_KEYS_OF_PASS = (
    visit_keys.c.site_id + "" == bindparam("site"),
    visit_keys.c.pass_number == bindparam("number"),
)
_SHARING_A_KEY = select(visit_keys.c.pass_number).where(
    visit_keys.c.key.in_(bindparam("keys")), visit_keys.c.site_id == bindparam("site")
)
_PASSES = select(*_PASS_COLUMNS).where(passes.c.number.in_(bindparam("numbers")))
_OF_PASSES = select(visits).where(
    _UNINDEXED_AT_SITE,
    visits.c.entry_number.in_(bindparam("numbers"))
    | visits.c.exit_number.in_(bindparam("numbers")),
)
_OF_SITE = select(visits).where(_AT_SITE)
_WITH_ID = select(visits).where(_UNINDEXED_AT_SITE, visits.c.id == bindparam("id"))
_ENDED_BY = select(visits).where(visits.c.ended_by == bindparam("id"))
_BROKEN = _OF_SITE.where(HAS_LOST_A_PASS).limit(bindparam("limit"))
_UNJUDGED = (
    _OF_SITE.filter_by(status=Status.INSIDE, is_overstay=False, is_exempt=False)
    .where(visits.c.at_us < bindparam("before_us"))
    .limit(bindparam("limit"))
)
_PASS_ROW = select(
    passes.c.number, (passes.c.age_from_us == passes.c.last_seen_us).label("is_dated_rightly")
).where(passes.c.id == bindparam("id"))
_KNOWN = select(known_plates.c.key).where(known_plates.c.key.in_(bindparam("keys")))
_FORGET = delete(known_plates).where(known_plates.c.key == bindparam("text"))
_COUNT = select(func.count()).where(_AT_SITE, visits.c.status == Status.INSIDE)
_SAVE_SITE = update(sites).where(sites.c.id == bindparam("site"))
_ADD, _ADD_KEYS, _ADD_KNOWN = insert(visits), insert(visit_keys), insert(known_plates)
_UPDATE = update(visits).where(visits.c.id == bindparam("changed"))
_DELETE = delete(visits).where(visits.c.id == bindparam("deleted"))
_DROP_KEYS = delete(visit_keys).where(*_KEYS_OF_PASS)
_SHORTEN_KEYS = update(visit_keys).where(*_KEYS_OF_PASS)
_NOTE_COUNT = text(
    "INSERT INTO occupancy VALUES (:site, :start_us, :peak, :last) "
    "ON CONFLICT (site_id, start_us) DO UPDATE SET last = :last, "
    "peak = CASE WHEN occupancy.peak > :last THEN occupancy.peak ELSE :last END"
)


def all_sites(connection: Connection) -> list[Site]:
    """By name."""
    rows = connection.execute(_SITES).mappings()
    found = (Site(**{**row, "config": SiteConfig.model_validate(row["config"])}) for row in rows)
    return sorted(found, key=lambda site: site.name.casefold())


def visit_of(row: AnyRow) -> Visit:
    values = row._asdict()
    values.update(status=Status(row.status), ending=row.ending and Status(row.ending))
    del values["at_us"]
    return Visit(**values)


def pass_row(connection: Connection, id: UUID) -> AnyRow | None:
    """With its `number` and `is_dated_rightly`."""
    return connection.execute(_PASS_ROW, {"id": id}).first()


def passes_by_number(
    connection: Connection, numbers: Iterable[int | None]
) -> dict[int, StoredPass]:
    rows = connection.execute(_PASSES, {"numbers": list(filter(None, numbers))})
    return {row.number: stored_pass(row) for row in rows}


@dataclass(frozen=True)
class Crossing:
    """A visit's entry or its exit."""

    visit: Visit
    number: int
    pass_: StoredPass

    @property
    def is_entry(self) -> bool:
        return self.number == self.visit.entry_number

    @property
    def at_us(self) -> int:
        return (self.visit.entered_us if self.is_entry else self.visit.exited_us) or 0

    @property
    def is_lone_exit(self) -> bool:
        return self.visit.status in (Status.NO_ENTRY, Status.DOUBTFUL)

    @property
    def is_doubtful(self) -> bool:
        return self.visit.status == Status.DOUBTFUL

    @cached_property
    def read(self) -> Read:
        return Read.of(self.pass_.plate)


class SiteRows:
    """One site's visits, and what finds them, on one connection."""

    def __init__(self, connection: Connection, site_id: str) -> None:
        self._connection = connection
        self._site_id = site_id

    def _run(self, statement: Any, **parameters: object) -> Any:
        return self._connection.execute(statement, {"site": self._site_id} | parameters)

    def _visits(self, query: Select[*tuple[Any, ...]], **parameters: object) -> list[Visit]:
        return [visit_of(row) for row in self._run(query, **parameters)]

    def get(self, id: UUID) -> Visit | None:
        return next(iter(self._visits(_WITH_ID, id=id)), None)

    def with_passes(self, *numbers: int) -> list[Visit]:
        return self._visits(_OF_PASSES, numbers=numbers)

    def ended_by(self, later: Visit) -> list[Visit]:
        return self._visits(_ENDED_BY, id=later.id)

    def broken(self, limit: int) -> list[Visit]:
        """Those that have lost a pass."""
        return self._visits(_BROKEN, limit=limit)

    def newest_doubts(self, limit: int) -> list[Visit]:
        doubts = _OF_SITE.filter_by(status=Status.DOUBTFUL)
        return self._visits(doubts.order_by(visits.c.at_us.desc()).limit(limit))

    def unjudged(self, before_us: int, limit: int) -> list[Visit]:
        """Those inside since before then that are neither an overstay nor exempt."""
        return self._visits(_UNJUDGED, before_us=before_us, limit=limit)

    def close_oldest(self, count: int, at_us: int) -> None:
        inside = select(visits.c.id).filter_by(site_id=self._site_id, status=Status.INSIDE)
        oldest = visits.c.id.in_(inside.order_by(visits.c.at_us).limit(count))
        closed = {"status": Status.CLOSED, "ending": Status.CLOSED, "ended_us": at_us}
        self._connection.execute(update(visits).where(oldest).values(closed))

    def crossing(self, visit: Visit, number: int | None) -> Crossing | None:
        """None if it has no such pass, or no longer."""
        found = passes_by_number(self._connection, [number])
        return Crossing(visit, number, found[number]) if number in found else None

    def near(self, read: Read, own_number: int | None) -> list[Crossing]:
        """The passes that may yet be paired, and have a text like this one. Oldest first."""
        numbers = set(self._run(_SHARING_A_KEY, keys=list(read.keys)).scalars()) - {own_number}
        if not numbers:
            return []
        found = passes_by_number(self._connection, numbers)
        crossings = [
            Crossing(visit, number, found[number])
            for visit in self.with_passes(*numbers)
            for number in (visit.entry_number, visit.exit_number)
            if number in found
        ]
        return sorted(crossings, key=lambda crossing: crossing.number)

    def count_inside(self) -> int:
        return int(self._run(_COUNT).scalar_one())

    def add(self, visit: Visit) -> None:
        self._connection.execute(_ADD, _values(visit) | {"id": visit.id})

    def save(self, visit: Visit) -> None:
        self._connection.execute(_UPDATE, _values(visit) | {"changed": visit.id})

    def remove(self, visit: Visit) -> None:
        self._connection.execute(_DELETE, {"deleted": visit.id})

    def set_keys(self, crossing: Crossing, until_us: int) -> None:
        self.drop_keys(crossing.number)
        row = {"site_id": self._site_id, "pass_number": crossing.number, "until_us": until_us}
        keys = [row | {"key": key} for key in crossing.read.keys]
        self._connection.execute(_ADD_KEYS, keys)

    def shorten_keys(self, number: int, until_us: int) -> None:
        self._run(_SHORTEN_KEYS, number=number, until_us=until_us)

    def drop_keys(self, number: int) -> None:
        self._run(_DROP_KEYS, number=number)

    def known(self, reads: Iterable[Read]) -> set[str]:
        texts = list({text for read in reads for text in read.chances})
        return set(self._connection.scalars(_KNOWN, {"keys": texts}))

    def note_known(self, exit: Crossing) -> None:
        self._connection.execute(_FORGET, {"text": exit.read.text})
        row = {"key": exit.read.text, "pass_number": exit.number}
        self._connection.execute(_ADD_KNOWN, row)

    def forget_known(self, exit_number: int | None) -> None:
        self._connection.execute(delete(known_plates).filter_by(pass_number=exit_number))

    def save_site(self, site: Site) -> None:
        self._run(_SAVE_SITE, seq=site.seq, inside=site.inside, unidentified=site.unidentified)

    def note_count(self, at_us: int, before: int, after: int) -> None:
        start_us = at_us - at_us % QUARTER_US
        self._run(_NOTE_COUNT, start_us=start_us, peak=max(before, after), last=after)


def _values(visit: Visit) -> Values:
    return {column.name: getattr(visit, column.name) for column in visits.c if column.name != "id"}
