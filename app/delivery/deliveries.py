"""The service's one handle on its rules and targets. However many they are, it has few threads."""

import asyncio
import logging
import threading
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from platewatch.app.delivery.by_hand import ByHand
from platewatch.app.delivery.commands import Commands
from platewatch.app.delivery.dispatcher import Dispatcher
from platewatch.app.delivery.health import Tally, TargetHealth
from platewatch.app.delivery.journal import Journal
from platewatch.app.delivery.outbox import Outbox
from platewatch.app.delivery.senders.base import Fate
from platewatch.app.delivery.senders.mqtt import Cameras, CarParks, MqttFeed
from platewatch.app.delivery.targets import Targets
from platewatch.app.lists.matcher import Matcher
from platewatch.app.passes.records import Event
from platewatch.app.rules.decisions import Outcome
from platewatch.app.rules.index import Job
from platewatch.app.rules.rule import NO_CAR_PARK, ActiveRule, Standing
from platewatch.app.settings.root import Settings
from platewatch.app.storage.errors import StoreError
from platewatch.app.storage.store import Store

TEND_INTERVAL_S = 1
TEND_SHARE = 0.05
"""Of its time, a process spends at most this on counting a long backlog."""
STOP_WAIT_S = 2
SLOWEST_TRY_S = 45
MAX_BLOCKING_CALLS = 256
"""Threads start only as they are needed. A slow name server or mail server must not hold a gate."""
HALTED = "the receiver answered 410, so nothing is sent until you send its events again"

logger = logging.getLogger(__name__)


