"""One camera's watcher, as the threads of the pool share it."""

import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from threading import Lock
from uuid import UUID

from platewatch.app.cameras.capture.receiver import Frame
from platewatch.app.cameras.capture.timing import WALL_CLOCK
from platewatch.app.cameras.health import PictureHealth
from platewatch.app.clock import uptime_s
from platewatch.pipeline.alphabet import as_printed
from platewatch.pipeline.formats.decoder import Decoder
from platewatch.pipeline.plate import Plate
from platewatch.pipeline.recognizer import Recognizer
from platewatch.pipeline.video.passes import EventType, Pass, PassEvent, Pictures
from platewatch.pipeline.video.view import View
from platewatch.pipeline.video.watcher import Watcher

FAILURE_LASTS_S = 60
"""For so long a failure shows in the status, and no other is logged."""
CONFIDENCE_IF_DAMAGED = 0.99

logger = logging.getLogger(__name__)


class DamageGuard:
    """Damaged video moves and repeats characters, and leaves them sharp for many frames.

    So a text that was read from it stands only if it is all but certain, and fits a plate format.
    """

    def __init__(self) -> None:
        self.is_damaged = False
        self.withheld: dict[UUID, Pictures | None] = {}
        self._plates: dict[UUID, Plate] = {}

    def vet(self, event: PassEvent, decoder: Decoder) -> PassEvent | None:
        """A vehicle that was withheld is seen after all if it stays until its text is trusted."""
        id, plate = event.pass_.id, event.pass_.plate
        is_certain = plate.confidence >= CONFIDENCE_IF_DAMAGED
        is_doubted = self.is_damaged and not (is_certain and decoder.fits(as_printed(plate.text)))
        if is_doubted and event.type == EventType.SEEN:
            self.withheld[id] = event.pictures
        elif is_doubted and (told := self._plates.get(id)) and told.text != plate.text:
            event = replace(event, pass_=replace(event.pass_, plate=told), pictures=None)
        elif not is_doubted and id in self.withheld and event.type == EventType.CHECKPOINT:
            earlier = self.withheld.pop(id)
            event = replace(event, type=EventType.SEEN, pictures=event.pictures or earlier)
        is_withheld, self._plates[id] = id in self.withheld, event.pass_.plate
        if event.type == EventType.LEFT:
            self.withheld.pop(id, None)
            del self._plates[id]
        return None if is_withheld else event


class FrameAnalysis:
    """A watcher that threads share. Each step reports before it ends, so events keep in order."""

    def __init__(
        self,
        name: str,
        recognizer: Recognizer,
        view: View,
        resumed: Iterable[Pass],
        report: Callable[[PassEvent], None],
    ) -> None:
        self.name = name
        self.watcher = Watcher(recognizer, view, resumed)
        self.health = PictureHealth()
        self.latest: Frame | None = None
        self.plates: tuple[Plate, ...] = ()
        """Those in the latest frame."""
        self.frames = 0
        self.delay_s = self.busy_s = 0.0
        self._recognizer = recognizer
        self._guard = DamageGuard()
        self._report = report
        self._lock = Lock()
        self._is_closed = False
        self._failure: str | None = None
        self._failure_expires_s = 0.0

    @property
    def error(self) -> str | None:
        return self._failure if time.monotonic() < self._failure_expires_s else None

    def analyse(self, frame: Frame) -> None:
        start_s, unix_s = time.perf_counter(), WALL_CLOCK.unix_of(frame.time_s)
        if frame.may_be_damaged != self._guard.is_damaged:
            with self._lock:
                self._guard.is_damaged = frame.may_be_damaged
                self._configure(self.watcher.view)
        self._step(lambda: self.watcher.analyse(frame.image, unix_s, frame.pixel_aspect))
        self.health.observe(frame.image, frame.time_s)
        self.latest, self.plates = frame, self.watcher.plates
        self.frames += 1
        self.delay_s = max(0, uptime_s() - frame.time_s)
        self.busy_s += time.perf_counter() - start_s

    def wait(self) -> None:
        self._step(lambda: self.watcher.wait(time.time()))

    def finish(self) -> None:
        self._step(self.watcher.finish)

    def reconfigure(self, name: str, recognizer: Recognizer, view: View) -> None:
        with self._lock:
            self.name, self._recognizer = name, recognizer
            self._configure(view)

    def close(self, *, end_passes: bool) -> list[Pass]:
        """The passes that stay open. Nothing is reported afterwards."""
        with self._lock:
            self._is_closed = True
            self._tell(self.watcher.finish() if end_passes else [])
            return [
                each for each in self.watcher.open_passes() if each.id not in self._guard.withheld
            ]

    def _configure(self, view: View) -> None:
        least = max(self._recognizer.min_confidence, CONFIDENCE_IF_DAMAGED * self._guard.is_damaged)
        self.watcher.reconfigure(replace(self._recognizer, min_confidence=least), view)

    def _tell(self, events: list[PassEvent]) -> None:
        for event in events:
            if vetted := self._guard.vet(event, self._recognizer.decoder):
                self._report(vetted)

    def _step(self, step: Callable[[], list[PassEvent]]) -> None:
        with self._lock:
            if self._is_closed:
                return
            try:
                self._tell(step())
            except Exception as error:  # one bad frame must not end the camera
                self._note_failure(error)

    def _note_failure(self, error: Exception) -> None:
        if not self.error:
            self._failure = f"recognition failed with {type(error).__name__}: see the log"
            self._failure_expires_s = time.monotonic() + FAILURE_LASTS_S
            logger.error("%s: recognition failed", self.name, exc_info=error)
