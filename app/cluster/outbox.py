"""An actor's messages, kept until the service says that it has them."""

from collections import deque
from threading import Condition

from app.cameras.messages import PassMessage

MAX_MESSAGES = 500

Numbered = tuple[int, PassMessage]


class Outbox:
    """When it is full, the oldest message is dropped. The gap in the numbers counts those."""

    def __init__(self, last_number: int = 0) -> None:
        self._messages: deque[Numbered] = deque(maxlen=MAX_MESSAGES)
        self._last_number = last_number
        self._filled = Condition()

    def put(self, message: PassMessage) -> None:
        with self._filled:
            self._last_number += 1
            self._messages.append((self._last_number, message))
            self._filled.notify_all()

    def after(self, received: int, timeout_s: float) -> list[Numbered]:
        """Asking again gives the same messages, so a reply that went astray loses nothing."""
        with self._filled:
            while self._messages and self._messages[0][0] <= received:
                self._messages.popleft()
            self._filled.wait_for(lambda: self._messages, timeout_s)
            return list(self._messages)
