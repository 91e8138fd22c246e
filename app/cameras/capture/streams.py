"""Every kind of source as a live stream: frames at their own rate, each with its capture time."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from itertools import dropwhile, takewhile
from threading import Event
from typing import Protocol, TypeVar

from platewatch.app.cameras.capture.connection import connect
from platewatch.app.cameras.capture.files import FileCapture
from platewatch.app.cameras.capture.losses import GapFinder
from platewatch.app.cameras.capture.packets import (
    CODECS,
    Packet,
    PacketDecoder,
    PacketFilter,
    read_packets,
)
from platewatch.app.cameras.capture.timing import ArrivalClock, CaptureClock, Intake
from platewatch.app.cameras.capture.video import (
    READ_TIMEOUT_S,
    Capture,
    VideoError,
    VideoFormat,
    open_webcam,
)
from platewatch.app.clock import uptime_s
from platewatch.app.settings.camera_source import Drawn, Source, VideoFile, Webcam
from platewatch.app.settings.camera_url import CameraUrl
from platewatch.pipeline.geometry import Image

MAX_PAUSE_S = 5
CLOSED = "the camera closed the stream"
SINGLE_PICTURE = "this is a single picture: use the camera's RTSP or MJPEG URL"
TOO_SLOW = "the link is too slow for the bit rate, or this machine too busy to decode it"

Item = TypeVar("Item")


class BehindError(VideoError):
    """The stream is so late that only a new connection can catch up."""


class Video(Protocol):
    format: VideoFormat

    def picture(self) -> Image | None: ...


@dataclass(frozen=True, slots=True)
class Stream:
    video: Video
    times: Iterator[float]
    """Each step moves `video` on to its next frame, and gives the uptime of its capture."""
    has_packets: bool = False
    """Whether it comes as packets, as only H.264 and H.265 do."""


@contextmanager
def open_stream(
    source: Source,
    stopping: Event,
    intake: Intake | None = None,
    select: PacketFilter | None = None,
) -> Iterator[Stream]:
    """Raises VideoError, as does the stream when it breaks. Only a file's stream simply ends."""
    with ExitStack() as stack:
        opener = _Opener(stack, stopping, intake or Intake(), select)
        match source:
            case CameraUrl():
                yield opener.camera(source)
            case VideoFile():
                yield opener.file(source)
            case Webcam():
                yield opener.webcam(source)
            case Drawn():
                yield opener.drawing(source)


