"""Sends log entries: at least once, and each rule's in order. They wait in the database."""

import asyncio
import logging
import time
from collections import deque
from contextlib import suppress
from uuid import UUID

from platewatch.app.delivery.journal import Journal
from platewatch.app.delivery.senders.base import Fate, Result
from platewatch.app.delivery.targets import Send, Targets
from platewatch.app.rules.decisions import Outcome
from platewatch.app.rules.index import Job
from platewatch.app.rules.rule import ActiveRule
from platewatch.app.storage.errors import StoreError
from platewatch.app.storage.log import MAX_UNSTORED_EVENTS
from platewatch.app.storage.store import Store

FIRST_PAUSE_S = 0.25
LONGEST_PAUSE_S = 30
LONGEST_URGENT_PAUSE_S = 2
GIVE_UP_AFTER_S = 24 * 3600
LINGER_S = 5
"""An idle queue keeps its connection for so long."""
MAX_PAGE = 200
PAGE_LIFE_S = 1
"""After this a page is read anew, so that what a user has deleted does not go out."""
READS_AT_ONCE = 3

_OUTCOMES = {
    Fate.TAKEN: Outcome.DONE,
    Fate.SKIPPED: Outcome.SKIPPED,
    Fate.REFUSED: Outcome.REFUSED,
    Fate.GONE: Outcome.HALTED,
}

logger = logging.getLogger(__name__)


class Outbox:
    """For the event loop alone. Only a rule that has something to send has a queue."""

    def __init__(self, targets: Targets, journal: Journal, store: Store) -> None:
        self.queues: dict[str, Queue] = {}
        self.targets = targets
        self.journal = journal
        self.is_stopping = False
        self._store = store
        self._reading = asyncio.Semaphore(READS_AT_ONCE)

    def wake(self, rule_id: str) -> "Queue":
        if rule_id not in self.queues:
            self.queues[rule_id] = Queue(self, rule_id)
        self.queues[rule_id].has_news.set()
        return self.queues[rule_id]

    def add_unstored(self, job: Job, after_seq: int) -> None:
        unstored = self.wake(job.active.id).unstored
        self.targets.tally(job.active).skipped += len(unstored) == unstored.maxlen
        unstored.append((after_seq, job))

    def hurry(self, rule_id: str) -> None:
        """End any pause between tries."""
        self.wake(rule_id).is_hurried.set()

    def note_changed_rules(self) -> None:
        for rule_id, queue in self.queues.items():
            if not queue.is_current:
                self.hurry(rule_id)

    def ask_to_stop(self) -> None:
        self.is_stopping = True
        for rule_id in self.queues:
            self.hurry(rule_id)

    async def read(self, active: ActiveRule, limit: int) -> list[Job] | None:
        """Its oldest entries, if this process is their sender. None while the target is halted."""
        async with self._reading:
            return await asyncio.to_thread(self._read, active, limit)

    def _read(self, active: ActiveRule, limit: int) -> list[Job] | None:
        decisions = self._store.rules.decisions
        # These still wait, as far as the database knows.
        settled = [each for each in self.journal.unwritten() if each.rule_id == active.id]
        after = max((each.seq or 0 for each in settled), default=0)
        if any(each.outcome == Outcome.HALTED for each in settled):
            return None
        with suppress(StoreError):  # the store's own health tells of it
            if self._store.database.hold_lease(active.reader):
                if decisions.queued(active.id, Outcome.HALTED, 0, 1):
                    return None
                entries = decisions.queued(active.id, Outcome.WAITING, after, limit)
                return [Job(active, event, decision) for decision, event in entries]
        return []