class Deliveries:
    def __init__(
        self,
        settings: Settings,
        store: Store,
        cameras: Cameras,
        standing: Callable[[Event], Standing] = lambda _: NO_CAR_PARK,
        occupancy: CarParks = list,
    ) -> None:
        """Make it before the cameras start: a new target gets the events from this moment on."""
        self._store = store
        self._decisions = store.rules.decisions
        self._targets = targets = Targets(settings, store, cameras, occupancy)
        self._journal = journal = Journal(self._decisions)
        self._loop = loop = asyncio.new_event_loop()
        matcher = Matcher(store.lists, store.clock, settings.formats)
        self._commands = Commands(targets, journal, store, matcher)
        self._outbox = Outbox(targets, journal, store)
        self._dispatcher = Dispatcher(
            targets,
            journal,
            store,
            standing,
            hand_on=lambda *due: self._soon(self._take, *due),
            on_change=partial(self._soon, self._outbox.note_changed_rules),
        )
        self.by_hand = ByHand(targets, journal, matcher, self._commands, loop)
        self._counts: Counter[tuple[str, Outcome]] = Counter()
        self._on_standby: set[str] = set()
        self._stopping = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="deliveries", daemon=True)

    def start(self) -> None:
        if not self._store.database.is_shared:
            with suppress(StoreError):
                self._decisions.close_interrupted()
        for part in (self._journal, self._thread, self._dispatcher):
            part.start()

    def stop(self) -> None:
        """Log entries that are not yet sent wait for the next start."""
        self._dispatcher.stop(STOP_WAIT_S)
        self._soon(self._stopping.set)
        self._thread.join(2 * STOP_WAIT_S)
        self._journal.stop(STOP_WAIT_S)
        with suppress(StoreError):
            for reader in self._targets.readers:
                self._store.database.release_lease(reader)

    def health(self) -> list[TargetHealth]:
        """Of the settings' targets, and of each rule that has had something to send."""
        known = {*self._targets.tallies, *(rule_id for rule_id, _ in self._counts)}
        rules = self._targets.by_id.values()
        return [self.health_of(each) for each in rules if each.is_from_settings or each.id in known]

    def health_of(self, active: ActiveRule) -> TargetHealth:
        tally = self._targets.tallies.get(active.id) or Tally("")
        count, queue = self._counts, self._outbox.queues.get(active.id)
        halted = count[active.id, Outcome.HALTED]
        stands_by = active.reader in self._on_standby and not active.rule.is_command
        error = HALTED if halted else None if stands_by else tally.error
        return TargetHealth(
            name=active.target_name,
            state="failing" if error else "standby" if stands_by else "ok",
            error=error,
            delivered=tally.delivered,
            skipped=tally.skipped,
            failures=tally.failures,
            backlog=count[active.id, Outcome.WAITING]
            + halted
            + len(queue.unstored if queue else ()),
            refused=count[active.id, Outcome.REFUSED],
            halted=bool(halted),
        )

    def problems(self) -> list[str]:
        """Plain sentences with no secret. It never waits for the database."""
        return [line for health in self.health() for line in health.problems()] + [*self._blind()]

    def unmatched(self, active: ActiveRule) -> list[str]:
        """What it refers to that is not there."""
        return self._targets.unmatched.get(active.id, [])

    @property
    def configured(self) -> list[ActiveRule]:
        """The settings file's targets."""
        return self._targets.configured

    def send_again(self, active: ActiveRule) -> int:
        """Queue what it refused, lift a halt, and try at once. Returns how many were queued."""
        self._journal.flush()
        count = self._decisions.send_again(active.id)
        self._counts = self._decisions.count_open()
        self._soon(self._outbox.hurry, active.id)
        return count

    def discard_refused(self, active: ActiveRule) -> int:
        self._journal.flush()
        count = self._decisions.discard_refused(active.id)
        self._counts = self._decisions.count_open()
        return count

    def _blind(self) -> Iterator[str]:
        for rule_id, lines in self._targets.unmatched.items():
            if lines and (active := self._targets.by_id.get(rule_id)):
                yield f"{active.target_name.replace(':', ' ')}: {'; '.join(lines)}"

    def _soon(self, call: Callable[..., object], *arguments: object) -> None:
        with suppress(RuntimeError):  # the loop has ended
            self._loop.call_soon_threadsafe(call, *arguments)

    def _take(self, jobs: Sequence[Job], seq: int) -> None:
        for job in jobs:
            if job.active.rule.is_command:
                self._commands.start(job)
            elif job.event.seq is None:
                self._outbox.add_unstored(job, seq)
            else:
                self._outbox.wake(job.active.id)

    def _run(self) -> None:
        self._loop.set_default_executor(ThreadPoolExecutor(MAX_BLOCKING_CALLS, "delivery"))
        self._loop.run_until_complete(self._serve())
        self._loop.close()

    async def _serve(self) -> None:
        chores = [asyncio.create_task(_repeat(self._tend_queues))]
        if feed := self._targets.feed:
            chores.append(asyncio.create_task(_repeat(partial(self._tend_broker, feed))))
        await self._stopping.wait()
        self._commands.ask_to_stop()
        self._outbox.ask_to_stop()
        if busy := self._commands.tasks | {queue.task for queue in self._outbox.queues.values()}:
            await asyncio.wait(busy, timeout=STOP_WAIT_S)
        for task in (rest := asyncio.all_tasks() - {asyncio.current_task()}):
            task.cancel()
        await asyncio.wait(rest, timeout=STOP_WAIT_S)
        if feed:
            feed.close()

    async def _tend_queues(self) -> None:
        """Take up what another run or process left, or a person queued again."""
        if self._targets.by_id:
            await asyncio.to_thread(self._survey)
        for rule_id, outcome in self._counts:
            active = self._targets.by_id.get(rule_id)
            if active and outcome == Outcome.WAITING and active.reader not in self._on_standby:
                self._outbox.wake(rule_id)

    def _survey(self) -> None:
        database, rules = self._store.database, list(self._targets.by_id.values())
        self._counts = self._decisions.count_open()
        readers = {active.reader for active in rules if not active.rule.is_command}
        self._on_standby = {reader for reader in readers if not database.hold_lease(reader)}
        if database.is_shared and any(outcome == Outcome.SENDING for _, outcome in self._counts):
            longest_s = max((a.rule.limit_s for a in rules if a.rule.is_command), default=0)
            ago = timedelta(seconds=longest_s + SLOWEST_TRY_S)
            self._decisions.close_interrupted(before=datetime.now(UTC) - ago)

    async def _tend_broker(self, feed: MqttFeed) -> None:
        result, active = await feed.tend(), self._targets.configured[-1]
        queue = self._outbox.queues.get(active.id)
        if result.fate == Fate.FAILED:
            self._targets.tally(active).note_failed(result.detail)
        elif not (queue and queue.pause_s):
            self._targets.tally(active).note_reached()


async def _repeat(chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        started_s = time.monotonic()
        try:
            with suppress(StoreError):  # the store's own health tells of it
                await chore()
        except Exception:
            logger.exception("Could not look after the deliveries")
        rest_s = min((time.monotonic() - started_s) / TEND_SHARE, 5 * TEND_INTERVAL_S)
        await asyncio.sleep(max(TEND_INTERVAL_S, rest_s))
