"""The stored sites, and the search of their visits."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import UUID, uuid4

from sqlalchemy import ColumnElement, Connection, TextClause, delete, insert, select, tuple_, update

from platewatch.app.errors import UsageError
from platewatch.app.parking.expiry import SAMPLE_VISITS, SETTLED_US, Expiry
from platewatch.app.parking.pairing import Read
from platewatch.app.parking.records import Lane, Site, SiteConfig, Status, Visit
from platewatch.app.passes.filter import PassFilter
from platewatch.app.passes.records import Facet, StoredPass
from platewatch.app.storage.database.base import Database, Scope, announce
from platewatch.app.storage.database.columns import to_microseconds
from platewatch.app.storage.database.tables import Counter
from platewatch.app.storage.errors import NameTakenError, NoSuchNameError, SearchError
from platewatch.app.storage.names import Directory, Named, Names, set_names
from platewatch.app.storage.parking.pairs import is_inside, options_among, same_vehicle
from platewatch.app.storage.parking.rows import (
    IS_OVERSTAY,
    SiteRows,
    all_sites,
    pass_row,
    passes_by_number,
    sites,
    visit_of,
    visits,
)
from platewatch.app.storage.search.query import find_rows

MAX_SITES = 200
MAX_PASSES_OF_A_TEXT = 10_000
DELETED_AT_ONCE = 2000
PAUSE_S = 0.01
MAX_OPTIONS = 4
LEAST_OPTION = 0.01


@dataclass(frozen=True, slots=True)
class VisitSearch:
    site_id: str | None = None
    text: str | None = None
    status: Status | None = None
    only_overstays: bool = False
    since: datetime | None = None
    until: datetime | None = None


@dataclass(frozen=True, slots=True)
class ShownVisit:
    visit: Visit
    entry: StoredPass | None
    exit: StoredPass | None
    options: Sequence[tuple["ShownVisit", float]] = ()
    """For a doubtful exit, the entries that it may belong to, with their chances."""


class Sites:
    """A reference is a site's id, or its name in any letter case."""

    def __init__(self, database: Database, names: Names) -> None:
        self._database = database
        self._names = names

    def all(self) -> list[Site]:
        with self._database.read() as connection:
            return all_sites(connection)

    def get(self, reference: str) -> Site | None:
        return _named(self.all(), reference)

    def create(self, config: SiteConfig) -> Site:
        """It counts the passes from now on."""
        config = _pinned(config, self._names.directory())
        with self._database.write(Scope.PASSES) as connection:
            if len(others := all_sites(connection)) >= MAX_SITES:
                raise UsageError(f"there are {MAX_SITES} sites already")
            site = Site(str(uuid4()), config, Counter.EVENTS.read(connection))
            _note_names(connection, others, site)
            row = {"id": site.id, "config": config.model_dump(mode="json"), "seq": site.seq}
            connection.execute(insert(sites).values(**row, inside=0, unidentified=0))
        return site

    def change(self, id: str, change: Callable[[SiteConfig], SiteConfig]) -> Site | None:
        directory = self._names.directory()
        with self._database.write(Scope.PASSES) as connection:
            if not (old := _named(present := all_sites(connection), id)):
                return None
            site = replace(old, config=_pinned(change(old.config), directory, old.config))
            _note_names(connection, [each for each in present if each is not old], site)
            config = site.config.model_dump(mode="json")
            connection.execute(update(sites).filter_by(id=id).values(config=config))
            terms = [(each.config.max_stay_s, each.config.exempt_lists) for each in (old, site)]
            if terms[0] != terms[1]:  # those inside are judged again
                inside = update(visits).filter_by(site_id=id, status=Status.INSIDE)
                connection.execute(inside.values(is_exempt=False, is_overstay=False))
        return site

    def delete(self, id: str) -> None:
        """With its visits, a few at a time. Their passes stay."""
        some = select(visits.c.id).filter_by(site_id=id).limit(DELETED_AT_ONCE)
        while True:
            with self._database.write(Scope.PASSES) as connection:
                deleted = connection.execute(delete(visits).where(visits.c.id.in_(some))).rowcount
                if deleted < DELETED_AT_ONCE:
                    connection.execute(delete(sites).filter_by(id=id))
                    return _note_names(connection, all_sites(connection))
            time.sleep(PAUSE_S)

    def spelled(self, config: SiteConfig) -> SiteConfig:
        """With present names in place of ids."""
        directory = self._names.directory()
        return _renamed(config, lambda facet, id, _: directory.name(facet, id))

    def unmatched(self, config: SiteConfig) -> list[str]:
        """A line for each camera, zone or list of its that is gone."""
        lanes = config.entries + config.exits
        cameras, zones = (tuple(filter(None, ids)) for ids in zip(*map(_ids, lanes), strict=True))
        named = PassFilter().changed(cameras=cameras, zones=zones, lists=config.exempt_lists)
        return list(dict.fromkeys(self._names.directory().unmatched(named)))

    def standing(self, site: Site, pass_: StoredPass) -> tuple[bool, bool]:
        """Whether it was full and had this plate, when the pass entered it or else now."""
        with self._database.snapshot() as connection:
            rows, row = SiteRows(connection, site.id), pass_row(connection, pass_.id)
            for visit in rows.with_passes(row.number) if row else ():
                is_entry = bool(row and row.number == visit.entry_number)
                return is_entry and visit.was_full, is_entry and visit.was_inside
            near = rows.near(read := Read.of(pass_.plate), None)
            return site.is_full, is_inside(same_vehicle(rows, read, near), near)

    def expiry(self, site_id: str, now_us: int) -> Expiry:
        uncounted = Status.REFUSED, Status.REPEAT
        query = (
            select(visits.c.entered_us, visits.c.exited_us - visits.c.entered_us)
            .filter_by(site_id=site_id, is_exempt=False)
            .where(visits.c.at_us < now_us - SETTLED_US, visits.c.entered_us.is_not(None))
            .where(visits.c.status.not_in(uncounted))
            .order_by(visits.c.at_us.desc())
        )
        with self._database.read() as connection:
            rows = connection.execute(query.limit(SAMPLE_VISITS))
            return Expiry.learn([(entered_us, stay_us) for entered_us, stay_us in rows])

    def visit(self, id: UUID) -> ShownVisit | None:
        with self._database.snapshot() as connection:
            found = map(visit_of, connection.execute(select(visits).filter_by(id=id)))
            return next(iter(_shown(connection, list(found))), None)

    def search(
        self, search: VisitSearch, limit: int, cursor: str | None = None
    ) -> tuple[list[ShownVisit], str | None]:
        """Newest first, and the cursor of the following page."""
        place = visits.c.at_us, visits.c.id
        query = select(visits).order_by(*(each.desc() for each in place)).limit(limit + 1)
        if cursor:
            at_us, id = _decoded(cursor)
            query = query.where(visits.c.at_us <= at_us, tuple_(*place) < (at_us, id))
        with self._database.snapshot() as connection:
            scopes = _scopes(connection, search)
            rows = [
                row
                for scope in scopes
                for row in connection.execute(query.where(scope, *_conditions(search)))
            ]
            rows.sort(key=lambda row: (row.at_us, row.id), reverse=True)
            last = rows[limit - 1] if len(rows) > limit else None
            shown = _shown(connection, [visit_of(row) for row in rows[:limit]])
        return shown, f"{last.at_us}.{last.id.hex}" if last else None


