"""What a sender is given, and what it reports."""

import ssl
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Protocol
from zoneinfo import ZoneInfo

from platewatch.app.errors import UsageError
from platewatch.app.passes.records import Event, EventKind, MediaKind
from platewatch.app.passes.shapes import EventShape
from platewatch.app.rules import templates
from platewatch.app.rules.rule import Rule

TIMEOUT_S = 10
"""For a whole try, however slowly the answer trickles in."""


class Fate(Enum):
    TAKEN = auto()
    NEVER_LEFT = auto()
    """No byte of it can have reached the receiver, so even a command may be tried again."""
    UNANSWERED = auto()
    FAILED = auto()
    REFUSED = auto()
    """The receiver objects to this very event, and may well take the next."""
    GONE = auto()
    """The receiver wants no more."""
    SKIPPED = auto()


@dataclass(frozen=True, slots=True)
class Result:
    fate: Fate
    detail: str
    """It shows in health and on passes, so it holds no URL or secret."""
    retry_after_s: float = 0


TOO_LATE = Result(Fate.NEVER_LEFT, "it could not be sent in time")


@dataclass(frozen=True)
class Parcel:
    """An event on its way to a rule's receiver."""

    rule: Rule
    event: Event
    picture: Callable[[MediaKind], bytes | None]
    """It blocks."""

    @property
    def id(self) -> str:
        """The same on every try, in every process, and even for an event that was not stored."""
        event = self.event
        if event.pass_ and event.type in (EventKind.SEEN, EventKind.LEFT) and not event.facts:
            return f"{event.pass_.id}-{event.type}"
        return f"{event.seq or round(event.happened.unix_s * 1e6)}-{event.type}"

    @property
    def time_left_s(self) -> float:
        return self.rule.limit_s - self.event.age_s

    @cached_property
    def values(self) -> templates.Values:
        zone = self.rule.when.time_zone
        return templates.values_of(self.event, self.rule.name, ZoneInfo(zone) if zone else None)

    def render(self, template: str, escape: templates.Escape = str) -> str:
        return templates.render(template, self.values, escape) if "{" in template else template

    def shape(self) -> EventShape:
        """As on the websocket, where `replayed` warns that an event is history."""
        return EventShape.of(self.event, replayed=self.event.is_stale)


class Sender(Protocol):
    async def send(self, parcel: Parcel) -> Result:
        """One try. It never repeats anything by itself."""


def tls_context(ca_file: Path | None, client_certificate: Path | None = None) -> ssl.SSLContext:
    """It checks the server's certificate and name, by `ca_file` or the system's authorities."""
    loading = ca_file
    try:
        context = ssl.create_default_context(cafile=ca_file)
        if loading := client_certificate:
            context.load_cert_chain(client_certificate, password="")  # never prompt for one
    except OSError as error:
        raise UsageError(f"{loading}: not a usable PEM file ({error.strerror})") from error
    if ca_file:
        # From Python 3.13 an authority must state its key usage. Home-made ones seldom do.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
