"""Every kind of source as a live stream: frames at their own rate, timed by the wall clock."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import dropwhile
from threading import Event
from typing import Protocol

from platewatch.app.cameras.capture.connection import connect
from platewatch.app.cameras.capture.files import FileCapture
from platewatch.app.cameras.capture.video import Capture, VideoError, VideoFormat, open_webcam
from platewatch.app.settings.camera_source import Drawn, Source, VideoFile, Webcam
from platewatch.app.settings.camera_url import CameraUrl
from platewatch.pipeline.geometry import Image

MAX_DRIFT = 0.01
MAX_LAG_S = 2
MAX_KEY_FRAME_WAIT_S = 5
MAX_PAUSE_S = 5
CLOSED = "the camera closed the stream"
SINGLE_PICTURE = "this is a single picture: use the camera's RTSP or MJPEG URL"


class CaptureClock:
    """Puts a stream's own timestamps on our clock.

    Frames arrive late and in bursts, while their timestamps step evenly. The frame that arrived
    soonest after its timestamp tells best how far the two clocks are apart.
    """

    def __init__(self) -> None:
        self._position_s = 0.0
        self._time_s = 0.0

    def time_of(self, position_s: float, arrival_s: float) -> float:
        """Never later than the arrival, and never far behind it, however wrong the timestamps."""
        expected_s = self._time_s + (position_s - self._position_s) * (1 + MAX_DRIFT)
        is_believable = 0 <= arrival_s - expected_s <= MAX_LAG_S
        self._position_s, self._time_s = position_s, expected_s if is_believable else arrival_s
        return self._time_s


class Video(Protocol):
    format: VideoFormat

    def picture(self) -> Image | None: ...


@dataclass(frozen=True, slots=True)
class Stream:
    video: Video
    times: Iterator[float]
    """Each step moves `video` on to its next frame, and gives that frame's Unix time."""


@contextmanager
def open_stream(source: Source, stopping: Event) -> Iterator[Stream]:
    """Raises VideoError, as does the stream when it breaks. Only a file's stream simply ends."""
    match source:
        case CameraUrl():
            with closing(connect(source)) as capture:
                times = _stamped(capture) if source.is_rtsp else _over_http(capture)
                yield Stream(capture, times)
        case VideoFile():
            with closing(FileCapture(source.path)) as capture:
                yield Stream(capture, _paced(iter(capture), stopping))
        case Webcam():
            with closing(_open_webcam(source.index)) as capture:
                yield Stream(capture, _on_arrival(capture))
        case Drawn():
            drawing = _Drawing(source)
            yield Stream(drawing, _paced(iter(drawing), stopping))


def _open_webcam(index: int) -> Capture:
    if video := open_webcam(index):
        return Capture(video)
    raise VideoError(f"webcam {index} is missing, in use, or closed to this user")


def _stamped(capture: Capture) -> Iterator[float]:
    def is_smeared(position_s: float) -> bool:
        """H.265 joined between key frames decodes to grey. Some streams have no key frames."""
        is_waiting = capture.format.codec == "hevc" and position_s < MAX_KEY_FRAME_WAIT_S
        return is_waiting and not capture.is_key_frame()

    clock = CaptureClock()
    for position_s in dropwhile(is_smeared, capture):
        yield clock.time_of(position_s, time.time())
    raise VideoError(CLOSED)


def _over_http(capture: Capture) -> Iterator[float]:
    if capture.stated_frames > 1:  # each reconnection would report its vehicles again
        raise VideoError("this is a recording, not a live stream: download it and scan it")
    return _on_arrival(capture) if capture.format.codec == "mjpg" else _stamped(capture)


def _on_arrival(capture: Capture) -> Iterator[float]:
    """MJPEG and webcams have no timestamps to trust."""
    frames = 0
    for _ in capture:
        frames += 1
        yield time.time()
    raise VideoError(SINGLE_PICTURE if frames == 1 else CLOSED)


def _paced(positions: Iterator[float], stopping: Event) -> Iterator[float]:
    start_s = time.monotonic()
    for position_s in positions:
        early_s = start_s + position_s - time.monotonic()
        if early_s > MAX_PAUSE_S:  # a recorder that writes only on motion leaves gaps of hours
            start_s -= early_s - MAX_PAUSE_S
        stopping.wait(min(early_s, MAX_PAUSE_S))
        yield time.time() - max(0, time.monotonic() - start_s - position_s)


class _Drawing:
    def __init__(self, source: Drawn) -> None:
        self._draw = source.draw
        self._position_s = 0.0
        height, width = source.draw(0).shape[:2]
        self.format = VideoFormat("generated", width, height, source.fps)

    def __iter__(self) -> Iterator[float]:
        start_s = time.monotonic()
        while True:
            yield self._position_s
            # On a slow machine the scene loses frames rather than speed.
            next_s = self._position_s + 1 / self.format.fps
            self._position_s = max(next_s, time.monotonic() - start_s)

    def picture(self) -> Image:
        return self._draw(self._position_s)
