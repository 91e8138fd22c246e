"""What a track keeps of its best sighting."""

from dataclasses import dataclass
from typing import Self

import cv2

from platewatch.pipeline.geometry import Corners, Image, crop, rectify
from platewatch.pipeline.video.evidence import Read
from platewatch.pipeline.video.sighting import Sighting
from platewatch.pipeline.video.texts import differences
from platewatch.pipeline.video.view import Point


@dataclass(frozen=True, slots=True, eq=False)
class Portrait:
    read: Read | None
    plate: Image
    frame: Image | None
    """Left out for clutter, of which a busy picture holds much."""
    corners_in_plate: Corners
    time_s: float
    score: float
    width_px: float
    place: Point
    is_cut_off: bool

    @classmethod
    def of(cls, sighting: Sighting, read: Read | None, keep_frame: bool) -> Self:
        around = sighting.box.grown(sighting.height_px / 3, sighting.height_px / 3)
        return cls(
            read=read,
            plate=crop(sighting.frame, around).copy(),
            frame=sighting.frame if keep_frame else None,
            corners_in_plate=sighting.corners - (max(int(around.x), 0), max(int(around.y), 0)),
            time_s=sighting.time_s,
            score=sighting.score,
            width_px=sighting.width_px,
            place=sighting.place,
            is_cut_off=sighting.is_cut_off,
        )

    def merit(self, text: str) -> tuple[bool, bool, float, bool, float]:
        """One that was read as the final text beats any that was not."""
        agrees = bool(self.read and not differences(self.read.plate.text, text))
        weight = self.read.weight if self.read else 0
        return self.frame is not None, agrees, weight, not self.is_cut_off, self.score

    @property
    def slope(self) -> float:
        top_left, top_right, bottom_right, bottom_left = self.corners_in_plate[:, 1].tolist()
        return float(top_right + bottom_right - top_left - bottom_left) / max(2 * self.width_px, 1)

    @property
    def sharpness(self) -> float:
        """How steep the strokes' edges are across the plate, for its contrast."""
        plate = rectify(self.plate, self.corners_in_plate, (96, 24))
        grey = cv2.cvtColor(plate[5:-5, 8:-8], cv2.COLOR_BGR2GRAY)
        return float(cv2.absdiff(grey[:, 1:], grey[:, :-1]).mean() / (grey.std() + 5))
