"""Watches a camera for a few seconds, and says what to change."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from statistics import median
from threading import Event

from platewatch.app.cameras.capture.files import FileCapture
from platewatch.app.cameras.capture.streams import Stream, open_stream
from platewatch.app.cameras.capture.video import VideoError, VideoFormat
from platewatch.app.cameras.health import ADVICE, GOOD_WIDTH_PX, LOW_RATE, NO_PLATES, PictureHealth
from platewatch.app.cameras.messages import encode_preview
from platewatch.app.settings.camera_source import Source, VideoFile
from platewatch.app.settings.cameras import CameraConfig
from platewatch.pipeline.geometry import Image, side_lengths
from platewatch.pipeline.plate import Plate
from platewatch.pipeline.recognizer import Recognizer
from platewatch.pipeline.video.passes import EventType, PassEvent, Reason
from platewatch.pipeline.video.watcher import Watcher

LEAST_GOOD_FPS = 8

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
    advice: tuple[str, ...] = ()
    """Empty if there is nothing to change."""
    jpeg: bytes | None = field(default=None, repr=False)


def check_camera(
    config: CameraConfig, recognizer: Recognizer, duration_s: float = 5, run: Run | None = None
) -> CheckReport:
    """`run` lends the thread that recognises. With none, it is the caller's."""
    trial = _Trial(Watcher(recognizer, config.view), duration_s, run)
    try:
        with _open(config.source) as stream:
            trial.watch(stream)
    except VideoError as error:
        return trial.report(str(error))
    return trial.report(None)


@contextmanager
def _open(source: Source) -> Iterator[Stream]:
    if isinstance(source, VideoFile):  # no need to wait for a file's frames
        with closing(FileCapture(source.path)) as capture:
            yield Stream(capture, iter(capture))
    else:
        with open_stream(source, Event()) as stream:
            yield stream


class _Trial:
    def __init__(self, watcher: Watcher, duration_s: float, run: Run | None) -> None:
        self._watcher = watcher
        self._duration_s = duration_s
        self._run = run
        self._health = PictureHealth(samples=max(3, int(0.8 * duration_s)))
        self._events: list[PassEvent] = []
        self._times: list[float] = []
        self._latest: tuple[Image, VideoFormat] | None = None

    def watch(self, stream: Stream) -> None:
        deadline_s = time.monotonic() + 2 * self._duration_s + 5  # however slow recognition is
        for time_s in stream.times:
            self._times.append(time_s)
            if self._watcher.wants_frame(time_s) and (image := stream.video.picture()) is not None:
                self._analyse(image, time_s, stream.video.format)
            if time_s - self._times[0] >= self._duration_s or time.monotonic() > deadline_s:
                return

    def report(self, error: str | None) -> CheckReport:
        if not self._latest:
            return CheckReport(False, error or "no frame can be decoded")
        image, form = self._latest
        events = self._events + self._watcher.finish()
        plates = [event.pass_.plate for event in events if event.type == EventType.LEFT]
        width_px, fps = self._plate_width_px(plates), self._fps(form)
        return CheckReport(
            ok=error is None,
            error=error,
            codec=form.codec,
            width=form.width,
            height=form.height,
            fps=round(fps, 1),
            plates=tuple(plate.text for plate in plates),
            plate_width_px=width_px,
            advice=self._advice(len(plates), width_px, fps),
            jpeg=encode_preview(self._watcher.view.display(image, form.pixel_aspect)),
        )

    def _analyse(self, image: Image, time_s: float, form: VideoFormat) -> None:
        analyse = partial(self._watcher.analyse, image, time_s, form.pixel_aspect)
        self._events += self._run(analyse).result() if self._run else analyse()
        self._health.observe(image, time_s)
        self._latest = image, form

    def _fps(self, form: VideoFormat) -> float:
        middle_s = (self._times[0] + self._times[-1]) / 2  # the first frames come in a burst
        later = [time_s for time_s in self._times if time_s >= middle_s] or self._times
        span_s = later[-1] - later[0]
        return (len(later) - 1) / span_s if span_s > 0 else form.fps

    def _plate_width_px(self, plates: list[Plate]) -> float | None:
        widths = [side_lengths(plate.corners)[0] for plate in plates]
        widths = widths or [rejection.width_px for rejection in self._watcher.rejections]
        return round(median(widths)) if widths else None

    def _advice(self, passes: int, width_px: float | None, fps: float) -> tuple[str, ...]:
        advice = [ADVICE[self._health.fault]] if self._health.fault else []
        if not passes and not advice:  # what was rejected may have been no plate at all
            advice.append(NO_PLATES)
        if width_px and width_px < GOOD_WIDTH_PX:
            advice.append(ADVICE[Reason.TOO_SMALL])
        reasons = Counter(self._watcher.rejection_counts)
        if passes:
            del reasons[Reason.TOO_SMALL]  # their own width has answered that
        # Any scene has a few far plates and signs, so a fault counts once it outnumbers the passes.
        advice += [ADVICE[reason] for reason, count in reasons.most_common() if count > passes]
        advice += [LOW_RATE] if fps < LEAST_GOOD_FPS else []
        return tuple(dict.fromkeys(advice))