@dataclass(frozen=True, slots=True)
class _Opener:
    stack: ExitStack
    stopping: Event
    intake: Intake
    select: PacketFilter | None

    def camera(self, url: CameraUrl) -> Stream:
        capture = self._hold(connect(url))
        if capture.format.codec in CODECS:
            return self._decoded(capture, self._stamped_packets(capture))
        is_untimed = capture.format.codec == "mjpg" and not url.is_rtsp
        return Stream(capture, self._on_arrival(capture) if is_untimed else self._stamped(capture))

    def file(self, file: VideoFile) -> Stream:
        capture = self._hold(FileCapture(file.path))
        pace = _Pace(self.stopping, self.intake)
        if self.select and capture.format.codec in CODECS and not capture.is_turned:
            packets = (replace(p, time_s=pace.wait(p.position_s)) for p in read_packets(capture))
            return self._decoded(capture, packets)
        return Stream(capture, map(pace.wait, capture))

    def webcam(self, webcam: Webcam) -> Stream:
        if not (video := open_webcam(webcam.index)):
            raise VideoError(f"webcam {webcam.index} is missing, in use, or closed to this user")
        capture = self._hold(Capture(video, READ_TIMEOUT_S))
        return Stream(capture, self._on_arrival(capture))

    def drawing(self, source: Drawn) -> Stream:
        drawing = _Drawing(source)
        self.intake.restart(source.fps)
        return Stream(drawing, map(_Pace(self.stopping, self.intake).wait, drawing))

    def _hold(self, capture: Capture) -> Capture:
        self.stack.callback(capture.close)
        self.intake.restart(capture.format.fps)
        return capture

    def _decoded(self, capture: Capture, packets: Iterator[Packet]) -> Stream:
        packets = takewhile(lambda _: not self.stopping.is_set(), packets)
        packets = dropwhile(lambda packet: not packet.is_start, packets)
        decoder = PacketDecoder(capture.format.codec, (self.select or iter)(packets))
        return Stream(self.stack.enter_context(closing(decoder)), iter(decoder), has_packets=True)

    def _stamped_packets(self, capture: Capture) -> Iterator[Packet]:
        clock, gaps, newest_s = CaptureClock(), GapFinder(capture.format.codec), 0.0
        for packet, arrival_s, waited_s in _arrivals(read_packets(capture)):
            newest_s = max(newest_s, packet.position_s)
            time_s = clock.time_of(newest_s, arrival_s, waited_s, len(packet.data))
            self._note(time_s, arrival_s)
            if gaps.follows_gap(packet):
                self.intake.note_loss(time_s)
            yield replace(packet, time_s=time_s - (newest_s - packet.position_s))
        raise VideoError(CLOSED)

    def _stamped(self, capture: Capture) -> Iterator[float]:
        clock = CaptureClock()
        for position_s, arrival_s, waited_s in _arrivals(capture):
            yield self._note(clock.time_of(position_s, arrival_s, waited_s), arrival_s)
        raise VideoError(CLOSED)

    def _on_arrival(self, capture: Capture) -> Iterator[float]:
        clock, earlier = ArrivalClock(capture.format.fps), self.intake.frames
        for _, arrival_s, waited_s in _arrivals(capture):
            yield self._note(clock.time_of(arrival_s, waited_s), arrival_s)
        raise VideoError(SINGLE_PICTURE if self.intake.frames == earlier + 1 else CLOSED)

    def _note(self, time_s: float, arrival_s: float) -> float:
        self.intake.note(time_s, arrival_s)
        if self.intake.is_falling_behind:
            raise BehindError(f"it fell behind, and skipped ahead: {TOO_SLOW}")
        return time_s


def _arrivals(items: Iterable[Item]) -> Iterator[tuple[Item, float, float]]:
    """Each with the uptime at which it came, and how long we waited for it."""
    asked_s = uptime_s()
    for item in items:
        arrival_s = uptime_s()
        yield item, arrival_s, arrival_s - asked_s
        asked_s = uptime_s()


class _Pace:
    """Plays a recording at its own rate."""

    def __init__(self, stopping: Event, intake: Intake) -> None:
        self._stopping = stopping
        self._intake = intake
        self._start_s = uptime_s()

    def wait(self, position_s: float) -> float:
        """Until that position is due. Returns when that was."""
        early_s = self._start_s + position_s - uptime_s()
        if early_s > MAX_PAUSE_S:  # a recorder that writes only on motion leaves gaps of hours
            self._start_s -= early_s - MAX_PAUSE_S
        self._stopping.wait(min(early_s, MAX_PAUSE_S))
        now_s = uptime_s()
        self._intake.note(due_s := min(self._start_s + position_s, now_s), now_s)
        return due_s


class _Drawing:
    def __init__(self, source: Drawn) -> None:
        self._draw = source.draw
        self._position_s = 0.0
        height, width = source.draw(0).shape[:2]
        self.format = VideoFormat("generated", width, height, source.fps)

    def __iter__(self) -> Iterator[float]:
        start_s = uptime_s()
        while True:
            yield self._position_s
            # On a slow machine the scene loses frames rather than speed.
            next_s = self._position_s + 1 / self.format.fps
            self._position_s = max(next_s, uptime_s() - start_s)

    def picture(self) -> Image:
        return self._draw(self._position_s)
