"""Watches a camera for a few seconds, and says what to change."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import product, starmap
from statistics import median
from threading import Event, Timer

import cv2

from platewatch.app.cameras.capture.connection import log_in
from platewatch.app.cameras.capture.files import FileCapture
from platewatch.app.cameras.capture.packets import CODECS
from platewatch.app.cameras.capture.streams import Stream, Video, open_stream
from platewatch.app.cameras.capture.video import VideoError, VideoFormat
from platewatch.app.cameras.health import (
    ADVICE,
    GOOD_WIDTH_PX,
    LOW_RATE,
    MIRRORED,
    NO_PLATES,
    PictureHealth,
)
from platewatch.app.cameras.messages import encode_preview
from platewatch.app.cameras.motion import OTHER_PICTURE, are_alike, sketch
from platewatch.app.settings.camera_source import Source, VideoFile
from platewatch.app.settings.camera_url import CameraUrl
from platewatch.app.settings.cameras import CameraConfig
from platewatch.pipeline.geometry import Floats, Image, side_lengths
from platewatch.pipeline.plate import Plate
from platewatch.pipeline.recognizer import Recognizer
from platewatch.pipeline.video.passes import EventType, PassEvent, Reason
from platewatch.pipeline.video.watcher import Watcher

LEAST_GOOD_FPS = 8
FIRST_PICTURE_TIMEOUT_S = 30
LARGE_PIXELS = 1_500_000
SAMPLES = 10
NO_FRAME = "no frame can be decoded"
NO_KEY_FRAME = (
    f"no key frame in {FIRST_PICTURE_TIMEOUT_S} s: shorten the camera's key frame interval"
)
USE_SMALL_STREAM = "Add the camera's small stream as motion_source, and it costs far less CPU."

Run = Callable[[Callable[[], list[PassEvent]]], Future[list[PassEvent]]]


@dataclass(frozen=True, slots=True)
class CheckReport:
    ok: bool
    """Whether pictures arrived without a break."""
    error: str | None = None
    codec: str | None = None
    width: int | None = None
    height: int | None = None
    fps: float | None = None
    plates: tuple[str, ...] = ()
    plate_width_px: float | None = None
    """The median of the plates that were read, or else of those that could not be."""
    cores: float | None = None
    """What watching its main stream took of this machine's CPU."""
    cores_at_rest: float | None = None
    """What its small stream took, which is nearly all that it costs while nothing moves."""
    machine_cores: int = field(default_factory=cv2.getNumberOfCPUs)
    advice: tuple[str, ...] = ()
    """Empty if there is nothing to change."""
    jpeg: bytes | None = field(default=None, repr=False)


def check_camera(
    config: CameraConfig, recognizer: Recognizer, duration_s: float = 5, run: Run | None = None
) -> CheckReport:
    """`run` lends the thread that recognises. With none, it is the caller's."""
    if isinstance(config.source, CameraUrl):
        with suppress(VideoError, OSError):  # opening it tells the cause
            log_in(config.source, insists=True)
    trial = _Trial(Watcher(recognizer, config.view), duration_s, run)
    with ThreadPoolExecutor(1, "check") as beside:
        small = config.small_stream and beside.submit(_sample, config.small_stream, duration_s)
        try:
            trial.watch(config.source)
        except VideoError as error:
            return trial.report(str(error), None)
        return trial.report(None, small.result() if small else None)


@dataclass(frozen=True, slots=True)
class _SmallSample:
    images: list[Image]
    cores: float | None = None
    error: str | None = None


class _Span:
    """One source's frames for a few seconds, and the CPU that this thread spends meanwhile."""

    def __init__(self) -> None:
        self.times: list[float] = []
        self.cpu_s = 0.0

    def frames(self, source: Source, duration_s: float) -> Iterator[tuple[float, Video]]:
        with _open(source) as stream:
            deadline_s = time.monotonic() + 2 * duration_s + 5  # however slow recognition is
            start_cpu_s = time.thread_time()
            for time_s in stream.times:
                self.times.append(time_s)
                yield time_s, stream.video
                self.cpu_s = time.thread_time() - start_cpu_s
                if time_s - self.times[0] >= duration_s or time.monotonic() > deadline_s:
                    return

    def fps(self, stated: float) -> float:
        middle_s = (self.times[0] + self.times[-1]) / 2  # the first frames come in a burst
        later = [time_s for time_s in self.times if time_s >= middle_s] or self.times
        span_s = later[-1] - later[0]
        return (len(later) - 1) / span_s if span_s > 0 else stated

    def cores(self, stated_fps: float, other_cpu_s: float = 0) -> float:
        return round((self.cpu_s + other_cpu_s) / len(self.times) * self.fps(stated_fps), 3)


