"""Sends commands: each at most once, never late, and without waiting for any other."""

import asyncio
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from platewatch.app.delivery.journal import Journal
from platewatch.app.delivery.senders.base import Fate, Parcel, Result
from platewatch.app.delivery.targets import Targets
from platewatch.app.lists.matcher import Matcher
from platewatch.app.passes.records import Event, StoredPass
from platewatch.app.rules.decisions import Decision, Outcome
from platewatch.app.rules.index import Job
from platewatch.app.storage.errors import StoreError
from platewatch.app.storage.store import Store

FIRST_PAUSE_S = 0.25
LONGEST_PAUSE_S = 1
MAX_UNDER_WAY = 100
"""For one rule, so that a relay that hangs can't take all the process's sockets."""

_OUTCOMES = {Fate.TAKEN: Outcome.DONE, Fate.UNANSWERED: Outcome.UNCONFIRMED}


class Commands:
    """For the event loop alone."""

    def __init__(self, targets: Targets, journal: Journal, store: Store, matcher: Matcher) -> None:
        self.tasks: set[asyncio.Task[None]] = set()
        self._targets = targets
        self._journal = journal
        self._store = store
        self._matcher = matcher
        self._under_way: Counter[str] = Counter()
        self._stopping = asyncio.Event()

    def start(self, job: Job) -> None:
        task = asyncio.create_task(self._carry_out(job))
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)

    def ask_to_stop(self) -> None:
        self._stopping.set()

    async def send_by_hand(self, job: Job, parcel: Parcel) -> Decision:
        """One try, as the person who asked is waiting, and can ask again."""
        result = await self._try(job, parcel, is_retried=False)
        return job.decision.ended(_OUTCOMES.get(result.fate, Outcome.FAILED), result.detail)

    async def _carry_out(self, job: Job) -> None:
        end = Outcome.UNCONFIRMED, "the service stopped while sending"
        self._under_way[job.active.id] += 1
        try:
            end = await self._send_once(job)
        finally:
            self._under_way[job.active.id] -= 1
            self._journal.note(job.ended(*end))

    async def _send_once(self, job: Job) -> tuple[Outcome, str]:
        """Only a request that never left is tried again, and only while it is still right."""
        if self._under_way[job.active.id] > MAX_UNDER_WAY:
            self._targets.tally(job.active).skipped += 1
            return Outcome.FAILED, f"{MAX_UNDER_WAY} commands are waiting for it already"
        parcel, pause_s = self._targets.parcel(job.active, job.event), FIRST_PAUSE_S
        while (result := await self._try(job, parcel)).fate == Fate.NEVER_LEFT:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), pause_s)
            if parcel.time_left_s < 0 or self._stopping.is_set():
                self._targets.tally(job.active).skipped += 1
                return Outcome.FAILED, result.detail
            if obstacle := await asyncio.to_thread(self._obstacle_now, job):
                return Outcome.FAILED, f"{result.detail}, and then: {obstacle}"
            pause_s = min(2 * pause_s, LONGEST_PAUSE_S)
        return _OUTCOMES.get(result.fate, Outcome.FAILED), result.detail

    async def _try(self, job: Job, parcel: Parcel, *, is_retried: bool = True) -> Result:
        async with self._targets.sending(job.active) as send:
            result = await send(parcel)
        tally = self._targets.tally(job.active)
        if result.fate == Fate.TAKEN:
            tally.note_delivered()
        elif job.active.rule.is_command:
            tally.note_failed(
                result.detail, is_retried=is_retried and result.fate == Fate.NEVER_LEFT
            )
        return result

    def _obstacle_now(self, job: Job) -> str | None:
        active, event = self._targets.by_id.get(job.active.id), job.event
        if not active or active.rule.do != job.active.rule.do:
            return "the rule was changed"
        with suppress(StoreError):  # then what was right a moment ago must do
            if event.pass_:
                stored = self._store.passes.get(event.pass_.id)
                if not stored and event.seq:
                    return "its pass was deleted"
                event = as_of_now(event, stored or event.pass_, self._matcher)
        if not active.rule.when.watches(event):
            return "it no longer meets the rule"
        return active.rule.obstacle(event, self._store.clock.problem)


def as_of_now(event: Event, pass_: StoredPass, matcher: Matcher, *, spend: bool = False) -> Event:
    """As if the vehicle were seen at this moment, and with the lists as they now are."""
    now = datetime.now(UTC)
    verdict = matcher.judge(pass_, at=now, spend=spend)
    judged = replace(pass_, lists_as_read=verdict.matches, lists_as_corrected=verdict.matches)
    return replace(event, pass_=replace(judged, misses=verdict.misses, last_seen=now))
