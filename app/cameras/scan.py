"""Passes with no service around them. Of a file no frame is dropped, so each run is the same."""

import atexit
import logging
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from queue import Empty, Full, Queue
from threading import Event
from uuid import NAMESPACE_URL, UUID, uuid5

from platewatch.app.cameras.capture.files import FileCapture
from platewatch.app.cameras.capture.video import ASSUMED_FPS, VideoError
from platewatch.app.cameras.fleet import CLOSE_TIMEOUT_S
from platewatch.app.cameras.messages import CameraState, encode_pictures
from platewatch.app.cameras.pool import RecognitionPool
from platewatch.app.cameras.worker import CameraWorker
from platewatch.app.passes.shapes import TrackedShape
from platewatch.app.settings.camera_source import Source, VideoFile
from platewatch.app.settings.cameras import CameraConfig
from platewatch.app.stills.annotation import AnnotatedVideo
from platewatch.app.stills.batch import map_in_order
from platewatch.app.stills.files import shared_folder
from platewatch.app.stills.shapes import plate_shape
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.geometry import Image
from platewatch.pipeline.recognizer import Recognizer
from platewatch.pipeline.video.passes import EventType, Pass, PassEvent, Pictures
from platewatch.pipeline.video.view import View
from platewatch.pipeline.video.watcher import Watcher

MAX_WAITING_EVENTS = 100
POLL_S = 0.1

Progress = Callable[[float], None]
"""Told the share of the file that is done, from 0 to 1. It may raise to stop the scan."""
OnFrame = Callable[[Image, float, Watcher], None]
"""Told each frame of a file as it is displayed, and its time, once the watcher has had it."""

logger = logging.getLogger(__name__)


def watch(
    source: Source,
    recognizer: Recognizer,
    view: View | None = None,
    *,
    on_frame: OnFrame | None = None,
    decoder_threads: int = 1,
) -> Generator[PassEvent, None, None]:
    """The events of a file as fast as it can be read, or of a camera live. Closing it cleans up.

    A camera that fails before its first picture raises VideoError. After that it is reconnected.
    """
    if isinstance(source, VideoFile):
        return scan_events(source.path, Watcher(recognizer, view), None, decoder_threads, on_frame)
    return _live_events(source, recognizer, view or View())


def scan_video(
    path: Path, recognizer: Recognizer, view: View | None = None, progress: Progress | None = None
) -> Iterator[Pass]:
    """The finished passes, as each ends. Their times are seconds from the start of the file."""
    events = scan_events(path, Watcher(recognizer, view), progress)
    return (event.pass_ for event in events if event.type == EventType.LEFT)


def scan_events(
    path: Path,
    watcher: Watcher,
    progress: Progress | None = None,
    decoder_threads: int = 1,
    on_frame: OnFrame | None = None,
) -> Generator[PassEvent, None, None]:
    """A truncated file gives all the events that it holds, and then raises VideoError."""
    try:
        with closing(FileCapture(path, decoder_threads)) as capture:
            yield from _file_events(capture, watcher, progress, on_frame)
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


def _file_events(
    capture: FileCapture, watcher: Watcher, progress: Progress | None, on_frame: OnFrame | None
) -> Iterator[PassEvent]:
    aspect = capture.format.pixel_aspect
    for time_s in capture:
        is_wanted = watcher.wants_frame(time_s)
        if not (is_wanted or on_frame) or (image := capture.picture()) is None:
            continue
        if is_wanted:
            yield from watcher.analyse(image, time_s, aspect)
        if on_frame:
            on_frame(watcher.view.display(image, aspect), time_s, watcher)
        if progress:
            progress(min(1, time_s / capture.duration_s) if capture.duration_s else 0)


def _live_events(
    source: Source, recognizer: Recognizer, view: View
) -> Generator[PassEvent, None, None]:
    events: Queue[PassEvent] = Queue(MAX_WAITING_EVENTS)

    def report(_: str, event: PassEvent) -> None:
        try:
            events.put_nowait(event)
        except Full:
            logger.warning("%s: an event was lost, as %d are not taken", source, events.maxsize)

    def stop() -> None:
        worker.stop(end_passes=False)
        worker.receivers[0].join(CLOSE_TIMEOUT_S)

    config = CameraConfig.model_validate(asdict(view) | {"name": "camera", "source": source})
    with closing(RecognitionPool(1)) as pool:
        worker = CameraWorker(config, recognizer, (), pool, report)
        atexit.register(stop)  # Python aborts if OpenCV returns to a thread while it shuts down
        try:
            while True:
                try:
                    yield events.get(timeout=POLL_S)
                except Empty:
                    status = worker.status()
                    if status.state is CameraState.OFFLINE and not status.frames_decoded:
                        raise VideoError(f"{source}: {status.error}") from None
        finally:
            atexit.unregister(stop)
            stop()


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
    annotated_dir: Path | None = None
    _abandoned: Event = field(default_factory=Event)

    def rows(self, paths: Sequence[Path], workers: int) -> Iterator[Row]:
        """In the order of the files. Workers that get no file of their own help to decode."""
        at_once, root = min(workers, len(paths)), shared_folder(paths)

        def work(path: Path) -> Iterable[Row]:
            rows = self._rows_of(path, root, workers // at_once)
            return list(rows) if at_once > 1 else rows

        results = map_in_order(work, paths, at_once)
        try:
            for rows in results:
                yield from rows
        finally:
            self._abandoned.set()

    def _rows_of(self, path: Path, root: Path, threads: int) -> Iterator[Row]:
        watcher, advance = Watcher(self.recognizer, self.view), partial(self._advance, path)
        try:
            with ExitStack() as stack:
                on_frame = self._annotator(path, root, stack)
                events = scan_events(path, watcher, advance, threads, on_frame)
                for pass_, pictures in finished_passes(events):
                    yield self._row(path, pass_, pictures)
        except PlatewatchError as error:
            yield error
        self.progress(path, 1)

    def _annotator(self, path: Path, root: Path, stack: ExitStack) -> OnFrame | None:
        if not self.annotated_dir:
            return None
        fps: float = ASSUMED_FPS
        if path.is_file():  # a pipe can be read only once
            with suppress(VideoError), closing(FileCapture(path)) as capture:  # the scan says why
                fps = capture.format.fps
        name = path.parent.resolve().relative_to(root) / f"{path.name}.plates.mp4"
        video = stack.enter_context(closing(AnnotatedVideo(self.annotated_dir / name, fps)))
        return lambda image, _, watcher: video.write(image, watcher.plates)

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
