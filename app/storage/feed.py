"""Follows the log as it grows, and carries the events that found no room in it."""

import threading
from collections import deque
from collections.abc import Iterable
from itertools import islice

from app.storage.log import EventLog
from app.storage.records import Event, Gap

MAX_UNSTORED_EVENTS = 1000
"""A follower that is further behind than this misses the oldest."""


class Feed:
    def __init__(self, log: EventLog) -> None:
        self._log = log
        self._changed = threading.Condition()
        self._wakings = 0
        self._unstored: deque[Event] = deque(maxlen=MAX_UNSTORED_EVENTS)
        self.unstored_count = 0

    def follow(self, after: int | None = None) -> "Follower":
        """From the event after `after`, or else from now on."""
        return Follower(self, self._log, self._log.newest_seq() if after is None else after)

    def wake(self) -> None:
        """Have the followers look at the log."""
        with self._changed:
            self._wakings += 1
            self._changed.notify_all()

    def publish_unstored(self, events: Iterable[Event]) -> None:
        with self._changed:
            for event in events:
                self._unstored.append(event)
                self.unstored_count += 1
            self.wake()

    def _wait(self, wakings: int | None, timeout_s: float) -> int:
        with self._changed:
            self._changed.wait_for(lambda: self._wakings != wakings, timeout_s)
            return self._wakings

    def _unstored_after(self, count: int) -> tuple[list[Event], int]:
        with self._changed:
            newest_first = islice(reversed(self._unstored), self.unstored_count - count)
            return list(newest_first)[::-1], self.unstored_count


class Follower:
    """One reader's place in the log, for one thread. It holds nothing that needs closing."""

    def __init__(self, feed: Feed, log: EventLog, after: int) -> None:
        self.seq = after
        """The last one given out."""
        self._feed = feed
        self._log = log
        self._unstored_count = feed.unstored_count
        self._caught_up_at: int | None = None

    def next(self, timeout_s: float) -> list[Event | Gap]:
        """What came since the last call, in order. Empty after the timeout, or a `Feed.wake`."""
        wakings = self._feed._wait(self._caught_up_at, timeout_s)
        unstored, count = self._feed._unstored_after(self._unstored_count)
        self._caught_up_at = None
        if stored := self._log.read(self.seq):
            self.seq = stored[-1].seq or self.seq
            return stored
        self._unstored_count, self._caught_up_at = count, wakings
        return list(unstored)
