"""The fleet of a cluster. Ray places the cameras, and restarts them elsewhere when a node dies."""

from collections.abc import Iterable
from contextlib import suppress
from threading import Lock
from typing import Any

import ray
from ray.exceptions import RayError

from app.cameras.messages import CameraStatus, LivePicture, RejectedPlate, Send
from app.cluster.actor import CameraActor
from app.cluster.neighbours import Neighbours
from app.cluster.remote import NO_NODE, RemoteCamera
from app.settings.cameras import CameraConfig
from app.settings.recognition import RecognitionSettings
from app.settings.root import Settings
from pipeline.formats.catalogue import select_formats
from pipeline.video.passes import Pass

REPLY_TIMEOUT_S = 2
CALLS_AT_ONCE = 4


class RayFleet:
    """See `Fleet`. It shows the cameras of all processes on its store, and changes only its own."""

    def __init__(self, settings: Settings, send: Send) -> None:
        # Nodes get no token and no database password.
        fields = RecognitionSettings.model_fields
        self._settings = RecognitionSettings(**{name: getattr(settings, name) for name in fields})
        self._actor_class: Any = ray.remote(
            num_cpus=settings.ray_cpus_per_camera,
            max_restarts=-1,
            max_concurrency=CALLS_AT_ONCE,
            scheduling_strategy="SPREAD",
        )(CameraActor)
        self._send = send
        self._cameras: dict[str, RemoteCamera] = {}
        self._neighbours = Neighbours()
        self._changing = Lock()

    def start(self, camera_id: str, config: CameraConfig, resumed: Iterable[Pass] = ()) -> None:
        select_formats(config.regions, self._settings.formats)
        with self._changing:
            if camera := self._cameras.get(camera_id):
                camera.config = config
                return
            name = self._neighbours.new_name(camera_id)
            actor = self._actor_class.options(name=name).remote(camera_id)
            camera = RemoteCamera(camera_id, actor, config, self._settings, resumed, self._send)
            self._cameras[camera_id] = camera

    def stop(self, camera_id: str, *, end_passes: bool = True) -> None:
        with self._changing:
            if camera := self._cameras.pop(camera_id, None):
                camera.stop(end_passes=end_passes)
                camera.join()

    def statuses(self) -> dict[str, CameraStatus]:
        own = {camera_id: camera.status for camera_id, camera in self._cameras.copy().items()}
        return self._neighbours.statuses | own

    def picture(self, camera_id: str) -> LivePicture | None:
        picture: LivePicture | None = self._ask(camera_id, "picture")
        return picture

    def rejections(self, camera_id: str) -> list[RejectedPlate]:
        return self._ask(camera_id, "rejections") or []

    def close(self) -> None:
        with self._changing:
            cameras, self._cameras = list(self._cameras.values()), {}
        for camera in cameras:
            camera.stop(end_passes=False)
        self._neighbours.close()
        for camera in cameras:
            camera.join()
        ray.shutdown()

    def _ask(self, camera_id: str, method: str) -> Any:
        """None if there is no answer. Questions would pile up for an actor that has no node."""
        own, status = self._cameras.get(camera_id), self.statuses().get(camera_id)
        actor = own.actor if own else self._neighbours.actors.get(camera_id)
        if actor and status and status.frames_received and status.error != NO_NODE:
            with suppress(RayError):
                return ray.get(getattr(actor, method).remote(), timeout=REPLY_TIMEOUT_S)
        return None
