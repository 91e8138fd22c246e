"""The recorder's queue. When it overflows, pictures are dropped long before messages are."""

import threading
from collections import deque
from dataclasses import replace

from platewatch.app.cameras.messages import PassMessage
from platewatch.app.storage.passes.writer import size_bytes

MAX_MESSAGES = 100_000
MAX_PICTURE_BYTES = 256_000_000
BATCH_MESSAGES = 256
BATCH_PICTURE_BYTES = 8_000_000


class Backlog:
    def __init__(self) -> None:
        self.messages_dropped = 0
        self.pictures_dropped = 0
        self._messages: deque[PassMessage] = deque()
        self._picture_bytes = 0
        self._closed = False
        self._changed = threading.Condition()

    def __len__(self) -> int:
        return len(self._messages)

    def put(self, message: PassMessage) -> None:
        with self._changed:
            if len(self._messages) >= MAX_MESSAGES:
                self.messages_dropped += 1
                return
            if self._picture_bytes + size_bytes(message.pictures) > MAX_PICTURE_BYTES:
                self.pictures_dropped += 1
                message = replace(message, pictures=None)
            self._picture_bytes += size_bytes(message.pictures)
            self._messages.append(message)
            self._changed.notify_all()

    def oldest(self, timeout_s: float) -> list[PassMessage]:
        """A batch, which stays in the queue until it is `done`. Empty after the timeout."""
        with self._changed:
            self._changed.wait_for(lambda: self._messages or self._closed, timeout_s)
            batch: list[PassMessage] = []
            picture_bytes = 0
            for message in self._messages:
                if len(batch) == BATCH_MESSAGES or picture_bytes >= BATCH_PICTURE_BYTES:
                    break
                batch.append(message)
                picture_bytes += size_bytes(message.pictures)
            return batch

    def done(self, count: int) -> None:
        with self._changed:
            for _ in range(count):
                self._picture_bytes -= size_bytes(self._messages.popleft().pictures)
            self._changed.notify_all()

    def wait_until_empty(self, timeout_s: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._messages, timeout_s)

    def close(self) -> None:
        """`oldest` waits no more."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
