"""What the delivery loop asks of a webhook or a broker."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from platewatch.app.passes.records import Event, MediaKind, StoredPass
from platewatch.app.passes.shapes import EventShape
from platewatch.app.settings.delivery import TargetConfig

TIMEOUT_S = 10


class DeliveryError(Exception):
    """A try failed. The message shows in health, so it holds no URL or secret."""


@dataclass(frozen=True, slots=True)
class Parcel:
    event: Event
    pass_: StoredPass
    picture: Callable[[MediaKind], bytes | None]

    @property
    def id(self) -> str:
        """The same on every try, in every process, and even for an event that was not stored."""
        return f"{self.pass_.id}-{self.event.type}"

    def shape(self) -> EventShape:
        """As on the websocket, where `replayed` warns that an event is history."""
        return EventShape.of(self.event, replayed=self.event.is_stale)


class Target(Protocol):
    """Used by one thread. `tend` and `send` raise `DeliveryError`."""

    @property
    def name(self) -> str: ...

    @property
    def config(self) -> TargetConfig: ...

    @property
    def may_open_a_gate(self) -> bool: ...

    def tend(self) -> bool:
        """Called before each event, and each second. True if it found the receiver reachable."""

    def send(self, parcel: Parcel) -> bool:
        """Returns once the receiver has it. False if a part was left out for being too old."""

    def close(self) -> None:
        """Drop any connection. The target may be used again."""
