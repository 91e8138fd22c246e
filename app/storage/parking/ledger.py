"""What passes, time and people do to one site's visits and its count, and the events of that.

A ledger lasts one write of `Scope.PASSES`. Its visits, its events and the site's place in the log
are committed together, so no kill and no other process makes anything happen twice.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from uuid import UUID

from pydantic import JsonValue
from sqlalchemy import Connection, delete, func, select, update

from platewatch.app.clock import EARLIEST_S, Instant
from platewatch.app.errors import UsageError
from platewatch.app.parking.expiry import Expiry
from platewatch.app.parking.records import SECOND_US, Side, Site, Status, Visit
from platewatch.app.passes.records import Event, EventKind, Facet, StoredPass
from platewatch.app.storage import log
from platewatch.app.storage.database.columns import from_microseconds, to_microseconds
from platewatch.app.storage.database.tables import Note
from platewatch.app.storage.parking.pairs import (
    PAIRABLE_US,
    Pairs,
    is_inside,
    repeated,
    same_vehicle,
)
from platewatch.app.storage.parking.rows import (
    IS_UNDATED,
    Crossing,
    SiteRows,
    pass_row,
    visit_keys,
    visits,
)

BATCH_VISITS = 100
"""Few enough that the recorder never waits long for its turn."""

_IS_INSIDE = visits.c.status == Status.INSIDE


@dataclass(frozen=True, slots=True)
class Context:
    """What a ledger needs to know of the rest of the service."""

    now_us: int | None
    """None while the clock is not believed."""
    expiry: Expiry
    is_exempt: Callable[[StoredPass], bool]
    is_turned_away: Callable[[Event, Visit], bool]


class Ledger:
    def __init__(self, connection: Connection, site: Site, context: Context) -> None:
        self.site = self._saved = site
        self._connection = connection
        self._context = context
        self._rows = SiteRows(connection, site.id)
        self._pairs = Pairs(self._rows, self._expires_us, self._judge)
        self._overstays: list[tuple[Visit, StoredPass]] = []
        self._events: list[Event] = []

    def follow(self, event: Event) -> None:
        if event.type == EventKind.DELETED:
            self.mend()
            self._pairs.settle_doubts()
            self._recount()
        elif (pass_ := event.pass_) and (row := pass_row(self._connection, pass_.id)):
            side = self.site.config.side_of(pass_)
            known = [Crossing(v, row.number, pass_) for v in self._rows.with_passes(row.number)]
            if known and self._read_again(known[0], event.type, side):
                self._recount()
            elif side and (known or event.type != EventKind.CORRECTED):
                begin = self._enter if side == Side.ENTRY else self._exit
                begin(event, self._crossing(pass_, side, row.number, row.is_dated_rightly))

    def mend(self) -> bool:
        """After erasing or retention has taken passes from visits. True if there may be more."""
        broken = self._rows.broken(BATCH_VISITS)
        for visit in broken:
            if not (visit.entry_number or visit.exit_number):
                self._lose_pass(visit)
        for visit in broken:
            if (visit.entry_number or visit.exit_number) and (current := self._rows.get(visit.id)):
                self._lose_pass(current)
        if broken:
            self._recount()
        return len(broken) == BATCH_VISITS

    def tend(self) -> bool:
        """Do what has fallen due. True if there may be more."""
        if (now_us := self._context.now_us) is None:
            return False
        self._date_undated()
        has_more = self._find_overstays(now_us) or self._expire(now_us)
        self._connection.execute(delete(visit_keys).where(visit_keys.c.until_us < now_us))
        old = visits.c.status == Status.DOUBTFUL, visits.c.at_us < now_us - PAIRABLE_US
        given_up = update(visits).filter_by(site_id=self.site.id).where(*old)
        self._connection.execute(given_up.values(status=Status.NO_ENTRY))
        self._recount()
        return has_more

    def close(self, id: UUID) -> None:
        visit = self._rows.get(id)
        if not visit or visit.status != Status.INSIDE:
            raise UsageError("that vehicle is no longer inside")
        self._pairs.end(visit, Status.CLOSED, self._time_us())
        self._recount()

    def set_count(self, inside: int) -> None:
        """Too many visits lose their oldest. What is lacking is counted without a visit."""
        excess = self._rows.count_inside() - inside
        if excess > 0:
            self._rows.close_oldest(excess, self._time_us())
        self.site = replace(self.site, unidentified=max(0, -excess))
        self._recount()

    def pair_by_hand(self, exit_id: UUID, entry_id: UUID | None) -> Visit:
        """With no entry, the exit is left alone for good. Returns the visit that now has it."""
        rows, pairs = self._rows, self._pairs
        if not ((old := rows.get(exit_id)) and (number := old.exit_number)):
            raise UsageError("that visit has no exit to pair")
        if old.entry_number:
            pairs.part(old)
        exit = rows.crossing(rows.with_passes(number)[0], number)
        assert exit
        if entry_id is None:
            exit.visit.status, exit.visit.is_pinned = Status.NO_ENTRY, True
            rows.save(exit.visit)
        else:
            pairs.settle(pairs.join(self._entry_for(exit, entry_id), exit, 0, is_pinned=True))
        pairs.settle_around(exit)
        self._recount()
        return rows.with_passes(number)[0]

    def finish(self, seq: int = 0) -> Site:
        """`seq` is the last event that was looked at."""
        site = self.site = replace(self.site, seq=max(seq, self.site.seq))
        if site != self._saved:
            self._rows.save_site(site)
        if self._events:
            log.append(self._connection, self._events)
        return site

    def _crossing(self, pass_: StoredPass, side: Side, number: int, is_dated: bool) -> Crossing:
        at_us = to_microseconds(pass_.first_seen) if is_dated else self._time_us()
        if side == Side.EXIT:
            visit = Visit(self.site.id, Status.NO_ENTRY, exit_number=number, exited_us=at_us)
        else:
            visit = Visit(self.site.id, Status.INSIDE, entry_number=number, entered_us=at_us)
            visit.is_undated = not is_dated
        return Crossing(visit, number, pass_)

    def _enter(self, event: Event, entry: Crossing) -> None:
        visit, rows = entry.visit, self._rows
        near = rows.near(entry.read, entry.number)
        same = same_vehicle(rows, entry.read, near)
        if first := repeated(entry, same):
            visit.status = Status.REPEAT
            visit.was_full, visit.was_inside = first.visit.was_full, first.visit.was_inside
            rows.add(visit)
            return
        visit.was_full, visit.was_inside = self.site.is_full, is_inside(same, near)
        if (visit.was_full or visit.was_inside) and self._context.is_turned_away(event, visit):
            visit.status = visit.ending = Status.REFUSED
        rows.add(visit)
        self._pairs.place_entry(entry, near)
        is_let_in = visit.ending != Status.REFUSED
        self._recount(
            (EventKind.ENTERED, visit, entry.pass_) if is_let_in else None, event.happened
        )

    def _exit(self, event: Event, exit: Crossing) -> None:
        self._rows.add(exit.visit)
        self._pairs.settle([exit.number])
        (visit,) = self._rows.with_passes(exit.number)
        if visit.status == Status.NO_ENTRY or visit.ending:  # no visit was counting it
            self.site = replace(self.site, unidentified=max(0, self.site.unidentified - 1))
        is_news = visit.status != Status.REPEAT
        self._recount((EventKind.EXITED, visit, exit.pass_) if is_news else None, event.happened)

    def _read_again(self, crossing: Crossing, kind: EventKind, side: Side | None) -> bool:
        """False if the pass is taken out, to begin anew."""
        visit, is_corrected = crossing.visit, kind == EventKind.CORRECTED
        has_turned = kind == EventKind.LEFT and side and (side == Side.ENTRY) != crossing.is_entry
        if has_turned or (is_corrected and visit.status == Status.REPEAT):
            self._rows.drop_keys(crossing.number)
            setattr(visit, "entry_number" if crossing.is_entry else "exit_number", None)
            self._lose_pass(visit)
            return False
        if visit.status == Status.REPEAT or (visit.is_pinned and not is_corrected):
            return True
        other_number = visit.exit_number if crossing.is_entry else visit.entry_number
        other = self._rows.crossing(visit, other_number)
        if other and other.read.is_firmly(crossing.read):
            return True
        visit.is_pinned = False
        if crossing.is_entry and (visit.is_exempt or visit.is_overstay):
            visit.is_exempt = visit.is_overstay = False  # to be judged again
        exit_number = self._pairs.part(visit) if other else visit.exit_number
        self._rows.save(visit)
        if crossing.is_entry:
            self._pairs.reopen_ended_by(visit)
        if entry := crossing if crossing.is_entry else other:
            self._pairs.place_entry(entry)
        self._pairs.settle([exit_number])
        return True

    def _lose_pass(self, visit: Visit) -> None:
        if not visit.entry_number:
            self._pairs.reopen_ended_by(visit)
        self._pairs.settle([self._pairs.part(visit)])
        if entry := self._rows.crossing(visit, visit.entry_number):
            self._pairs.place_entry(entry)

    def _entry_for(self, exit: Crossing, id: UUID) -> Visit:
        entry = self._rows.get(id)
        if not (entry and entry.entry_number) or entry.status == Status.REPEAT:
            raise UsageError("this site has no such entry")
        if entry.is_pinned:
            raise UsageError("someone has already paired that entry with another exit")
        if entry.at_us > exit.at_us:
            raise UsageError("that vehicle entered after this one left")
        return entry

    def _judge(self, visit: Visit) -> None:
        """Whether it is an overstay, now that it has gained or lost its exit."""
        now_us, limit_us = self._context.now_us, self.site.config.limit_us
        if visit.stay_us is None:
            visit.is_overstay = visit.is_overstay_told and not visit.is_exempt
            if visit.status == Status.INSIDE and now_us and self._expires_us(visit) < now_us:
                visit.status = visit.ending = Status.EXPIRED
                visit.ended_us = self._expires_us(visit)
            return
        visit.is_overstay = False
        if limit_us and visit.stay_us > limit_us and not visit.is_undated:
            self._overstay(visit)

    def _overstay(self, visit: Visit) -> None:
        entry = self._rows.crossing(visit, visit.entry_number)
        visit.is_exempt = not entry or self._context.is_exempt(entry.pass_)
        visit.is_overstay = not visit.is_exempt
        if entry and visit.is_overstay and not visit.is_overstay_told:
            visit.is_overstay_told = True
            self._overstays.append((visit, entry.pass_))

    def _find_overstays(self, now_us: int) -> bool:
        if not (limit_us := self.site.config.limit_us):
            return False
        due = self._rows.unjudged(now_us - limit_us, BATCH_VISITS)
        for visit in due:
            self._overstay(visit)
            self._rows.save(visit)
        return len(due) == BATCH_VISITS

    def _expire(self, now_us: int) -> bool:
        config, expiry = self.site.config, self._context.expiry
        old = _IS_INSIDE, visits.c.at_us < now_us - expiry.soonest_us(config)
        query = select(*visits.c["id", "at_us", "is_exempt"]).filter_by(site_id=self.site.id)
        due = [
            id
            for id, at_us, is_exempt in self._connection.execute(query.where(*old))
            if at_us + expiry.after_us(config, at_us, is_exempt) < now_us
        ]
        for id in due[:BATCH_VISITS]:
            if (visit := self._rows.get(id)) and visit.status == Status.INSIDE:
                self._pairs.end(visit, Status.EXPIRED, self._expires_us(visit))
        return len(due) > BATCH_VISITS

    def _expires_us(self, visit: Visit) -> int:
        after_us = self._context.expiry.after_us(self.site.config, visit.at_us, visit.is_exempt)
        return visit.at_us + after_us

    def _date_undated(self) -> None:
        """Those inside begin now, so that a clock that was wrong makes no stay longer."""
        undated = update(visits).filter_by(site_id=self.site.id).where(IS_UNDATED)
        if self._connection.scalar(select(visits.c.id).where(IS_UNDATED).limit(1)):
            now_us = self._time_us()
            inside = visits.c.status + "" == Status.INSIDE
            self._connection.execute(undated.where(inside).values(at_us=now_us, entered_us=now_us))
            self._connection.execute(undated.values(is_undated=False))

    def _time_us(self) -> int:
        """By the wall clock, or while that is wrong, the last time that is known."""
        if self._context.now_us:
            return time.time_ns() // 1000
        latest = select(func.max(visits.c.at_us)).filter_by(site_id=self.site.id)
        steady_s = Note.STEADY_TIME.read(self._connection) or EARLIEST_S
        return max(self._connection.scalar(latest) or 0, round(steady_s * SECOND_US))

    def _recount(
        self,
        news: tuple[EventKind, Visit, StoredPass] | None = None,
        happened: Instant | None = None,
    ) -> None:
        """Ends each change, so that only its outcome shows in the count and the events."""
        before = self.site
        self.site = site = replace(before, inside=self._rows.count_inside() + before.unidentified)
        for visit, pass_ in self._overstays:
            self._tell(EventKind.OVERSTAYED, pass_, _facts(visit))
        self._overstays.clear()
        if news:
            self._tell(news[0], news[2], _facts(news[1]), happened)
        if site.is_full and not before.is_full:
            self._tell(EventKind.FULL, None, {"detail": f"{site.name} is full"}, happened)
        if site.inside != before.inside:
            self._rows.note_count(self._time_us(), before.inside, site.inside)

    def _tell(
        self,
        kind: EventKind,
        pass_: StoredPass | None,
        facts: dict[str, JsonValue],
        happened: Instant | None = None,
    ) -> None:
        site = self.site
        facts = {"site": site.name, "site_id": site.id, **facts}
        facts |= {"inside": site.inside, "capacity": site.capacity, "free": site.free}
        tags = Facet.SITE.tags(site.name, site.id)
        self._events.append(Event(kind, pass_, facts, tags, happened or Instant.now()))


def _facts(visit: Visit) -> dict[str, JsonValue]:
    def told(time_us: int | None) -> str | None:
        return from_microseconds(time_us).isoformat().replace("+00:00", "Z") if time_us else None

    times = {"entered": told(visit.entered_us), "exited": told(visit.exited_us)}
    return {"visit": str(visit.id), **times, "stay_s": visit.stay_s}
