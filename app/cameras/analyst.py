"""Drives one camera's watcher, and turns what it reports into messages."""

import logging
import time
from collections.abc import Callable, Iterable
from threading import Lock

from app.cameras.health import PictureHealth
from app.cameras.messages import PassMessage, Send
from app.cameras.pictures import encode_pictures
from app.cameras.receiver import Frame
from app.settings.cameras import CameraConfig
from pipeline.recognizer import Recognizer
from pipeline.video.passes import Pass, PassEvent
from pipeline.video.watcher import Watcher

FAILURE_LASTS_S = 60
"""For so long a failure shows in the status, and no other is logged."""

logger = logging.getLogger(__name__)


class Analyst:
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
