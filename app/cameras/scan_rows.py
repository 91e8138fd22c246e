"""The rows of `platewatch scan`, from several files at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from threading import Event
from uuid import NAMESPACE_URL, UUID, uuid5

from app.batch import map_in_order
from app.cameras.pictures import encode_pictures
from app.cameras.scan import finished_passes, scan_events
from app.shapes import PlateShape, plate_shape
from pipeline.errors import PlatewatchError
from pipeline.recognizer import Recognizer
from pipeline.video.passes import Direction, Pass, Pictures
from pipeline.video.view import View
from pipeline.video.watcher import Watcher


class ScannedPass(PlateShape, frozen=True):
    id: UUID
    source: str
    start_s: float
    end_s: float
    reads: int
    direction: Direction | None
    zones: tuple[str, ...]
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
        shape = plate_shape(pass_.plate)
        same_each_run = uuid5(NAMESPACE_URL, f"{path} {pass_.first_seen_s} {shape.corners}")
        plate_image, frame_image = self._save(f"{shape.text}-{same_each_run}", pictures)
        return ScannedPass(
            **dict(shape),
            id=same_each_run,
            source=str(path),
            start_s=round(pass_.first_seen_s, 3),
            end_s=round(pass_.last_seen_s, 3),
            reads=pass_.reads,
            direction=pass_.direction,
            zones=pass_.zones,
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
