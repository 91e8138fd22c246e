"""`platewatch.Reader`: the service's own recognition, in your program."""

import os
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from platewatch.app.cameras.scan import watch
from platewatch.app.settings.camera_source import parse_source
from platewatch.app.settings.load import validated
from platewatch.app.settings.recognition import RecognitionSettings
from platewatch.app.stills.images import AnyImage, as_bgr
from platewatch.app.stills.recognition import find_plates, load_recognizer
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.plate import Plate
from platewatch.pipeline.video.passes import EventType, Pass, Pictures


@dataclass(frozen=True, slots=True, eq=False)
class VideoEvent:
    type: Literal["seen", "left"]
    """Each vehicle gives one `seen`, as soon as its text is sure, and one `left`."""
    pass_: Pass
    """Its times are seconds into a file, or a camera's Unix times."""
    pictures: Pictures
    """The best so far, as BGR arrays."""

    @property
    def plate(self) -> Plate:
        return self.pass_.plate


class Reader:
    """It works on its caller's thread, and any number of threads may share one.

    The arguments are the settings of the same names.
    """

    def __init__(
        self,
        regions: str | Sequence[str] = (),
        *,
        engine: Literal["neural", "classic", "classic-published"] | None = None,
        min_confidence: float | None = None,
        formats: Mapping[str, Sequence[str]] | None = None,
        country_files: Sequence[str | os.PathLike[str]] = (),
        model_dir: str | os.PathLike[str] | None = None,
        provider: str | None = None,
    ) -> None:
        given = {name: value for name, value in locals().items() if value not in (None, self)}
        self._recognizer = load_recognizer(validated(RecognitionSettings, given))

    def read(self, image: AnyImage, *, crop: bool = False, vehicle: bool = False) -> list[Plate]:
        """The plates in a picture, surest first.

        It takes a BGR, BGRA or grey array, a path, a file's bytes or a PIL image. `crop` says that
        the picture is one plate, and `vehicle` adds each vehicle's colour, type and view.
        """
        return find_plates(self._recognizer, as_bgr(image), crop=crop, vehicle=vehicle)

    def watch(self, source: str | os.PathLike[str] | int) -> Generator[VideoEvent, None, None]:
        """The vehicles in a video file, read as fast as possible, or at a camera's URL or number.

        A camera that has worked once is reconnected for as long as you go on iterating.
        """
        try:
            video = parse_source(str(source))
        except ValueError as error:
            raise PlatewatchError(str(error)) from None
        best: dict[UUID, Pictures] = {}
        with closing(watch(video, self._recognizer)) as events:
            for event in events:
                if event.pictures:
                    best[event.pass_.id] = event.pictures
                if event.type == EventType.SEEN:
                    yield VideoEvent("seen", event.pass_, best[event.pass_.id])
                elif event.type == EventType.LEFT:
                    yield VideoEvent("left", event.pass_, best.pop(event.pass_.id))
