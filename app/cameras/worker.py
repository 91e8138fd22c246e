"""One running camera: its frames go through the pool to its watcher, and out as messages."""

import logging
import time
from collections.abc import Callable, Iterable
from threading import Lock

from platewatch.app.cameras.capture.receiver import Frame, Receiver
from platewatch.app.cameras.health import ADVICE, PictureHealth
from platewatch.app.cameras.messages import (
    CameraState,
    CameraStatus,
    LivePicture,
    PassMessage,
    RejectedPlate,
    Send,
    encode_pictures,
    encode_plate,
    encode_preview,
)
from platewatch.app.cameras.pool import Lane, RecognitionPool
from platewatch.app.settings.cameras import CameraConfig
from platewatch.pipeline.recognizer import Recognizer
from platewatch.pipeline.video.passes import Pass, PassEvent, Rejection
from platewatch.pipeline.video.watcher import Watcher

FAILURE_LASTS_S = 60
"""For so long a failure shows in the status, and no other is logged."""

logger = logging.getLogger(__name__)


class FrameAnalysis:
    """Its steps run one at a time and send before they end, so messages keep their order."""

    def __init__(
        self,
        camera_id: str,
        config: CameraConfig,
        recognizer: Recognizer,
        resumed: Iterable[Pass],
        send: Send,
    ) -> None:
        self.config = config
        self.watcher = Watcher(recognizer, config.view, resumed)
        self.health = PictureHealth()
        self.latest: Frame | None = None
        self.frames = 0
        self.delay_s = self.busy_s = 0.0
        self._camera_id = camera_id
        self._send = send
        self._lock = Lock()
        self._is_closed = False
        self._failure: str | None = None
        self._failure_expires_s = 0.0

    @property
    def error(self) -> str | None:
        return self._failure if time.monotonic() < self._failure_expires_s else None

    def analyse(self, frame: Frame) -> None:
        start_s = time.perf_counter()
        self._step(lambda: self.watcher.analyse(frame.image, frame.time_s, frame.pixel_aspect))
        self.health.observe(frame.image, frame.time_s)
        self.latest = frame
        self.frames += 1
        self.delay_s = max(0, time.time() - frame.time_s)
        self.busy_s += time.perf_counter() - start_s

    def wait(self) -> None:
        self.health = PictureHealth()
        self._step(lambda: self.watcher.wait(time.time()))

    def finish(self) -> None:
        self._step(lambda: self.watcher.finish())

    def reconfigure(self, config: CameraConfig, recognizer: Recognizer) -> None:
        with self._lock:
            self.watcher = Watcher(recognizer, config.view, self.watcher.open_passes())
            self.config = config

    def close(self, *, end_passes: bool) -> list[Pass]:
        """The passes that stay open. Nothing is sent afterwards."""
        with self._lock:
            self._is_closed = True
            if end_passes:
                self._report(self.watcher.finish())
            return self.watcher.open_passes()

    def _step(self, step: Callable[[], list[PassEvent]]) -> None:
        with self._lock:
            if self._is_closed:
                return
            try:
                self._report(step())
            except Exception as error:  # one bad frame must not end the camera
                self._note_failure(error)

    def _report(self, events: list[PassEvent]) -> None:
        for event in events:
            jpegs = encode_pictures(event.pictures) if event.pictures else None
            self._send(
                PassMessage(self._camera_id, self.config.name, event.type, event.pass_, jpegs)
            )

    def _note_failure(self, error: Exception) -> None:
        if not self.error:
            self._failure = f"recognition failed with {type(error).__name__}: see the log"
            self._failure_expires_s = time.monotonic() + FAILURE_LASTS_S
            logger.error("%s: recognition failed", self.config.name, exc_info=error)


class CameraWorker:
    """It starts at once."""

    def __init__(self, analyst: FrameAnalysis, pool: RecognitionPool) -> None:
        self.analyst = analyst
        self._picture: LivePicture | None = None
        self._lane = Lane(pool, analyst.analyse)
        self.receiver = Receiver(analyst.config.source, self)
        self.receiver.start()

    @property
    def name(self) -> str:
        return self.analyst.config.name

    def wants_frame(self, time_s: float) -> bool:
        return self.analyst.watcher.wants_frame(time_s)

    def on_frame(self, frame: Frame) -> None:
        self._lane.offer(frame)

    def on_offline(self) -> None:
        self._lane.drain()
        self.analyst.wait()

    def on_end(self) -> None:
        self._lane.drain()
        self._lane.close()
        self.analyst.finish()

    def stop(self, *, end_passes: bool) -> list[Pass]:
        """The passes that stay open. The receiver's thread ends in its own time."""
        self.receiver.stop()
        self._lane.close()
        return self.analyst.close(end_passes=end_passes)

    def status(self) -> CameraStatus:
        receiver, analyst = self.receiver, self.analyst
        state, error = receiver.condition
        is_live = state == CameraState.LIVE
        width, height = self._size(analyst.latest) if analyst.latest else (None, None)
        return CameraStatus(
            name=self.name,
            state=state,
            error=error or analyst.error,
            picture_fault=analyst.health.fault if is_live else None,
            width=width,
            height=height,
            fps=receiver.rate.fps if is_live else 0,
            frames_analysed=analyst.frames,
            frames_dropped=self._lane.dropped,
            frames_received=receiver.frames,  # read last, so that it covers the other two
            reconnects=max(0, receiver.connections - 1),
            delay_s=analyst.delay_s,
            analysis_s=analyst.busy_s,
            rejections=dict(analyst.watcher.rejection_counts),
        )

    def picture(self) -> LivePicture | None:
        """Each frame is encoded once, however many people watch."""
        frame, watcher = self.analyst.latest, self.analyst.watcher
        if frame and (self._picture is None or self._picture.time_s != frame.time_s):
            plates = watcher.plates
            image = watcher.view.display(frame.image, frame.pixel_aspect)
            height, width = image.shape[:2]
            self._picture = LivePicture(encode_preview(image), frame.time_s, width, height, plates)
        return self._picture

    def rejections(self) -> list[RejectedPlate]:
        return [_rejected_plate(rejection) for rejection in self.analyst.watcher.rejections]

    def _size(self, frame: Frame) -> tuple[int, int]:
        return self.analyst.watcher.view.displayed_size(frame.image, frame.pixel_aspect)


def _rejected_plate(rejection: Rejection) -> RejectedPlate:
    return RejectedPlate(
        reason=rejection.reason,
        advice=ADVICE[rejection.reason],
        time_s=rejection.time_s,
        text=rejection.text,
        confidence=rejection.confidence,
        width_px=rejection.width_px,
        jpeg=encode_plate(rejection.image),
    )
