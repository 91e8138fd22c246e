"""The running cameras, wherever they run."""

from collections.abc import Iterable
from typing import Protocol

from app.cameras.messages import CameraStatus, LivePicture, RejectedPlate
from app.settings.cameras import CameraConfig
from pipeline.video.passes import Pass


class Fleet(Protocol):
    """Safe to call from any thread. No call waits for a camera, but any may take a moment."""

    def start(self, camera_id: str, config: CameraConfig, resumed: Iterable[Pass] = ()) -> None:
        """Run a camera, going on with the `resumed` passes that an earlier run left open.

        If it runs already, it takes the new config and goes on with its own open passes.
        """

    def stop(self, camera_id: str, *, end_passes: bool = True) -> None:
        """Without `end_passes`, its passes stay open for whoever runs the camera next."""

    def statuses(self) -> dict[str, CameraStatus]:
        """By camera id."""

    def picture(self, camera_id: str) -> LivePicture | None:
        """The latest picture, encoded only because it is asked for. None before the first."""

    def rejections(self, camera_id: str) -> list[RejectedPlate]:
        """The latest plates that made no pass, newest first."""

    def close(self) -> None:
        """Stop every camera and leave its passes open. Nothing is sent afterwards."""
