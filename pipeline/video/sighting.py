"""One plate in one frame."""

from dataclasses import dataclass
from typing import Self

from platewatch.pipeline.engine import Detection
from platewatch.pipeline.geometry import Box, Corners, Image, side_lengths
from platewatch.pipeline.video.view import Point

EDGE_MARGIN_PX = 2
EDGE_MARGIN_OF_HEIGHT = 0.3
"""A plate this near the side of the frame may go on beyond it."""


@dataclass(frozen=True, slots=True, eq=False)
class Sighting:
    frame: Image
    time_s: float
    corners: Corners
    score: float
    box: Box
    width_px: float
    height_px: float

    @classmethod
    def of(cls, frame: Image, time_s: float, detection: Detection) -> Self:
        corners = detection.corners
        return cls(frame, time_s, corners, detection.score, detection.box, *side_lengths(corners))

    @property
    def place(self) -> Point:
        """Its centre, from 0 to 1 across and down the frame."""
        x, y = self.box.centre
        return x / self.frame.shape[1], y / self.frame.shape[0]

    @property
    def aspect(self) -> float:
        return self.width_px / max(self.height_px, 1)

    @property
    def is_cut_off(self) -> bool:
        height, width = self.frame.shape[:2]
        margin = max(EDGE_MARGIN_PX, EDGE_MARGIN_OF_HEIGHT * self.height_px)
        beside = min(self.box.x, width - self.box.right)
        above_or_below = min(self.box.y, height - self.box.bottom)
        return beside < margin or above_or_below < EDGE_MARGIN_PX
