"""One thread that takes every rule through the event log, and hands on what is to be sent.

Before anything is sent, one transaction records the decisions and moves the rules' place in the
log past their events. So no restart and no other process decides on an event again.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from platewatch.app.delivery.journal import Journal
from platewatch.app.delivery.targets import Targets
from platewatch.app.passes.records import Event
from platewatch.app.rules.decisions import Decision, Outcome
from platewatch.app.rules.index import Job, without_repeats
from platewatch.app.rules.rule import NO_CAR_PARK, Standing
from platewatch.app.storage.errors import StoreError
from platewatch.app.storage.store import Store

IDLE_S = 1
SAVE_INTERVAL_S = 5
"""While no rule acts, their place is saved only this often."""
MAX_UNCLAIMED = 10_000

Earlier = Callable[[set[str], datetime], list[Decision]]

logger = logging.getLogger(__name__)


class Dispatcher:
    def __init__(
        self,
        targets: Targets,
        journal: Journal,
        store: Store,
        standing: Callable[[Event], Standing],
        hand_on: Callable[[Sequence[Job], int], None],
        on_change: Callable[[], None],
    ) -> None:
        """`hand_on` also gets the `seq` that has been reached. `on_change` follows a rule's."""
        self._targets = targets
        self._journal = journal
        self._store = store
        self._decisions = store.rules.decisions
        self._standing = standing
        self._hand_on = hand_on
        self._on_change = on_change
        self._started_at_seq = store.log.newest_seq()
        places = self._decisions.places(targets.readers)
        due = (max(a.since_seq, places.get(a.reader, 0)) for a in targets.by_id.values())
        self._follower = store.feed.follow(min([self._started_at_seq, *due]))
        self._unclaimed: list[Job] = []
        self._saved_seq, self._saved_at_s = self._follower.seq, time.monotonic()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="rules", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self, timeout_s: float) -> None:
        """It first deals with the last events that were stored."""
        self._stopping.set()
        self._store.feed.wake()
        self._thread.join(timeout_s)

    def _run(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._stopping.is_set()
            try:
                self._step(is_last)
            except Exception:
                logger.exception("The rules could not be run")
                self._stopping.wait(IDLE_S)

    def _step(self, is_last: bool) -> None:
        events = self._next_events(0 if is_last else IDLE_S)
        with suppress(StoreError):  # then the rules stay as they were
            if self._targets.refresh():
                self._on_change()
        jobs = [job for event in events for job in self._jobs(event)]
        self._unclaimed += [job for job in jobs if job.event.seq]
        is_due = is_last or time.monotonic() - self._saved_at_s > SAVE_INTERVAL_S
        has_moved = self._targets.readers and self._follower.seq > self._saved_seq
        if self._unclaimed or (is_due and has_moved):
            try:
                self._claim()
            except StoreError:
                self._do_without_a_claim()
        self._send_unrecorded([job for job in jobs if not job.event.seq])

    def _next_events(self, timeout_s: float) -> list[Event]:
        try:
            return [each for each in self._follower.next(timeout_s) if isinstance(each, Event)]
        except StoreError:  # the store's own health tells of it
            self._stopping.wait(IDLE_S / 10)
            return []

    def _jobs(self, event: Event) -> Iterable[Job]:
        index, standing = self._targets.index, NO_CAR_PARK
        if index.asks_for_standing(event):
            try:
                standing = self._standing(event)
            except StoreError:
                standing = Standing(is_known=False)
        for job in index.jobs(event, self._store.clock.problem, standing):
            if event.seq is None or event.seq > job.active.since_seq:
                yield self._unless_late(job) if job.decision.outcome == Outcome.SENDING else job

    def _unless_late(self, job: Job) -> Job:
        event, limit_s = job.event, job.active.rule.limit_s
        if event.age_s > limit_s:
            why = f"too late, as the event was over {limit_s:g} s old"
        elif event.seq and event.seq <= self._started_at_seq and not self._store.database.is_shared:
            why = "the service was restarting"  # and may have sent it without a claim
        else:
            return job
        return job.ended(Outcome.FAILED, why)

    def _claim(self) -> None:
        seq, self._saved_at_s = self._follower.seq, time.monotonic()
        readers = self._targets.readers | {job.active.reader for job in self._unclaimed}
        with self._decisions.claim(readers, seq) as claim:
            ours = [
                job
                for job in self._unclaimed
                if (job.event.seq or 0) > claim.places.get(job.active.reader, 0)
            ]
            ours = self._without_repeats(ours, claim.earlier)
            recorded = claim.record([job.decision for job in ours])
        # Whichever process claimed a log entry, this one may be its sender.
        entries = [job for job in self._unclaimed if job.decision.outcome == Outcome.WAITING]
        commands = [j for j in ours if j.active.rule.is_command and j.decision.id in recorded]
        self._unclaimed, self._saved_seq = [], seq
        self._send(commands + entries)

    def _do_without_a_claim(self) -> None:
        """With no other process to send them too, commands need not wait for the database."""
        if not self._store.database.is_shared:
            commands = [job for job in self._unclaimed if job.active.rule.is_command]
            self._unclaimed = [job for job in self._unclaimed if not job.active.rule.is_command]
            self._send_unrecorded(commands)
        for job in self._unclaimed[:-MAX_UNCLAIMED]:
            self._targets.tally(job.active).skipped += 1
        del self._unclaimed[:-MAX_UNCLAIMED]

    def _send_unrecorded(self, jobs: list[Job]) -> None:
        jobs = self._without_repeats(jobs, self._earlier_if_readable)
        for job in jobs:
            if job.decision.outcome != Outcome.WAITING:
                self._journal.note(job)
        self._send(jobs)

    def _send(self, jobs: list[Job]) -> None:
        for job in jobs:
            if job.decision.outcome == Outcome.FAILED:
                self._targets.tally(job.active).skipped += 1
        if due := [job for job in jobs if job.is_to_be_sent]:
            self._hand_on(due, self._follower.seq)

    def _without_repeats(self, jobs: list[Job], stored: Earlier) -> list[Job]:
        """One query, however many rules have a pause."""
        pausing = [job for job in jobs if job.is_to_be_sent and job.active.rule.when.pause_s]
        if not pausing:
            return without_repeats(jobs, ())
        since = min(j.decision.at - timedelta(seconds=j.active.rule.when.pause_s) for j in pausing)
        unwritten = self._journal.unwritten()  # first, or one might be written in between
        written = stored({job.decision.subject for job in pausing}, since)
        return without_repeats(jobs, {each.id: each for each in written + unwritten}.values())

    def _earlier_if_readable(self, subjects: set[str], since: datetime) -> list[Decision]:
        with suppress(StoreError):
            return self._decisions.earlier(subjects, since)
        return []
