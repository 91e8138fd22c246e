"""Starts the service's parts in order, and stops them in the reverse."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Protocol

from app.cameras.fleet import Fleet
from app.cameras.local import LocalFleet
from app.cameras.messages import Send
from app.cameras.pool import RecognitionPool
from app.cluster.connection import open_ray_fleet
from app.delivery.deliveries import Deliveries
from app.lists.matcher import Matcher
from app.recognition import build_recognizer
from app.service.roster import Roster
from app.service.supervisor import Supervisor
from app.settings.cameras import CameraConfig
from app.settings.root import Settings
from app.storage.recorder import Recorder
from app.storage.store import Store
from pipeline.recognizer import Recognizer


@dataclass(frozen=True, slots=True)
class Service:
    settings: Settings
    store: Store
    matcher: Matcher
    recorder: Recorder
    deliveries: Deliveries
    recognizer: Recognizer
    pool: RecognitionPool
    fleet: Fleet
    cameras: Roster
    supervisor: Supervisor


@contextmanager
def open_service(settings: Settings, given: Sequence[CameraConfig] = ()) -> Iterator[Service]:
    """`given` are the command line's cameras. Passes that are open at the end stay open."""
    with ExitStack() as stack:
        store = stack.enter_context(Store(settings))
        roster = Roster(settings, store, given)
        recognizer = build_recognizer(settings)
        matcher = Matcher(store.lists)
        recorder = Recorder(store, matcher)
        after_recorder = stack.enter_context(ExitStack())
        _run(recorder, stack)
        pool = stack.enter_context(closing(RecognitionPool(settings.workers)))
        fleet = stack.enter_context(closing(_fleet(settings, recognizer, pool, recorder.submit)))
        supervisor = Supervisor(roster, fleet, store, recorder)
        deliveries = Deliveries(settings, store, lambda: supervisor.statuses().values())
        _run(deliveries, after_recorder)
        _run(supervisor, stack)
        parts = matcher, recorder, deliveries, recognizer, pool, fleet, roster, supervisor
        yield Service(settings, store, *parts)


class _Part(Protocol):
    def start(self) -> None: ...

    def stop(self) -> None: ...


def _run(part: _Part, stack: ExitStack) -> None:
    part.start()
    stack.callback(part.stop)


def _fleet(settings: Settings, recognizer: Recognizer, pool: RecognitionPool, send: Send) -> Fleet:
    if settings.ray:
        return open_ray_fleet(settings, send)
    return LocalFleet(settings, recognizer, pool, send)
