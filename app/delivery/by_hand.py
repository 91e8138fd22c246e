"""Runs a rule because a person asks: to test it, or to open a gate."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from uuid import uuid4

import cv2
import numpy as np

from platewatch.app.delivery.commands import Commands, as_of_now
from platewatch.app.delivery.journal import Journal
from platewatch.app.delivery.senders.base import Parcel
from platewatch.app.delivery.targets import Targets
from platewatch.app.lists.matcher import Matcher
from platewatch.app.passes.records import Event, EventKind, StoredPass
from platewatch.app.rules.decisions import Decision, Outcome
from platewatch.app.rules.index import Job
from platewatch.app.rules.rule import WITHOUT_A_PASS, ActiveRule
from platewatch.app.storage.errors import StoreError
from platewatch.pipeline.geometry import Box
from platewatch.pipeline.plate import Candidate, Plate

TEST_PLATE = "TEST123"


@dataclass(frozen=True, slots=True)
class Offer:
    active: ActiveRule
    obstacle: str | None
    """Why it would not act by itself, if the vehicle arrived now."""


class ByHand:
    """A rule's conditions do not apply. Each call blocks until the receiver has answered."""

    def __init__(
        self,
        targets: Targets,
        journal: Journal,
        matcher: Matcher,
        commands: Commands,
        loop: asyncio.AbstractEventLoop,
    ) -> None:
        self._targets = targets
        self._journal = journal
        self._matcher = matcher
        self._commands = commands
        self._loop = loop

    def offers(self, pass_: StoredPass) -> Iterator[Offer]:
        """The commands that watch the pass's camera."""
        event = as_of_now(Event(EventKind.SEEN), pass_, self._matcher)
        for active in self._targets.index.gates_at(event):
            yield Offer(active, active.rule.obstacle(event))

    def run(self, active: ActiveRule, pass_: StoredPass | None, by: str) -> Decision:
        """It is recorded on the pass, and spends a use of the entry that lets the vehicle in."""
        event = Event(EventKind.SEEN, pass_, {"by": by})
        if pass_:
            with suppress(StoreError):
                event = as_of_now(event, pass_, self._matcher, spend=True)
        decision = Decision.to_act(active, event)
        grounds = ", ".join(filter(None, (f"by {by}", decision.grounds)))
        job = Job(active, event, replace(decision, grounds=grounds, outcome=Outcome.SENDING))
        self._journal.note(job)
        ended = self._send(job, self._targets.parcel(active, event))
        self._journal.note(replace(job, decision=ended))
        self._journal.flush()
        return ended

    def test(self, active: ActiveRule) -> Decision:
        """With a made-up event of its kind, which is not recorded."""
        kind = active.rule.when.types[0]
        pass_ = None if kind in WITHOUT_A_PASS else _test_pass()
        event = Event(kind, pass_, {"test": True, "detail": "this is a test"})
        job = Job(active, event, Decision.to_act(active, event))
        return self._send(
            job, Parcel(active.rule, event, lambda _: _test_picture() if pass_ else None)
        )

    def _send(self, job: Job, parcel: Parcel) -> Decision:
        sending = self._commands.send_by_hand(job, parcel)
        return asyncio.run_coroutine_threadsafe(sending, self._loop).result()


def _test_pass() -> StoredPass:
    plate, now = Plate(Box(40, 40, 240, 60).corners, (Candidate(TEST_PLATE, 1),)), datetime.now(UTC)
    return StoredPass(uuid4(), "test", "test", plate, first_seen=now, last_seen=now, reads=1)


def _test_picture() -> bytes:
    picture = np.full((140, 320), 255, np.uint8)
    cv2.putText(picture, TEST_PLATE, (50, 85), cv2.FONT_HERSHEY_SIMPLEX, 1.5, (0,), 3)
    return cv2.imencode(".jpg", picture)[1].tobytes()
