"""A stream's own thread: it reads every frame, and reconnects for as long as it is wanted."""

import logging
import math
import os
import random
import threading
from dataclasses import dataclass
from threading import Event, Thread
from typing import Protocol

from platewatch.app.cameras.capture.connection import LoginError
from platewatch.app.cameras.capture.packets import UNDECODABLE, PacketFilter
from platewatch.app.cameras.capture.streams import TOO_SLOW, BehindError, Stream, open_stream
from platewatch.app.cameras.capture.timing import Intake
from platewatch.app.cameras.capture.video import VideoError, VideoFormat
from platewatch.app.cameras.messages import CameraState
from platewatch.app.clock import uptime_s
from platewatch.app.settings.camera_source import Source, VideoFile, Webcam
from platewatch.app.settings.camera_url import CameraUrl
from platewatch.pipeline.geometry import Image

FIRST_RETRY_S = 0.25
LAST_RETRY_S = 5
LOGIN_RETRY_S = 30
STEADY_AFTER_S = 3
SILENCE_S = 5
"""A camera that sends nothing for so long is offline, though its connection may yet recover."""
KEY_FRAME_PATIENCE_S = 10
MAX_FAILED_PICTURES = 25
NOTABLE_LAG_S = 2
SKIP_SHOWS_S = 60
THREAD_NAME = "camera"
NO_KEY_FRAME = "connected, but no key frame has come yet: shorten the camera's key frame interval"

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    image: Image
    time_s: float
    """Of its capture, as an uptime."""
    pixel_aspect: float
    may_be_damaged: bool = False
    """The stream has lately lost packets."""


class FrameSink(Protocol):
    """Called on the stream's thread, so a live camera waits for as long as these take."""

    @property
    def name(self) -> str: ...

    def wants_frame(self, time_s: float) -> bool: ...

    def on_frame(self, frame: Frame) -> None: ...

    def on_offline(self) -> None: ...

    def on_end(self) -> None: ...


class Receiver:
    """Feeds one source's frames to a sink. With `select`, only some packets are decoded."""

    def __init__(self, source: Source, sink: FrameSink, select: PacketFilter | None = None) -> None:
        self.intake = Intake()
        self.connections = self.decoded = 0
        self.format: VideoFormat | None = None
        self.has_packets = True
        """False once the source has shown that it is not H.264 or H.265."""
        self._condition: tuple[CameraState, str | None] = (CameraState.CONNECTING, None)
        self._source = source
        self._sink = sink
        self._select = select
        self._retry_s = FIRST_RETRY_S
        self._frames_before = 0
        self._skipped_s = -math.inf
        self._stopping = Event()
        # A daemon, as nothing can wake it from a read of a camera that has just hung.
        self._thread = Thread(target=self._run, name=THREAD_NAME, daemon=True)

    @property
    def condition(self) -> tuple[CameraState, str | None]:
        """The state and its cause. The thread can't tell of a wait while it is in it."""
        state, cause, intake = *self._condition, self.intake
        if state is CameraState.ENDED or not isinstance(self._source, CameraUrl | Webcam):
            return state, cause
        if state is CameraState.LIVE and uptime_s() - intake.heard_s > SILENCE_S:
            return CameraState.OFFLINE, f"no picture for {SILENCE_S} s"
        is_overdue = uptime_s() - intake.connected_s > KEY_FRAME_PATIENCE_S
        if state is not CameraState.LIVE and intake.frames > self._frames_before and is_overdue:
            return CameraState.CONNECTING, NO_KEY_FRAME
        return state, cause

    @property
    def lag_problem(self) -> str | None:
        if uptime_s() - self._skipped_s < SKIP_SHOWS_S:
            return f"it fell behind and skipped ahead, so vehicles may be missed: {TOO_SLOW}"
        is_late = self.condition[0] is CameraState.LIVE and self.intake.lag_s > NOTABLE_LAG_S
        return f"its pictures are {self.intake.lag_s:.0f} s late: {TOO_SLOW}" if is_late else None

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()

    def join(self, timeout_s: float) -> bool:
        """Whether the thread has ended."""
        self._thread.join(timeout_s)
        return not self._thread.is_alive()

    def _run(self) -> None:
        while not self._stopping.is_set() and self._condition[0] != CameraState.ENDED:
            try:
                with open_stream(self._source, self._stopping, self.intake, self._select) as stream:
                    self._receive(stream)
            except VideoError as error:
                self._recover(error)
            except Exception as error:  # its text may hold the URL, so only its class is told
                self._recover(VideoError(f"the decoder failed with {type(error).__name__}"))

    def _receive(self, stream: Stream) -> None:
        self.format, self.has_packets = stream.video.format, stream.has_packets
        sink, video, steady_s, failures = self._sink, stream.video, uptime_s() + STEADY_AFTER_S, 0
        for time_s in stream.times:
            if self._stopping.is_set():
                return
            if self._condition[0] is not CameraState.LIVE:
                self._go_live(stream)
            self.decoded += 1
            if time_s > steady_s:
                self._retry_s = FIRST_RETRY_S
            if not sink.wants_frame(time_s):
                continue
            if (image := video.picture()) is not None:
                failures = 0
                is_lossy = time_s < self.intake.damaged_until_s
                sink.on_frame(Frame(image, time_s, video.format.pixel_aspect, is_lossy))
            elif (failures := failures + 1) > MAX_FAILED_PICTURES:
                raise VideoError(UNDECODABLE)
        if not self._stopping.is_set():
            self._end(None)

    def _go_live(self, stream: Stream) -> None:
        name, form = self._sink.name, stream.video.format
        if not form.width:
            raise VideoError(UNDECODABLE)
        self.connections += 1
        self._condition = CameraState.LIVE, None
        logger.info("%s is live: %s, %dx%d", name, form.codec, form.width, form.height)

    def _recover(self, error: VideoError) -> None:
        if self._stopping.is_set():
            return
        if self._condition[1] != str(error):  # once for each cause, not for each try
            logger.warning("%s (%s): %s", self._sink.name, self._source, error)
        if isinstance(self._source, VideoFile) and self.intake.frames:
            self._end(str(error))
            return
        if isinstance(error, BehindError):
            self._skipped_s = uptime_s()
        self._condition, self._frames_before = (CameraState.OFFLINE, str(error)), self.intake.frames
        self._sink.on_offline()
        pause_s = LOGIN_RETRY_S if isinstance(error, LoginError) else self._retry_s
        self._retry_s = min(2 * self._retry_s, LAST_RETRY_S)
        self._stopping.wait(pause_s * random.uniform(0.8, 1))  # not all cameras at once

    def _end(self, error: str | None) -> None:
        self._sink.on_end()
        self._condition = CameraState.ENDED, error
        logger.info("%s has ended", self._sink.name)


def exit_past_stuck_cameras() -> None:
    """A process's last step: it aborts if OpenCV returns to a thread while Python shuts down."""
    if any(thread.name == THREAD_NAME for thread in threading.enumerate()):
        logging.shutdown()
        os._exit(0)
