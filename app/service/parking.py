"""Takes every site through the event log, and does what falls due as time passes."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from sqlalchemy import Connection

from platewatch.app.lists.matcher import Matcher
from platewatch.app.parking.expiry import Expiry
from platewatch.app.parking.records import HOUR_US, Site, Visit
from platewatch.app.passes.records import Event, EventKind, StoredPass
from platewatch.app.rules.index import RuleIndex
from platewatch.app.rules.rule import Standing
from platewatch.app.storage.database.base import Scope
from platewatch.app.storage.database.columns import to_microseconds
from platewatch.app.storage.errors import NoSuchNameError, StoreError
from platewatch.app.storage.parking.ledger import Context, Ledger
from platewatch.app.storage.parking.rows import all_sites
from platewatch.app.storage.parking.sites import Sites
from platewatch.app.storage.store import Store

TEND_INTERVAL_S = 1
TEND_SHARE = 0.01
"""With many sites or visits it tends less often, to spend about this share of a core."""
LONGEST_REST_S = 10
RELEARN_EVENTS = 2000
BATCH_EVENTS = 50
PAUSE_S = 0.005
"""Between two batches, so that the recorder gets its turn to write."""
MAX_UNSAVED_EVENTS = 1000
"""While no event concerns a site, its place in the log is saved only after so many."""
STOP_TIMEOUT_S = 10

_OF_A_READ = (EventKind.SEEN, EventKind.LEFT, EventKind.CORRECTED)

logger = logging.getLogger(__name__)


class _Learnt(NamedTuple):
    expiry: Expiry
    at_us: int
    seq: int


_UNLEARNT = _Learnt(Expiry({}), 0, 0)


class Parking:
    """Each process runs one. Whichever comes first to an event deals with it for all."""

    def __init__(self, store: Store, matcher: Matcher) -> None:
        self.sites = Sites(store.database, store.names)
        self._store = store
        self._matcher = matcher
        self._latest = self.sites.all()
        self._unmatched: list[str] = []
        self._error: str | None = None
        self._looked_at: dict[str, int] = {}
        self._learnt: dict[str, _Learnt] = {}
        self._wakings = store.feed.follow()
        self._following = threading.Lock()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="parking", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._store.feed.wake()
        self._thread.join(STOP_TIMEOUT_S)

    def occupancy(self) -> list[Site]:
        """The sites with their counts. It never waits for the database."""
        return self._latest

    def problems(self) -> list[str]:
        """It never waits for the database."""
        stuck = [f"car parks: visits are not being counted: {self._error}"] if self._error else []
        return stuck + self._unmatched

    def standing(self, event: Event) -> Standing:
        """How the sites that its pass may enter stood just before it. Not within a write."""
        if not (pass_ := event.pass_):
            return Standing()
        if event.seq:
            self.catch_up(event.seq)
        full = inside = None
        for site in self.sites.all():
            if site.config.may_be_entered_by(pass_):
                was_full, was_inside = self.sites.standing(site, pass_)
                full, inside = site.name if was_full else full, site.name if was_inside else inside
        return Standing(full, inside)

    def catch_up(self, seq: int | None = None) -> None:
        """Bring the visits up to that event, or to the log's end."""
        while self._follow_some(seq) and not (seq is None and self._stopped.is_set()):
            pass

    def tend(self) -> None:
        """Overstays, expiry, and visits whose passes retention took."""
        has_more = True
        while has_more and not self._stopped.is_set():
            self.catch_up()  # or a vehicle that has left would overstay
            if not (sites := self._latest):
                return
            for site in sites:
                self._learn(site)
            with self._ledgers({site.id for site in sites}) as ledgers:
                has_more = False
                for ledger in ledgers:
                    has_more |= ledger.mend() or ledger.tend()
                    ledger.finish()
            time.sleep(PAUSE_S if has_more else 0)
        self._latest = self.sites.all()

    @contextmanager
    def ledger(self, site_id: str) -> Iterator[Ledger]:
        """For a person's change. An error undoes it."""
        self.catch_up()
        with self._ledgers({site_id}) as ledgers:
            if not ledgers:
                raise NoSuchNameError("the site has been deleted")
            ledgers[0].mend()
            yield ledgers[0]
            ledgers[0].finish()

    def _run(self) -> None:
        tend_at_s = 0.0
        while not self._stopped.is_set():
            try:
                self.catch_up()
                if time.monotonic() >= tend_at_s:
                    started_s = time.thread_time()
                    self.tend()
                    self._check_references()
                    rest_s = min((time.thread_time() - started_s) / TEND_SHARE, LONGEST_REST_S)
                    tend_at_s = time.monotonic() + max(TEND_INTERVAL_S, rest_s)
                self._error = None
                self._wakings.next(TEND_INTERVAL_S)
            except Exception as error:
                self._note(error)
                self._stopped.wait(TEND_INTERVAL_S)

    def _note(self, error: Exception) -> None:
        if not isinstance(error, StoreError) and not self._error:
            logger.error("Could not follow the car parks' visits", exc_info=error)
        if self._latest:
            self._error = str(error) if isinstance(error, StoreError) else "see the log"

    def _check_references(self) -> None:
        self._unmatched = [
            f"site {site.name}: {'; '.join(lines)}"
            for site in self._latest
            if (lines := self.sites.unmatched(site.config))
        ]

    def _follow_some(self, wanted_seq: int | None) -> bool:
        """True if there may be more."""
        with self._following:
            sites = self._latest = self.sites.all()
            places = {s.id: max(s.seq, self._looked_at.get(s.id, 0)) for s in sites}
            if not sites or (wanted_seq and min(places.values()) >= wanted_seq):
                return False
            if not (items := self._store.log.read(min(places.values()), BATCH_EVENTS)):
                return False
            events, seq = [item for item in items if isinstance(item, Event)], items[-1].seq or 0
            due = {
                site.id
                for site in sites
                if _news(site, events) or seq > site.seq + MAX_UNSAVED_EVENTS
            }
            if due:
                self._apply(due, events, seq)
            self._looked_at = {id: max(place, seq) for id, place in places.items()}
        if has_more := len(events) == BATCH_EVENTS:
            time.sleep(PAUSE_S)
        return has_more

    def _apply(self, site_ids: set[str], events: Sequence[Event], seq: int) -> None:
        with self._ledgers(site_ids) as ledgers:
            for ledger in ledgers:
                ledger.mend()
                for event in _news(ledger.site, events):
                    ledger.follow(event)
                ledger.finish(seq)
        changed = {ledger.site.id: ledger.site for ledger in ledgers}
        self._latest = [changed.get(site.id, site) for site in self._latest]

    @contextmanager
    def _ledgers(self, site_ids: set[str]) -> Iterator[list[Ledger]]:
        with self._store.database.write(Scope.PASSES) as connection:
            chosen = (site for site in all_sites(connection) if site.id in site_ids)
            yield [self._ledger(connection, site) for site in chosen]

    def _ledger(self, connection: Connection, site: Site) -> Ledger:
        if site.id not in self._learnt:
            self._learn(site)
        expiry = self._learnt.get(site.id, _UNLEARNT).expiry
        judges = partial(self._is_exempt, site), partial(self._is_turned_away, site)
        return Ledger(connection, site, Context(self._now_us(), expiry, *judges))

    def _now_us(self) -> int | None:
        now = self._store.clock.steady_time
        return to_microseconds(now) if now else None

    def _learn(self, site: Site) -> None:
        last, now_us = self._learnt.get(site.id, _UNLEARNT), self._now_us()
        if now_us and (now_us > last.at_us + HOUR_US or site.seq > last.seq + RELEARN_EVENTS):
            self._learnt[site.id] = _Learnt(self.sites.expiry(site.id, now_us), now_us, site.seq)

    def _is_exempt(self, site: Site, entry: StoredPass) -> bool:
        """If it was on such a list when it came, or has been put on one since."""
        if not (exempt := site.config.exempt_lists):
            return False
        listed_now = self._matcher.judge(entry, at=self._store.clock.steady_time, spend=False)
        return any(match.list_id in exempt for match in entry.lists + listed_now.matches)

    def _is_turned_away(self, site: Site, event: Event, visit: Visit) -> bool:
        """Whether a rule would have opened for it, were the site not full or the plate inside."""
        rules = RuleIndex(active for active in self._store.rules.all() if active.rule.enabled)

        def opens(standing: Standing) -> bool:
            jobs = rules.jobs(event, self._store.clock.problem, standing)
            return any(job.is_to_be_sent and job.active.rule.may_open_a_gate for job in jobs)

        full, inside = (site.name if was else None for was in (visit.was_full, visit.was_inside))
        return opens(Standing()) and not opens(Standing(full, inside))


def _news(site: Site, events: Sequence[Event]) -> list[Event]:
    def concerns(event: Event) -> bool:
        if event.type == EventKind.DELETED:
            return True
        pass_ = event.pass_ if event.type in _OF_A_READ else None
        return pass_ is not None and site.config.has_camera(pass_.camera_id)

    return [event for event in events if (event.seq or 0) > site.seq and concerns(event)]
