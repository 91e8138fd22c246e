"""Keeps the fleet in step with the registry. Of the processes on a database, one runs a camera."""

import logging
import math
import threading
import time
from collections.abc import Collection, Mapping
from uuid import UUID

from pydantic import TypeAdapter

from platewatch.app.cameras.fleet import Fleet
from platewatch.app.cameras.messages import CameraState, CameraStatus
from platewatch.app.service.registry import REPORT_LIFETIME_S, Camera, CameraRegistry, Origin
from platewatch.app.storage.errors import StoreError
from platewatch.app.storage.passes.recorder import Recorder
from platewatch.app.storage.store import Store
from platewatch.pipeline.errors import PlatewatchError

_STATUS = TypeAdapter(CameraStatus)
INTERVAL_S = 2
RETAKE_S = 8
"""After the database was away, each process has this long to take its own cameras back."""
RESTART_S = 60
"""On a shared database, a pass with no camera may belong to a process that is restarting."""

logger = logging.getLogger(__name__)


def exchange_reports(
    store: Store,
    running: Mapping[str, Camera],
    statuses: Mapping[str, CameraStatus],
    idle: Collection[str],
) -> dict[str, CameraStatus]:
    """Report on the cameras that run here, with their sources redacted, and hear of the others."""
    own = {
        id: {
            "origin": camera.origin,
            "config": camera.config.model_dump(mode="json"),
            "status": _STATUS.dump_python(statuses[id], mode="json"),
        }
        for id, camera in running.items()
        if id in statuses
    }
    if own:
        store.cameras.report(own)
    return {
        id: _STATUS.validate_python(report["status"])
        for id, report in store.cameras.reports(REPORT_LIFETIME_S).items()
        # A stored camera that is neither running nor idle here has been removed.
        if id in idle or (id not in own and report["origin"] != Origin.STORED)
    }


class Supervisor:
    def __init__(
        self, registry: CameraRegistry, fleet: Fleet, store: Store, recorder: Recorder
    ) -> None:
        self._registry = registry
        self._fleet = fleet
        self._store = store
        self._recorder = recorder
        self._running: dict[str, Camera] = {}
        self._not_here: dict[str, CameraStatus] = {}
        self._ended: set[UUID] = set()
        self._take_after_s = 0.0
        self._syncing = threading.Lock()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="supervisor", daemon=True)

    def start(self) -> None:
        self._registry.on_change = self.sync
        self.sync()
        if not self._store.database.is_shared:
            self._end_passes_with_no_camera(set(self._running), math.inf)
        self._thread.start()

    def stop(self) -> None:
        """The cameras run on until the fleet is closed."""
        self._stopped.set()
        self._thread.join()

    def statuses(self) -> dict[str, CameraStatus]:
        """By id, wherever each camera runs. It never waits for the database."""
        return self._not_here | self._fleet.statuses()

    def sync(self) -> None:
        with self._syncing:
            try:
                self._sync()
            except StoreError:  # the cameras run on, and the recorder queues their passes
                self._take_after_s = time.monotonic() + RETAKE_S

    def _run(self) -> None:
        while not self._stopped.wait(INTERVAL_S):
            try:
                self.sync()
            except Exception:
                logger.exception("Could not start or stop a camera")

    def _sync(self) -> None:
        cameras = {camera.id: camera for camera in self._registry.own()}
        for id in self._running.keys() - cameras.keys():
            self._give_up(id)
        idle = {id: status for id, camera in cameras.items() if (status := self._keep(camera))}
        if self._store.database.is_shared:
            self._end_passes_with_no_camera(set(cameras), time.time() - RESTART_S)
            idle |= exchange_reports(self._store, self._running, self._fleet.statuses(), set(idle))
        self._not_here = idle
        self._registry.note_names()

    def _keep(self, camera: Camera) -> CameraStatus | None:
        """Run the camera as it is now set up, or else say how it stands."""
        try:
            if camera.origin == Origin.STORED:
                self._registry.check_stored(camera.config)
            if self._hold(camera.id):
                self._start_if_changed(camera)
                return None
            status = CameraStatus(camera.config.name)
        except StoreError:
            raise
        except PlatewatchError as error:
            status = CameraStatus(camera.config.name, CameraState.OFFLINE, str(error))
        self._give_up(camera.id)
        return status

    def _hold(self, id: str) -> bool:
        may_ask = id in self._running or time.monotonic() >= self._take_after_s
        return may_ask and self._store.database.hold_lease(_lease(id))

    def _start_if_changed(self, camera: Camera) -> None:
        if self._running.get(camera.id) != camera:
            still_open = self._store.passes.still_open()
            resumed = [pass_.as_pass() for pass_ in still_open if pass_.camera_id == camera.id]
            self._fleet.start(camera.id, camera.config, resumed)
            self._running[camera.id] = camera

    def _give_up(self, id: str) -> None:
        if self._running.pop(id, None):
            self._fleet.stop(id)
        self._store.database.release_lease(_lease(id))

    def _end_passes_with_no_camera(self, known: set[str], cutoff_s: float) -> None:
        database = self._store.database
        orphans = [
            pass_
            for pass_ in self._store.passes.still_open()
            if pass_.camera_id not in known and pass_.last_seen.timestamp() < cutoff_s
        ]
        self._ended &= {pass_.id for pass_ in orphans}  # on a full disk, an ended one stays open
        for pass_ in orphans:
            if pass_.id not in self._ended and database.hold_lease(_lease(pass_.camera_id)):
                self._recorder.end(pass_)
                self._ended.add(pass_.id)
                database.release_lease(_lease(pass_.camera_id))


def _lease(camera_id: str) -> str:
    return f"camera:{camera_id}"
