"""Follows the event log, writes each event as JSON once, and hands it to every subscriber."""

import asyncio
import logging
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from platewatch.app.passes.records import Event, Gap
from platewatch.app.passes.shapes import EventShape, GapShape
from platewatch.app.storage.errors import StoreError
from platewatch.app.storage.store import Store

MAX_WAITING_EVENTS = 2000
WAIT_S = 2
RETRY_S = 0.25

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Notice:
    item: Event | Gap
    json: str


def as_json(item: Event | Gap, *, replayed: bool) -> str:
    shape = GapShape.of(item) if isinstance(item, Gap) else EventShape.of(item, replayed=replayed)
    return shape.model_dump_json()


def is_stale(item: Event | Gap) -> bool:
    return isinstance(item, Event) and item.is_stale


@dataclass(slots=True, eq=False)
class Inbox:
    """One subscriber's waiting events. If it overflows, the subscriber reads on from the log."""

    starts_after: int
    notices: deque[Notice] = field(default_factory=deque)
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    overflowed: bool = False


class Hub:
    """All but `_next` runs on the event loop."""

    def __init__(self, store: Store) -> None:
        self.subscribers = 0
        self.overflows = 0
        self.stalls = 0
        self.events: Counter[tuple[str, str]] = Counter()
        """By camera and type."""
        self.replays = asyncio.Semaphore(2)  # so that a crowd of them leaves time for live events
        self.directory = store.names.directory()
        self._names = store.names
        self._feed = store.feed
        self._follower = store.feed.follow()
        self._seq = self._follower.seq
        self._inboxes: set[Inbox] = set()
        self._is_stopping = False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        following = asyncio.create_task(self._follow())
        try:
            yield
        finally:
            self._is_stopping = True
            self._feed.wake()
            await following

    def join(self) -> Inbox:
        self._inboxes.add(inbox := Inbox(self._seq))
        return inbox

    def leave(self, inbox: Inbox) -> None:
        self._inboxes.discard(inbox)

    async def _follow(self) -> None:
        while not self._is_stopping:
            try:
                self._fan_out(await asyncio.to_thread(self._next))
            except StoreError:  # the recorder and health report that
                await asyncio.sleep(RETRY_S)
            except Exception:
                logger.exception("Could not publish events")
                await asyncio.sleep(WAIT_S)

    def _next(self) -> list[Notice]:
        items = self._follower.next(WAIT_S)
        with suppress(StoreError):  # events that could not be stored go by the last names known
            self.directory = self._names.directory()
        return [Notice(item, as_json(item, replayed=is_stale(item))) for item in items]

    def _fan_out(self, notices: list[Notice]) -> None:
        for notice in notices:
            self._seq = notice.item.seq or self._seq
            if isinstance(event := notice.item, Event) and event.pass_:
                self.events[event.pass_.camera, event.type] += 1
        for inbox in list(self._inboxes) if notices else []:
            inbox.notices.extend(notices)
            inbox.changed.set()
            if len(inbox.notices) > MAX_WAITING_EVENTS:
                self.overflows += 1
                inbox.overflowed = True
                inbox.notices.clear()
                self.leave(inbox)
