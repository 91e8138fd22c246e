"""How each rule's deliveries are doing. Changes are logged, and each failed try is not."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class TargetHealth:
    name: str
    state: Literal["ok", "failing", "standby"] = "ok"
    """On standby, another process on the same database is the sender."""
    error: str | None = None
    delivered: int = 0
    skipped: int = 0
    """Events that grew too old to be sent."""
    failures: int = 0
    backlog: int = 0
    """Log entries that wait for their turn."""
    refused: int = 0
    """Log entries that were set aside, and can be sent again."""
    halted: bool = False
    """The receiver asked for no more."""

    def problems(self) -> Iterator[str]:
        """Each keeps its words while it lasts."""
        target = self.name.replace(":", " ")
        if self.error:
            yield f"delivery to {target}: {self.error}"
        if self.refused:
            yield f"{target} has refused events: send them again, or discard them"


@dataclass(slots=True)
class Tally:
    """What this process has seen of one target since it started."""

    name: str
    error: str | None = None
    delivered: int = 0
    skipped: int = 0
    failures: int = 0

    def note_reached(self) -> None:
        if self.error:
            logger.info("Delivery to %s works again", self.name)
        self.error = None

    def note_delivered(self) -> None:
        self.note_reached()
        self.delivered += 1

    def note_failed(self, cause: str, *, is_retried: bool = True) -> None:
        if not self.error:
            sequel = "is retried" if is_retried else "is not repeated"
            logger.warning("Delivery to %s fails, and %s: %s", self.name, sequel, cause)
        self.failures += 1
        self.error = cause
