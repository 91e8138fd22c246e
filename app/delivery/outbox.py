"""One target's place in the event log, which outlives the process."""

import time
from collections import deque
from contextlib import suppress
from functools import partial

from platewatch.app.delivery.target import Parcel
from platewatch.app.passes.records import Event, Gap
from platewatch.app.storage.errors import StoreError
from platewatch.app.storage.store import Store

SAVE_INTERVAL_S = 1
RECHECK_AFTER_S = 5


class Outbox:
    """It holds one page of the log at most. The rest of a backlog waits in the database."""

    def __init__(self, store: Store, name: str) -> None:
        """A name that is new starts from now, and is not sent the history."""
        self.backlog = 0
        self._store = store
        self._name = name
        self._saved = store.log.bookmark(name)
        self._saved_at_s = float("-inf")
        self._page: deque[Event | Gap] = deque()
        self._follower = store.feed.follow(self._saved)
        self._done = self._follower.seq
        self.save()

    def catch_up(self) -> None:
        """Skip what another process has sent."""
        saved = self._store.log.bookmark(self._name) or 0
        if saved > self._done:
            self._page.clear()
            self._follower = self._store.feed.follow(saved)
            self._done = self._saved = saved

    def peek(self, timeout_s: float) -> Parcel | None:
        """The oldest event that is not done, waiting for one if need be."""
        if not self._page:
            self._page.extend(self._follower.next(timeout_s))
        while self._page:
            if isinstance(event := self._page[0], Event) and event.pass_:
                parcel = Parcel(
                    event, event.pass_, partial(self._store.passes.media, event.pass_.id)
                )
                if not self._was_deleted(parcel):
                    return parcel
            self.pop()
        return None

    def pop(self) -> None:
        self._done = self._page.popleft().seq or self._done

    def checkpoint(self) -> None:
        """Save the place, though not so often that a busy log would feel it."""
        if time.monotonic() - self._saved_at_s >= SAVE_INTERVAL_S:
            self.save()

    def save(self) -> None:
        with suppress(StoreError):  # a full disk must not stop deliveries
            self.backlog = max(0, self._store.log.newest_seq() - self._done)
            if self._done != self._saved:
                self._saved_at_s = time.monotonic()
                self._store.log.set_bookmark(self._name, self._done)
                self._saved = self._done

    def _was_deleted(self, parcel: Parcel) -> bool:
        """A page can wait for days, and what a user deletes meanwhile must not go out."""
        has_waited = parcel.event.seq is not None and parcel.event.age_s > RECHECK_AFTER_S
        return has_waited and self._store.passes.get(parcel.pass_.id) is None
