"""Starts the service's parts in order, and stops them in the reverse."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Protocol

from platewatch.app.cameras.cluster.connection import open_ray_fleet
from platewatch.app.cameras.fleet import Fleet, LocalFleet
from platewatch.app.cameras.messages import Send
from platewatch.app.cameras.pool import RecognitionPool
from platewatch.app.delivery.deliveries import Deliveries
from platewatch.app.lists.matcher import Matcher
from platewatch.app.service.backups import Backups
from platewatch.app.service.health import HealthMonitor
from platewatch.app.service.parking import Parking
from platewatch.app.service.registry import CameraRegistry
from platewatch.app.service.supervisor import Supervisor
from platewatch.app.settings.cameras import CameraConfig
from platewatch.app.settings.root import Settings
from platewatch.app.stills.recognition import build_recognizer
from platewatch.app.storage.passes.recorder import Recorder
from platewatch.app.storage.store import Store
from platewatch.pipeline.recognizer import Recognizer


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
    cameras: CameraRegistry
    supervisor: Supervisor
    parking: Parking
    health: HealthMonitor
    backups: Backups


@contextmanager
def open_service(settings: Settings, given: Sequence[CameraConfig] = ()) -> Iterator[Service]:
    """`given` are the command line's cameras. Passes that are open at the end stay open."""
    with ExitStack() as stack:
        store = stack.enter_context(Store(settings))
        registry = CameraRegistry(settings, store, given)
        recognizer = build_recognizer(settings)
        matcher = Matcher(store.lists, store.clock, settings.formats)
        recorder = Recorder(store, matcher)
        after_recorder = stack.enter_context(ExitStack())
        _run(recorder, stack)
        pool = stack.enter_context(closing(RecognitionPool(settings.workers)))
        fleet = stack.enter_context(closing(_fleet(settings, recognizer, pool, recorder.submit)))
        supervisor = Supervisor(registry, fleet, store, recorder)
        parking = Parking(store, matcher)
        deliveries = Deliveries(
            settings,
            store,
            lambda: supervisor.statuses().values(),
            parking.standing,
            parking.occupancy,
        )
        _run(deliveries, after_recorder)
        _run(parking, after_recorder)
        _run(supervisor, stack)
        health = HealthMonitor(store, recorder, supervisor, deliveries.problems, parking.problems)
        _run(health, stack)
        yield Service(
            settings=settings,
            store=store,
            matcher=matcher,
            recorder=recorder,
            deliveries=deliveries,
            recognizer=recognizer,
            pool=pool,
            fleet=fleet,
            cameras=registry,
            supervisor=supervisor,
            parking=parking,
            health=health,
            backups=Backups(store.database, settings.data_dir / "backups"),
        )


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
