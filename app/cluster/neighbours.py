"""The cameras that the store's other API processes run, so that each process shows them all."""

from contextlib import suppress
from dataclasses import replace
from threading import Event, Thread
from typing import Any
from uuid import uuid4

import ray
from ray.exceptions import RayError

from app.cameras.messages import CameraState, CameraStatus
from app.cluster.remote import NO_NODE

REFRESH_S = 1
PATIENCE_S = 2


class Neighbours:
    """Finds them by their actors' names, which are `OWNER/START/CAMERA_ID`."""

    def __init__(self) -> None:
        self.actors: dict[str, Any] = {}
        self.statuses: dict[str, CameraStatus] = {}
        self._owner = uuid4().hex
        self._handles: dict[str, Any] = {}
        self._asked: dict[str, Any] = {}
        self._stopping = Event()
        self._thread = Thread(target=self._run, name="camera-neighbours", daemon=True)
        self._thread.start()

    def new_name(self, camera_id: str) -> str:
        """Unique, as an earlier actor of the same camera may still be on its way out."""
        return f"{self._owner}/{uuid4().hex}/{camera_id}"

    def close(self) -> None:
        self._stopping.set()
        self._thread.join(2 * PATIENCE_S)  # it may be waiting for a head node that is gone

    def _run(self) -> None:
        while not self._stopping.wait(REFRESH_S):
            with suppress(
                RayError, ValueError
            ):  # an actor went between the listing and the look-up
                self._find_actors()
            self._collect_statuses()

    def _find_actors(self) -> None:
        names = [name for name in ray.util.list_named_actors() if not name.startswith(self._owner)]
        self._handles = {name: self._handles.get(name) or ray.get_actor(name) for name in names}
        self.actors = {name.split("/", 2)[2]: actor for name, actor in self._handles.items()}

    def _collect_statuses(self) -> None:
        """An actor is asked again only once it has answered."""
        asked = {key: self._asked.get(key) or a.status.remote() for key, a in self.actors.items()}
        replies = list(asked.values())
        late = ray.wait(replies, num_returns=len(replies), timeout=PATIENCE_S)[1] if asked else []
        self._asked = {key: reply for key, reply in asked.items() if reply in late}
        statuses = {key: _answer(reply) or self._offline(key) for key, reply in asked.items()}
        self.statuses = {key: status for key, status in statuses.items() if status}

    def _offline(self, camera_id: str) -> CameraStatus | None:
        last = self.statuses.get(camera_id)
        return last and replace(last, state=CameraState.OFFLINE, error=NO_NODE, fps=0)


def _answer(reply: Any) -> CameraStatus | None:
    status: CameraStatus | None = None
    with suppress(RayError):
        status = ray.get(reply, timeout=0)
    return status
