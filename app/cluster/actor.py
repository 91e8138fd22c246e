"""What runs on a Ray node: a local fleet of one camera."""

from dataclasses import dataclass

from app.cameras.local import LocalFleet
from app.cameras.messages import CameraStatus, LivePicture, RejectedPlate
from app.cameras.pool import RecognitionPool
from app.cluster.outbox import Numbered, Outbox
from app.recognition import build_recognizer
from app.settings.cameras import CameraConfig
from app.settings.recognition import RecognitionSettings
from pipeline.video.passes import Pass

POLL_S = 0.5


@dataclass(frozen=True, slots=True)
class Report:
    status: CameraStatus | None
    """None from an actor that Ray has restarted: it needs its camera again."""
    messages: list[Numbered]


class CameraActor:
    def __init__(self, camera_id: str) -> None:
        self._camera_id = camera_id
        self._outbox = Outbox()
        self._fleet: LocalFleet | None = None

    def run(
        self,
        settings: RecognitionSettings,
        config: CameraConfig,
        resumed: list[Pass],
        received: int,
    ) -> None:
        if self._fleet is None:
            recognizer = build_recognizer(settings)
            self._outbox = Outbox(received)
            self._fleet = LocalFleet(settings, recognizer, RecognitionPool(1), self._outbox.put)
        self._fleet.start(self._camera_id, config, resumed)

    def poll(self, received: int) -> Report:
        messages = self._outbox.after(received, POLL_S if self._fleet else 0)
        return Report(self.status(), messages)

    def stop(self, received: int, end_passes: bool) -> Report:
        if self._fleet:
            self._fleet.stop(self._camera_id, end_passes=end_passes)
        return Report(None, self._outbox.after(received, 0))

    def status(self) -> CameraStatus | None:
        return self._fleet.statuses().get(self._camera_id) if self._fleet else None

    def picture(self) -> LivePicture | None:
        return self._fleet.picture(self._camera_id) if self._fleet else None

    def rejections(self) -> list[RejectedPlate]:
        return self._fleet.rejections(self._camera_id) if self._fleet else []
