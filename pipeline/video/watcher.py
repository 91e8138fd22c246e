"""Follows the plates in one camera's frames."""

from collections.abc import Iterable, Mapping

from pipeline.geometry import Image
from pipeline.plate import Plate
from pipeline.recognizer import Recognizer
from pipeline.video.passes import Pass, PassEvent, Reason, Rejection
from pipeline.video.view import View


class Watcher:
    def __init__(
        self, recognizer: Recognizer, view: View | None = None, resumed: Iterable[Pass] = ()
    ) -> None:
        self.view = view or View()
        self.plates: tuple[Plate, ...] = ()
        self.rejections: tuple[Rejection, ...] = ()
        self.rejection_counts: Mapping[Reason, int] = {}

    def wants_frame(self, time_s: float) -> bool:
        raise NotImplementedError

    def analyse(self, image: Image, time_s: float, pixel_aspect: float = 1) -> list[PassEvent]:
        raise NotImplementedError

    def wait(self, time_s: float) -> list[PassEvent]:
        raise NotImplementedError

    def open_passes(self) -> list[Pass]:
        raise NotImplementedError

    def finish(self) -> list[PassEvent]:
        raise NotImplementedError
