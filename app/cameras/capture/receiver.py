"""A camera's own thread: it reads every frame, and reconnects for as long as it is wanted."""

import logging
import os
import random
import threading
import time
from dataclasses import dataclass
from threading import Event, Thread
from typing import Protocol

from platewatch.app.cameras.capture.connection import LoginError
from platewatch.app.cameras.capture.streams import Stream, open_stream
from platewatch.app.cameras.capture.video import VideoError
from platewatch.app.cameras.health import RateMeter
from platewatch.app.cameras.messages import CameraState
from platewatch.app.settings.camera_source import Source, VideoFile
from platewatch.pipeline.geometry import Image

FIRST_RETRY_S = 0.25
LAST_RETRY_S = 5
LOGIN_RETRY_S = 30
"""Longer, as cameras lock an account after a few wrong passwords in a row."""
STEADY_AFTER_S = 3
THREAD_NAME = "camera"

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    image: Image
    time_s: float
    pixel_aspect: float


class FrameSink(Protocol):
    """Called on the camera's thread, so a live camera waits for as long as these take."""

    @property
    def name(self) -> str: ...

    def wants_frame(self, time_s: float) -> bool: ...

    def on_frame(self, frame: Frame) -> None: ...

    def on_offline(self) -> None: ...

    def on_end(self) -> None: ...


class Receiver:
    def __init__(self, source: Source, listener: FrameSink) -> None:
        self.condition: tuple[CameraState, str | None] = (CameraState.CONNECTING, None)
        """The state and its cause, replaced together so that other threads see them agree."""
        self.frames = 0
        self.connections = 0
        self.rate = RateMeter()
        self._source = source
        self._listener = listener
        self._retry_s = FIRST_RETRY_S
        self._stopping = Event()
        # A daemon, as nothing can wake it from a read of a camera that has just hung.
        self._thread = Thread(target=self._run, name=THREAD_NAME, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()

    def join(self, timeout_s: float) -> bool:
        """Whether the thread has ended."""
        self._thread.join(timeout_s)
        return not self._thread.is_alive()

    def _run(self) -> None:
        while not self._stopping.is_set() and self.condition[0] != CameraState.ENDED:
            try:
                with open_stream(self._source, self._stopping) as stream:
                    self._receive(stream)
            except VideoError as error:
                self._recover(error)
            except Exception as error:  # its text may hold the URL, so only its class is told
                self._recover(VideoError(f"the decoder failed with {type(error).__name__}"))

    def _receive(self, stream: Stream) -> None:
        self.rate = RateMeter(stream.video.format.fps)
        listener, video, steady_s = self._listener, stream.video, time.time() + STEADY_AFTER_S
        for time_s in stream.times:
            if self._stopping.is_set():
                return
            if self.condition[0] is not CameraState.LIVE:
                self._go_live(stream)
            self.frames += 1
            self.rate.count(time_s)
            if time_s > steady_s:
                self._retry_s = FIRST_RETRY_S
            if listener.wants_frame(time_s) and (image := video.picture()) is not None:
                listener.on_frame(Frame(image, time_s, video.format.pixel_aspect))
        self._end(None)

    def _go_live(self, stream: Stream) -> None:
        self.connections += 1
        self.condition = CameraState.LIVE, None
        name, form = self._listener.name, stream.video.format
        logger.info("%s is live: %s, %dx%d", name, form.codec, form.width, form.height)

    def _recover(self, error: VideoError) -> None:
        if self._stopping.is_set():
            return
        if self.condition[1] != str(error):  # once for each cause, not for each try
            logger.warning("%s (%s): %s", self._listener.name, self._source, error)
        if isinstance(self._source, VideoFile) and self.frames:
            self._end(str(error))
            return
        self.condition = CameraState.OFFLINE, str(error)
        self._listener.on_offline()
        pause_s = LOGIN_RETRY_S if isinstance(error, LoginError) else self._retry_s
        self._retry_s = min(2 * self._retry_s, LAST_RETRY_S)
        self._stopping.wait(pause_s * random.uniform(0.8, 1))  # not all cameras at once

    def _end(self, error: str | None) -> None:
        self._listener.on_end()
        self.condition = CameraState.ENDED, error
        logger.info("%s has ended", self._listener.name)


def exit_past_stuck_cameras() -> None:
    """A process's last step: it aborts if OpenCV returns to a thread while Python shuts down."""
    if any(thread.name == THREAD_NAME for thread in threading.enumerate()):
        logging.shutdown()
        os._exit(0)
