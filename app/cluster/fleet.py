"""The fleet of a cluster. Ray places the cameras, and restarts them elsewhere when a node dies."""

from collections.abc import Iterable
from contextlib import suppress
from threading import Lock
from typing import Any
from uuid import uuid4

import ray
from ray.exceptions import RayError

from app.cameras.messages import CameraStatus, LivePicture, RejectedPlate, Send
from app.cluster.actor import CameraActor
from app.cluster.remote import RemoteCamera
from app.settings.cameras import CameraConfig
from app.settings.recognition import RecognitionSettings
from app.settings.root import Settings
from pipeline.formats.catalogue import select_formats
from pipeline.video.passes import Pass

REPLY_TIMEOUT_S = 2
CALLS_AT_ONCE = 4


class RayFleet:
    """See `Fleet`. It gets pictures and rejections from other processes' cameras too."""

    def __init__(self, settings: Settings, send: Send) -> None:
        # Nodes get no token and no database password.
        fields = RecognitionSettings.model_fields
        self._settings = RecognitionSettings(**{name: getattr(settings, name) for name in fields})
        self._actor_class: Any = ray.remote(CameraActor)
        self._actor_options = {
            "num_cpus": settings.ray_cpus_per_camera,
            "max_restarts": -1,
            "max_concurrency": CALLS_AT_ONCE,
            "scheduling_strategy": "SPREAD",
        }
        self._send = send
        self._cameras: dict[str, RemoteCamera] = {}
        self._changing = Lock()

    def start(self, camera_id: str, config: CameraConfig, resumed: Iterable[Pass] = ()) -> None:
        select_formats(config.regions, self._settings.formats)
        with self._changing:
            if camera := self._cameras.get(camera_id):
                camera.config = config
                return
            name = f"{uuid4()}/{camera_id}"  # an earlier actor may still be on its way out
            actor = self._actor_class.options(name=name, **self._actor_options).remote(camera_id)
            camera = RemoteCamera(camera_id, actor, config, self._settings, resumed, self._send)
            self._cameras[camera_id] = camera

    def stop(self, camera_id: str, *, end_passes: bool = True) -> None:
        with self._changing:
            if camera := self._cameras.pop(camera_id, None):
                camera.stop(end_passes=end_passes)
                camera.join()

    def statuses(self) -> dict[str, CameraStatus]:
        return {camera_id: camera.status for camera_id, camera in self._cameras.copy().items()}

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
        for camera in cameras:
            camera.join()
        ray.shutdown()

    def _ask(self, camera_id: str, method: str) -> Any:
        """None if there is no answer."""
        with suppress(RayError, ValueError):  # Ray's error for a name that has just gone
            if actor := self._actor_of(camera_id):
                reply = getattr(actor, method).remote()
                if ray.wait([reply], timeout=REPLY_TIMEOUT_S)[0]:
                    return ray.get(reply)
                ray.cancel(reply)  # or questions pile up for an actor that has no node
        return None

    def _actor_of(self, camera_id: str) -> Any:
        if camera := self._cameras.get(camera_id):
            return camera.actor
        names = (name for name in ray.util.list_named_actors() if name.endswith(f"/{camera_id}"))
        return next(map(ray.get_actor, names), None)
