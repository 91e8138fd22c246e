"""How a target is doing. Changes are logged, and each failed try is not."""

import logging
from dataclasses import dataclass, replace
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
    """Events too old for a gate, and those given up on."""
    failures: int = 0
    backlog: int = 0
    """Events still to be looked at, wanted or not."""


class Tally:
    """One thread writes it, and any thread may read `health`."""

    def __init__(self, name: str) -> None:
        self.health = TargetHealth(name)

    def start_over(self, is_sender: bool) -> None:
        self.health = replace(self.health, state="ok" if is_sender else "standby", error=None)

    def reached(self) -> None:
        if self.health.error:
            logger.info("Delivery to %s works again", self.health.name)
            self.health = replace(self.health, state="ok", error=None)

    def delivered(self) -> None:
        self.reached()
        self.health = replace(self.health, delivered=self.health.delivered + 1)

    def skipped(self) -> None:
        self.health = replace(self.health, skipped=self.health.skipped + 1)

    def failed(self, cause: str) -> None:
        if not self.health.error:
            logger.warning("Delivery to %s fails, and is retried: %s", self.health.name, cause)
        failures = self.health.failures + 1
        self.health = replace(self.health, state="failing", error=cause, failures=failures)