@contextmanager
def _open(source: Source) -> Iterator[Stream]:
    if isinstance(source, VideoFile):  # no need to wait for a file's frames
        with closing(FileCapture(source.path)) as capture:
            yield Stream(capture, iter(capture))
        return
    overdue = Event()
    timer = Timer(FIRST_PICTURE_TIMEOUT_S, overdue.set)
    timer.start()
    try:
        with open_stream(source, overdue) as stream:
            timer.cancel()
            yield stream
    except VideoError as error:
        raise VideoError(NO_KEY_FRAME) if overdue.is_set() else error from None
    finally:
        timer.cancel()


def _sample(source: Source, duration_s: float) -> _SmallSample:
    span, images, fps, taken_s = _Span(), [], 0.0, -math.inf
    try:
        for time_s, video in span.frames(source, duration_s):
            fps = video.format.fps
            if time_s - taken_s > duration_s / SAMPLES and (image := video.picture()) is not None:
                images.append(image)
                taken_s = time_s
    except VideoError as error:
        return _SmallSample([], error=str(error))
    return _SmallSample(images, span.cores(fps)) if images else _SmallSample([], error=NO_FRAME)


class _Trial:
    def __init__(self, watcher: Watcher, duration_s: float, run: Run | None) -> None:
        self._watcher = watcher
        self._duration_s = duration_s
        self._run = run
        self._health = PictureHealth(samples=max(3, int(0.8 * duration_s)))
        self._events: list[PassEvent] = []
        self._span = _Span()
        self._lent_cpu_s = 0.0
        self._sketches: list[Floats] = []
        self._latest: tuple[Image, VideoFormat] | None = None

    def watch(self, source: Source) -> None:
        for time_s, video in self._span.frames(source, self._duration_s):
            if self._watcher.wants_frame(time_s) and (image := video.picture()) is not None:
                self._analyse(image, time_s, video.format)

    def report(self, error: str | None, small: _SmallSample | None) -> CheckReport:
        if not self._latest:
            return CheckReport(False, error or NO_FRAME)
        image, form = self._latest
        events = self._events + self._watcher.finish()
        plates = [event.pass_.plate for event in events if event.type == EventType.LEFT]
        width_px, fps = self._plate_width_px(plates), self._span.fps(form.fps)
        advice = self._advice(len(plates), width_px, fps)
        if fault := small and self._fault_of(small, form):
            advice += (f"The small stream saves nothing: {fault}.",)
        elif not small and form.codec in CODECS and form.width * form.height > LARGE_PIXELS:
            advice += (USE_SMALL_STREAM,)
        return CheckReport(
            ok=error is None,
            error=error,
            codec=form.codec,
            width=form.width,
            height=form.height,
            fps=round(fps, 1),
            plates=tuple(plate.text for plate in plates),
            plate_width_px=width_px,
            cores=self._span.cores(form.fps, self._lent_cpu_s),
            cores_at_rest=small.cores if small and not fault else None,
            advice=advice,
            jpeg=encode_preview(self._watcher.view.display(image, form.pixel_aspect)),
        )

    def _analyse(self, image: Image, time_s: float, form: VideoFormat) -> None:
        analyse = partial(self._watcher.analyse, image, time_s, form.pixel_aspect)
        lent = partial(self._timed, analyse)
        self._events += self._run(lent).result() if self._run else analyse()
        self._health.observe(image, time_s)
        self._sketches.append(sketch(image))
        self._latest = image, form

    def _timed(self, analyse: Callable[[], list[PassEvent]]) -> list[PassEvent]:
        start_s = time.thread_time()
        events = analyse()
        self._lent_cpu_s += time.thread_time() - start_s
        return events

    def _fault_of(self, small: _SmallSample, form: VideoFormat) -> str | None:
        if form.codec not in CODECS:
            return "the main stream is not H.264 or H.265"
        pairs = product(self._sketches, map(sketch, small.images))
        return small.error or (None if any(starmap(are_alike, pairs)) else OTHER_PICTURE)

    def _plate_width_px(self, plates: list[Plate]) -> float | None:
        widths = [side_lengths(plate.corners)[0] for plate in plates]
        widths = widths or [rejection.width_px for rejection in self._watcher.rejections]
        return round(median(widths)) if widths else None

    def _advice(self, passes: int, width_px: float | None, fps: float) -> tuple[str, ...]:
        advice = [ADVICE[self._health.fault]] if self._health.fault else []
        if self._watcher.looks_mirrored:
            advice.append(f"{MIRRORED.capitalize()}.")
        if not passes and not advice:  # what was rejected may have been no plate at all
            advice.append(NO_PLATES)
        if width_px and width_px < GOOD_WIDTH_PX:
            advice.append(ADVICE[Reason.TOO_SMALL])
        reasons = Counter(self._watcher.rejection_counts)
        del reasons[Reason.MIRRORED]  # a reflection needs no change
        if passes:
            del reasons[Reason.TOO_SMALL]  # their own width has answered that
        # Any scene has a few far plates and signs, so a fault counts once it outnumbers the passes.
        advice += [ADVICE[reason] for reason, count in reasons.most_common() if count > passes]
        advice += [LOW_RATE] if fps < LEAST_GOOD_FPS else []
        return tuple(dict.fromkeys(advice))