class Queue:
    """Takes one rule through its entries, and ends when it has been idle for a while."""

    def __init__(self, outbox: Outbox, rule_id: str) -> None:
        self.has_news = asyncio.Event()
        self.is_hurried = asyncio.Event()
        self.unstored: deque[tuple[int, Job]] = deque(maxlen=MAX_UNSTORED_EVENTS)
        """Events that found no room in the log, each with the `seq` that it follows."""
        self.pause_s = 0.0
        self._outbox = outbox
        self._targets = outbox.targets
        self._rule_id = rule_id
        self._active: ActiveRule | None = None
        self._first_tried: tuple[UUID, float] | None = None
        self.task = asyncio.create_task(self._run())

    @property
    def is_current(self) -> bool:
        """Whether the rule still sends as it did when the sender was opened."""
        old, new = self._active, self._targets.by_id.get(self._rule_id)
        return bool(old and new and (old.rule.do, old.rule.mode) == (new.rule.do, new.rule.mode))

    async def _run(self) -> None:
        try:
            while self.has_news.is_set() and not self._outbox.is_stopping:
                active = self._active = self._targets.by_id.get(self._rule_id)
                if not active or active.rule.is_command:
                    return
                async with self._targets.sending(active) as send:
                    await self._drain(send)
        except Exception:
            logger.exception("A rule's queue went wrong")
        finally:
            del self._outbox.queues[self._rule_id]

    async def _drain(self, send: Send) -> None:
        limit = 1
        while (active := self._targets.by_id.get(self._rule_id)) and self.is_current:
            if self._outbox.is_stopping:
                return
            self.has_news.clear()
            self.is_hurried.clear()
            page = await self._next_page(active, limit)
            sent = await self._send_page(page, send)
            if not page:
                self.pause_s = 0
            if self.pause_s:
                await _wait(self.is_hurried, self.pause_s)
            elif sent == len(page) < limit and not self.unstored:
                if not await _wait(self.has_news, LINGER_S):
                    return
            elif not page:
                await _wait(self.has_news, LINGER_S)
            limit = min(2 * sent + 2, MAX_PAGE)
        self.has_news.set()

    async def _next_page(self, active: ActiveRule, limit: int) -> list[Job]:
        if (page := await self._outbox.read(active, limit)) is None:
            return []
        if not self.unstored:
            return page
        after_seq, unstored = self.unstored[0]
        return [job for job in page if (job.event.seq or 0) <= after_seq] or [unstored]

    async def _send_page(self, page: list[Job], send: Send) -> int:
        """Returns how many it has dealt with."""
        ends_s = time.monotonic() + PAGE_LIFE_S
        for count, job in enumerate(page):
            if time.monotonic() > ends_s or self._outbox.is_stopping:
                return count
            parcel = self._targets.parcel(job.active, job.event)
            is_late = parcel.time_left_s < 0
            result = Result(Fate.SKIPPED, "it grew too old") if is_late else await send(parcel)
            if not self._settle(job, result):
                return count
        return len(page)

    def _settle(self, job: Job, result: Result) -> bool:
        """Whether the next entry may follow."""
        tally, outcome = self._targets.tally(job.active), _OUTCOMES.get(result.fate)
        if outcome is None and not self._gives_up(job):
            tally.note_failed(result.detail)
            is_urgent = job.active.rule.max_age_s or job.active.rule.do.mqtt
            longest_s = LONGEST_URGENT_PAUSE_S if is_urgent else LONGEST_PAUSE_S
            doubled_s = min(2 * self.pause_s or FIRST_PAUSE_S, longest_s)
            self.pause_s = max(doubled_s, result.retry_after_s)
            return False
        outcome, self.pause_s = outcome or Outcome.REFUSED, 0
        if outcome == Outcome.DONE:
            tally.note_delivered()
        elif outcome == Outcome.SKIPPED:
            tally.skipped += 1
        else:
            logger.warning("%s did not take event %s: %s", tally.name, job.event.seq, result.detail)
            tally.failures += 1
            tally.error = None  # the counts in the store tell of these
        if job.event.seq is None:
            if self.unstored and self.unstored[0][1] is job:
                self.unstored.popleft()
            # With no event in the log, it could never be sent again.
            outcome = Outcome.FAILED if outcome in (Outcome.REFUSED, Outcome.HALTED) else outcome
        self._outbox.journal.note(job.ended(outcome, result.detail))
        return outcome != Outcome.HALTED

    def _gives_up(self, job: Job) -> bool:
        """One event that a receiver never takes must not hold the others back for ever."""
        if not self._first_tried or self._first_tried[0] != job.decision.id:
            self._first_tried = job.decision.id, time.monotonic()
        return time.monotonic() - self._first_tried[1] > GIVE_UP_AFTER_S


async def _wait(event: asyncio.Event, timeout_s: float) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), timeout_s)
    return event.is_set()
