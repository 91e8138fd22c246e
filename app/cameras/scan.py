"""Reads a video file as fast as it can. No frame is dropped, so every run gives the same."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from uuid import UUID

from app.cameras.capture import VideoError
from app.cameras.files import FileCapture
from pipeline.recognizer import Recognizer
from pipeline.video.passes import EventType, Pass, PassEvent, Pictures
from pipeline.video.view import View
from pipeline.video.watcher import Watcher

Progress = Callable[[float], None]
"""Told the share of the file that is done, from 0 to 1. It may raise to stop the scan."""


def scan_video(
    path: Path, recognizer: Recognizer, view: View | None = None, progress: Progress | None = None
) -> Iterator[Pass]:
    """The finished passes, as each ends. Their times are seconds from the start of the file."""
    events = scan_events(path, Watcher(recognizer, view), progress)
    return (event.pass_ for event in events if event.type == EventType.LEFT)


def scan_events(
    path: Path, watcher: Watcher, progress: Progress | None = None, decoder_threads: int = 1
) -> Iterator[PassEvent]:
    """A truncated file gives all the events that it holds, and then raises VideoError."""
    try:
        with closing(FileCapture(path, decoder_threads)) as capture:
            yield from _watch(capture, watcher, progress)
    except VideoError as error:
        yield from watcher.finish()
        raise VideoError(f"{path}: {error}") from None
    yield from watcher.finish()


def finished_passes(events: Iterator[PassEvent]) -> Iterator[tuple[Pass, Pictures]]:
    """Each pass as it ends, with its best pictures."""
    best: dict[UUID, Pictures] = {}
    for event in events:
        if event.pictures:
            best[event.pass_.id] = event.pictures
        if event.type == EventType.LEFT:
            yield event.pass_, best.pop(event.pass_.id)


def _watch(
    capture: FileCapture, watcher: Watcher, progress: Progress | None
) -> Iterator[PassEvent]:
    for time_s in capture:
        if watcher.wants_frame(time_s) and (image := capture.picture()) is not None:
            yield from watcher.analyse(image, time_s, capture.format.pixel_aspect)
            if progress:
                progress(min(1, time_s / capture.duration_s) if capture.duration_s else 0)
