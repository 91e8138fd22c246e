"""Reads video files as fast as it can. No frame is dropped, so every run gives the same."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from threading import Event
from uuid import NAMESPACE_URL, UUID, uuid5

from platewatch.app.cameras.capture.files import FileCapture
from platewatch.app.cameras.capture.video import VideoError
from platewatch.app.cameras.messages import encode_pictures
from platewatch.app.passes.shapes import TrackedShape
from platewatch.app.stills.batch import map_in_order
from platewatch.app.stills.shapes import plate_shape
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.recognizer import Recognizer
from platewatch.pipeline.video.passes import EventType, Pass, PassEvent, Pictures
from platewatch.pipeline.video.view import View
from platewatch.pipeline.video.watcher import Watcher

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


class ScannedPass(TrackedShape, frozen=True):
    source: str
    start_s: float
    end_s: float
    lists: tuple[()] = ()
    plate_image: Path | None
    frame_image: Path | None


Row = ScannedPass | PlatewatchError


@dataclass(frozen=True, slots=True)
class Scanner:
    recognizer: Recognizer
    view: View | None
    pictures_dir: Path | None
    progress: Callable[[Path, float], None]
    _abandoned: Event = field(default_factory=Event)

    def rows(self, paths: Sequence[Path], workers: int) -> Iterator[Row]:
        """In the order of the files. Workers that get no file of their own help to decode."""
        at_once = min(workers, len(paths))

        def work(path: Path) -> Iterable[Row]:
            rows = self._rows_of(path, workers // at_once)
            return list(rows) if at_once > 1 else rows

        results = map_in_order(work, paths, at_once)
        try:
            for rows in results:
                yield from rows
        finally:
            self._abandoned.set()

    def _rows_of(self, path: Path, threads: int) -> Iterator[Row]:
        watcher = Watcher(self.recognizer, self.view)
        events = scan_events(path, watcher, partial(self._advance, path), threads)
        try:
            for pass_, pictures in finished_passes(events):
                yield self._row(path, pass_, pictures)
        except PlatewatchError as error:
            yield error
        self.progress(path, 1)

    def _advance(self, path: Path, share: float) -> None:
        if self._abandoned.is_set():
            raise InterruptedError
        self.progress(path, share)

    def _row(self, path: Path, pass_: Pass, pictures: Pictures) -> ScannedPass:
        corners = plate_shape(pass_.plate).corners
        same_each_run = uuid5(NAMESPACE_URL, f"{path} {pass_.first_seen_s} {corners}")
        plate_image, frame_image = self._save(f"{pass_.plate.text}-{same_each_run}", pictures)
        return ScannedPass(
            **ScannedPass.fields_of(replace(pass_, id=same_each_run)),
            source=str(path),
            start_s=round(pass_.first_seen_s, 3),
            end_s=round(pass_.last_seen_s, 3),
            plate_image=plate_image,
            frame_image=frame_image,
        )

    def _save(self, stem: str, pictures: Pictures) -> tuple[Path, Path] | tuple[None, None]:
        if not self.pictures_dir:
            return None, None
        plate, frame = (self.pictures_dir / f"{stem}-{kind}.jpg" for kind in ("plate", "frame"))
        jpegs = encode_pictures(pictures)
        try:
            self.pictures_dir.mkdir(parents=True, exist_ok=True)
            plate.write_bytes(jpegs.plate)
            frame.write_bytes(jpegs.frame)
        except OSError as error:
            raise PlatewatchError(f"{self.pictures_dir}: {error.strerror}") from error
        return plate, frame