def _named(present: Sequence[Site], reference: str) -> Site | None:
    by_name = {site.name.casefold(): site for site in present}
    return (by_name | {site.id: site for site in present}).get(reference.casefold())


def _note_names(connection: Connection, others: Sequence[Site], *changed: Site) -> None:
    for site in changed:
        if holder := _named(others, site.name):
            raise NameTakenError(f"there is already a site named {holder.name!r}")
    set_names(connection, Facet.SITE, [Named(site.id, site.name) for site in (*others, *changed)])
    announce(connection)


def _ids(lane: Lane) -> tuple[str, str | None]:
    return lane.camera, lane.zone


def _renamed(config: SiteConfig, rename: Callable[[Facet, str, str], str]) -> SiteConfig:
    """`rename` gets each reference and, for a zone, its camera as renamed."""

    def lane_of(lane: Lane) -> Lane:
        camera = rename(Facet.CAMERA, lane.camera, "")
        zone = rename(Facet.ZONE, lane.zone, camera) if lane.zone else None
        return Lane(camera=camera, direction=lane.direction, zone=zone)

    lanes = {side: tuple(map(lane_of, getattr(config, side))) for side in ("entries", "exits")}
    lists = tuple(dict.fromkeys(rename(Facet.LIST, each, "") for each in config.exempt_lists))
    return config.model_copy(update=lanes | {"exempt_lists": lists})


