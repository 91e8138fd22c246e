"""What is wrong with the service, in plain words, and an event when that changes."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from platewatch.app.passes.records import Event, EventKind, Facet
from platewatch.app.service.supervisor import Supervisor
from platewatch.app.storage.database.base import Room
from platewatch.app.storage.errors import StoreError
from platewatch.app.storage.passes.recorder import Recorder
from platewatch.app.storage.store import Store
from platewatch.app.storage.usage import DiskUse, disk_use

INTERVAL_S = 1
LASTING_S = 5
"""A problem, or its end, makes an event only after so long. A camera's blink wakes nobody."""
FORECAST_INTERVAL_S = 600
WARNING_DAYS = 14

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Problem:
    subject: str
    """Stays the same while the wording changes."""
    detail: str
    camera: str | None = None

    def event(self, kind: EventKind) -> Event:
        if self.camera is None:
            return Event(kind, facts={"detail": self.detail})
        facts = {"detail": self.detail, "camera": self.camera}
        return Event(kind, facts=facts, own_tags=Facet.CAMERA.tags(self.camera, self.subject))


class HealthMonitor:
    """Gathers the problems of the service's parts, and announces those that last."""

    def __init__(
        self,
        store: Store,
        recorder: Recorder,
        supervisor: Supervisor,
        *others: Callable[[], Iterable[str]],
    ) -> None:
        """`others` each tell their problems from memory, as "subject: detail"."""
        self._store = store
        self._recorder = recorder
        self._supervisor = supervisor
        self._others = others
        self._disk: DiskUse | None = None
        self._forecast_due_s = 0.0
        self._announced: dict[str, Problem] = {}
        self._changed_s: dict[str, float] = {}
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="health", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join(LASTING_S)

    def problems(self) -> Iterator[Problem]:
        """The gravest first. It never waits for the database, and tells no secret."""
        yield from self._storage_problems()
        if fault := self._store.clock.problem:
            effect = "entries and rules with dates or hours open nothing, and nothing expires"
            yield Problem("clock", f"{fault}: until it is right, {effect}")
        for id, camera in self._supervisor.statuses().items():
            for fault in camera.problems:
                yield Problem(id, f"camera {camera.name}: {fault}", camera.name)
        for fault in (fault for problems in self._others for fault in problems()):
            yield Problem(fault.partition(":")[0], fault)

    def disk_use(self) -> DiskUse:
        self._disk = disk_use(self._store.database, self._store.maintenance.retention())
        return self._disk

    def _storage_problems(self) -> Iterator[Problem]:
        storage, days = self._recorder.health(), self._disk.days_left if self._disk else None
        if storage.error:
            yield Problem("store", f"passes are not being stored: {storage.error}")
            return
        if storage.room == Room.RECORDS_ONLY:
            yield Problem("pictures", "the disk is nearly full: passes are stored without pictures")
        elif days is not None and days < WARNING_DAYS:
            advice = "keep less, on the System page, or give it more room"
            yield Problem("disk", f"the disk has room for about {days:.0f} more days: {advice}")
        if fault := self._store.maintenance.error:
            yield Problem("retention", f"old passes are not being deleted: {fault}")

    def _run(self) -> None:
        while not self._stopped.wait(INTERVAL_S):
            try:
                self._announce_changes()
                self._forecast()
            except Exception:
                logger.exception("Could not check the service's health")

    def _forecast(self) -> None:
        if time.monotonic() >= self._forecast_due_s:
            self._forecast_due_s = time.monotonic() + FORECAST_INTERVAL_S
            with suppress(StoreError):
                self.disk_use()

    def _announce_changes(self) -> None:
        now_s, present = time.monotonic(), {each.subject: each for each in self.problems()}
        changed = present.keys() ^ self._announced.keys()
        self._changed_s = {subject: self._changed_s.get(subject, now_s) for subject in changed}
        for subject in [
            s for s, since_s in self._changed_s.items() if now_s - since_s >= LASTING_S
        ]:
            del self._changed_s[subject]
            if problem := present.get(subject):
                self._announced[subject] = problem
                self._publish(problem.event(EventKind.PROBLEM))
            else:
                self._publish(self._announced.pop(subject).event(EventKind.RECOVERED))

    def _publish(self, event: Event) -> None:
        """Of the processes on one database, one speaks for all."""
        try:
            if self._store.database.hold_lease("health"):
                self._store.log.append(event)
        except StoreError:
            self._store.feed.publish_unstored([event])
