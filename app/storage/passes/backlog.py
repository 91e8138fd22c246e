"""The recorder's queue. When it overflows, pictures and clips are dropped long before passes."""

import threading
from collections import deque
from dataclasses import dataclass, field, replace

from platewatch.app.cameras.messages import ClipMessage, Message
from platewatch.app.clock import Instant

MAX_MESSAGES = 100_000
MAX_MEDIA_BYTES = 256_000_000
BATCH_MESSAGES = 256
BATCH_MEDIA_BYTES = 8_000_000


@dataclass(frozen=True, slots=True)
class Arrival:
    message: Message
    is_dated_rightly: bool
    at: Instant = field(default_factory=Instant.now)

    @property
    def size_bytes(self) -> int:
        if isinstance(self.message, ClipMessage):
            return len(self.message.mp4)
        jpegs = self.message.pictures
        return len(jpegs.plate) + len(jpegs.frame) if jpegs else 0


class Backlog:
    def __init__(self) -> None:
        self.messages_dropped = 0
        self.media_dropped = 0
        self._arrivals: deque[Arrival] = deque()
        self._media_bytes = 0
        self._closed = False
        self._changed = threading.Condition()

    def __len__(self) -> int:
        return len(self._arrivals)

    def put(self, arrival: Arrival) -> None:
        with self._changed:
            if len(self._arrivals) >= MAX_MESSAGES:
                self.messages_dropped += 1
                return
            if self._media_bytes + arrival.size_bytes > MAX_MEDIA_BYTES:
                self.media_dropped += 1
                if isinstance(arrival.message, ClipMessage):
                    return
                arrival = replace(arrival, message=replace(arrival.message, pictures=None))
            self._media_bytes += arrival.size_bytes
            self._arrivals.append(arrival)
            self._changed.notify_all()

    def oldest(self, timeout_s: float) -> list[Arrival]:
        """A batch, which stays in the queue until it is `done`. Empty after the timeout."""
        with self._changed:
            self._changed.wait_for(lambda: self._arrivals or self._closed, timeout_s)
            batch: list[Arrival] = []
            media_bytes = 0
            for arrival in self._arrivals:
                if len(batch) == BATCH_MESSAGES or media_bytes >= BATCH_MEDIA_BYTES:
                    break
                batch.append(arrival)
                media_bytes += arrival.size_bytes
            return batch

    def done(self, count: int) -> None:
        with self._changed:
            for _ in range(count):
                self._media_bytes -= self._arrivals.popleft().size_bytes
            self._changed.notify_all()

    def wait_until_empty(self, timeout_s: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._arrivals, timeout_s)

    def close(self) -> None:
        """`oldest` waits no more."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