def _pinned(config: SiteConfig, directory: Directory, old: SiteConfig | None = None) -> SiteConfig:
    """With ids. It refuses a reference to nothing, but for one that it had already."""
    had = {id for lane in old.entries + old.exits for id in _ids(lane)} if old else set()
    had.update(old.exempt_lists if old else ())

    def id_of(facet: Facet, reference: str, camera_id: str) -> str:
        present = {named.id for named in directory.current[facet] if named.owner == camera_id}
        if ids := [id for id in directory.ids(facet, reference) if id in present | had]:
            return ids[0]
        where = f" at {directory.name(Facet.CAMERA, camera_id)!r}" if camera_id else ""
        raise NoSuchNameError(f"there is no {facet} named {reference!r}{where}")

    pinned = _renamed(config, id_of)
    if fault := pinned.fault:  # one camera may have been named in two ways
        raise UsageError(fault)
    return pinned


def _decoded(cursor: str) -> tuple[int, UUID]:
    at_us, _, id = cursor.partition(".")
    try:
        return int(at_us[:18]), UUID(id)
    except ValueError:
        raise SearchError("the cursor is not the `next` of an earlier page") from None


def _scopes(connection: Connection, search: VisitSearch) -> list[ColumnElement[bool]]:
    """Between them they cover the search, and an index serves each."""
    chosen = [site for site in all_sites(connection) if search.site_id in (None, site.id)]
    if not (search.text and chosen):
        return [visits.c.site_id == site.id for site in chosen]
    found = find_rows(connection, PassFilter().changed(text=search.text), MAX_PASSES_OF_A_TEXT)
    numbers = [row.number for row in found]
    theirs = visits.c.entry_number.in_(numbers) | visits.c.exit_number.in_(numbers)
    return [theirs & (visits.c.site_id + "").in_([site.id for site in chosen])]


def _conditions(search: VisitSearch) -> list[ColumnElement[bool] | TextClause]:
    status = visits.c.status + "" if search.only_overstays else visits.c.status
    conditions: list[ColumnElement[bool] | TextClause] = [
        status == search.status if search.status else status != Status.REPEAT
    ]
    if search.only_overstays:
        conditions.append(IS_OVERSTAY)
    if search.since:
        conditions.append(visits.c.at_us >= to_microseconds(search.since))
    if search.until:
        conditions.append(visits.c.at_us < to_microseconds(search.until))
    return conditions


def _shown(connection: Connection, found: Sequence[Visit]) -> list[ShownVisit]:
    """One whose passes were erased a moment ago is left out."""
    numbers = (number for visit in found for number in (visit.entry_number, visit.exit_number))
    stored = passes_by_number(connection, numbers)
    return [
        ShownVisit(
            visit,
            stored.get(visit.entry_number or 0),
            stored.get(visit.exit_number or 0),
            _options(connection, visit) if visit.status == Status.DOUBTFUL else (),
        )
        for visit in found
        if visit.entry_number or visit.exit_number
    ]


def _options(connection: Connection, visit: Visit) -> list[tuple[ShownVisit, float]]:
    rows = SiteRows(connection, visit.site_id)
    if not (exit := rows.crossing(visit, visit.exit_number)):
        return []
    options = options_among(rows, exit, rows.near(exit.read, exit.number))[:MAX_OPTIONS]
    likely = [option for option in options if option.chance >= LEAST_OPTION]
    entries = _shown(connection, [option.visit for option in likely])
    return list(zip(entries, (option.chance for option in likely), strict=True))
