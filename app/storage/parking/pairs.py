"""Joins one site's exits to its entries, and parts them again when it learns better."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence

from platewatch.app.parking import pairing
from platewatch.app.parking.pairing import Option, Read
from platewatch.app.parking.records import DAY_US, SECOND_US, Status, Visit
from platewatch.app.storage.parking.rows import Crossing, SiteRows

PAIRABLE_US = 90 * DAY_US
"""For so long, a lone entry or exit can still find its other half."""
REPEAT_US = 60 * SECOND_US
"""Within this, another camera's pass of the same vehicle is the same entry or exit."""
LINGER_US = 5 * REPEAT_US
MAX_DOUBTS_RETRIED = 100


def options_among(rows: SiteRows, exit: Crossing, near: Sequence[Crossing]) -> list[Option]:
    entries = [(each.visit, each.read) for each in near if each.is_entry]
    known = rows.known([exit.read, *(read for _, read in entries)]) if entries else set()
    return pairing.options(exit.read, exit.visit.exited_us or 0, entries, known)


def same_vehicle(rows: SiteRows, read: Read, near: Sequence[Crossing]) -> list[Crossing]:
    known = rows.known([read, *(each.read for each in near)]) if near else set()
    return [each for each in near if pairing.is_same_vehicle(each.read, read, known)]


def repeated(crossing: Crossing, same: Iterable[Crossing]) -> Crossing | None:
    """Another camera's view of this very entry or exit."""
    for other in same:
        is_close = abs(other.at_us - crossing.at_us) < REPEAT_US
        is_alike = is_close and other.is_entry == crossing.is_entry
        has_left = other.is_entry and other.visit.exit_number
        if is_alike and not has_left and other.pass_.camera_id != crossing.pass_.camera_id:
            return other
    return None


def is_inside(same: Sequence[Crossing], near: Sequence[Crossing]) -> bool:
    """Not if it may have left by a doubtful exit: that must lock nobody out."""
    doubts_us = [each.at_us for each in near if each.visit.status == Status.DOUBTFUL]
    inside = (each for each in same if each.visit.status == Status.INSIDE)
    return any(each.at_us > max(doubts_us, default=0) for each in inside)


class Pairs:
    def __init__(
        self,
        rows: SiteRows,
        expires_us: Callable[[Visit], int],
        on_change: Callable[[Visit], None],
    ) -> None:
        """`on_change` may alter a visit that has gained or lost its exit, before it is saved."""
        self._rows = rows
        self._expires_us = expires_us
        self._on_change = on_change

    def place_entry(self, entry: Crossing, near: Sequence[Crossing] | None = None) -> None:
        """For a new or changed one with no exit: end its vehicle's earlier visits, and pair it."""
        visit, rows = entry.visit, self._rows
        rows.set_keys(entry, max(entry.at_us + PAIRABLE_US, self._expires_us(visit)))
        near = rows.near(entry.read, entry.number) if near is None else near
        for other in same_vehicle(rows, entry.read, [each for each in near if each.is_entry]):
            earlier, later = sorted((other, entry), key=lambda each: (each.at_us, each.number))
            self._supersede(earlier.visit, later.visit)
        exits = [each for each in near if not (each.is_entry or each.visit.is_pinned)]
        for exit in exits:
            if exit.visit.entry_number and exit.at_us >= entry.at_us:  # it may like this one better
                self.part(rows.with_passes(exit.number)[0])
        self.settle(each.number for each in exits if each.at_us >= entry.at_us or each.is_doubtful)

    def reopen_ended_by(self, later: Visit) -> None:
        """Its entry is gone, or may be another vehicle's after all."""
        for visit in self._rows.ended_by(later):
            visit.ended_by = None
            if visit.ending == Status.REENTERED:
                visit.ending = visit.ended_us = None
            if not visit.exit_number:
                self._leave_alone(visit)
            self._rows.save(visit)

    def end(self, visit: Visit, ending: Status, at_us: int) -> None:
        """It never showed an exit, which says something of the lone exits that are like it."""
        visit.status, visit.ending, visit.ended_us = ending, ending, at_us
        self._rows.save(visit)
        if entry := self._rows.crossing(visit, visit.entry_number):
            self.settle_around(entry)

    def settle_around(self, crossing: Crossing) -> None:
        near = self._rows.near(crossing.read, crossing.number)
        self.settle(each.number for each in near if each.is_lone_exit)

    def settle(self, exit_numbers: Iterable[int | None]) -> None:
        """Pair these if they are alone, and then all those for which that changes the odds."""
        waiting = deque(filter(None, exit_numbers))
        while waiting:
            number = waiting.popleft()
            for visit in self._rows.with_passes(number):
                exit = self._rows.crossing(visit, number)
                if exit and exit.is_lone_exit and not visit.is_pinned:
                    waiting += self._pair(exit)

    def settle_doubts(self) -> None:
        doubts = self._rows.newest_doubts(MAX_DOUBTS_RETRIED)
        self.settle(visit.exit_number for visit in doubts)

    def join(self, visit: Visit, exit: Crossing, odds: float, is_pinned: bool = False) -> list[int]:
        """Give an entry a lone exit. Returns the exit that it had, if any."""
        rows = self._rows
        displaced = [self.part(visit)] if visit.exit_number else []
        rows.remove(exit.visit)
        visit.exit_number, visit.exited_us = exit.number, exit.visit.exited_us
        visit.status, visit.odds, visit.is_pinned = Status.COMPLETE, odds, is_pinned
        self._on_change(visit)
        rows.save(visit)
        entry = rows.crossing(visit, visit.entry_number)
        assert entry
        until_us = exit.at_us + LINGER_US
        if entry.read.is_firmly(exit.read):
            rows.note_known(exit)
        else:
            until_us = max(until_us, self._expires_us(visit) + DAY_US)
        rows.shorten_keys(entry.number, until_us)
        rows.set_keys(exit, until_us)
        return list(filter(None, displaced))

    def part(self, visit: Visit) -> int | None:
        """Make its exit a visit of its own, which is not yet settled, and return its number."""
        rows, number = self._rows, visit.exit_number
        if number:
            rows.add(Visit(visit.site_id, Status.NO_ENTRY, None, number, None, visit.exited_us))
            rows.forget_known(number)
        if entry := rows.crossing(visit, visit.entry_number):
            visit.exit_number = visit.exited_us = None
            visit.odds, visit.is_pinned = 0, False
            self._leave_alone(visit)
            rows.save(visit)
            rows.set_keys(entry, entry.at_us + PAIRABLE_US)
        else:
            rows.remove(visit)
        return number

    def _leave_alone(self, visit: Visit) -> None:
        visit.status = visit.ending or Status.INSIDE
        self._on_change(visit)

    def _supersede(self, earlier: Visit, later: Visit) -> None:
        stays_out = later.ending == Status.REFUSED and earlier.ending != Status.REFUSED
        if not (earlier.exit_number or earlier.ended_by or stays_out):
            earlier.status = earlier.ending = earlier.ending or Status.REENTERED
            earlier.ended_us, earlier.ended_by = later.at_us, later.id
            self._rows.save(earlier)

    def _pair(self, exit: Crossing) -> list[int]:
        """Returns the exits to look at again."""
        rows, visit = self._rows, exit.visit
        near = rows.near(exit.read, exit.number)
        options = options_among(rows, exit, near)
        if options and (best := options[0]).chance >= pairing.SURE:
            doubts = [each.number for each in near if each.is_doubtful]
            return self.join(best.visit, exit, best.odds) + doubts
        if repeated(exit, same_vehicle(rows, exit.read, near)):
            visit.status = Status.REPEAT
            rows.drop_keys(exit.number)
        else:
            is_doubtful = sum(option.chance for option in options) >= pairing.WORTH_ASKING
            visit.status = Status.DOUBTFUL if is_doubtful else Status.NO_ENTRY
            rows.set_keys(exit, exit.at_us + PAIRABLE_US)
        rows.save(visit)
        return []
