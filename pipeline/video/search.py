"""Runs the detector on parts of a frame, since its cost follows the area."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from platewatch.pipeline.engine import Detector
from platewatch.pipeline.geometry import Box, Corners, Image, crop, side_lengths
from platewatch.pipeline.video.thresholds import LIKELY, READABLE_WIDTH_PX
from platewatch.pipeline.video.view import Point, scaled

CALL_COST_PX = 38_400
"""The area that costs as much as one more call of the detector."""
LARGE_WINDOW_PX = 480_000
"""More than a whole 576p frame. In a quick search, a larger window is shrunk."""


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """A picture as it is displayed."""

    image: Image
    time_s: float
    """On the watcher's own clock, which never steps back."""
    stamp_s: float
    """The time that came with it."""

    @property
    def box(self) -> Box:
        return Box.of_image(self.image)

    def share(self, box: Box) -> Box:
        """A box in pixels, as one from 0 to 1."""
        return scaled(box, 1 / self.image.shape[1], 1 / len(self.image))


@dataclass(frozen=True, slots=True, eq=False)
class Sighting:
    """One plate in one frame."""

    frame: Frame
    corners: Corners
    score: float
    box: Box
    width_px: float
    height_px: float

    @property
    def centre(self) -> Point:
        """From 0 to 1 across and down the frame."""
        return self.frame.share(self.box).centre

    def cut_out(self) -> tuple[Image, Corners]:
        """A copy of the plate with a margin, and its corners in that."""
        margin = self.height_px / 3
        around = self.box.grown(margin, margin).clipped_to(self.frame.image)
        return crop(self.frame.image, around).copy(), self.corners - (around.x, around.y)

    @property
    def touches_edge(self) -> bool:
        return _reaches_beyond(self.box.grown(2, 2), self.frame.box)

    @property
    def is_at_edge(self) -> bool:
        """Whether the plate may go on beyond the picture, since outlines are not exact."""
        return _reaches_beyond(self.box.grown(self.height_px / 3, 2), self.frame.box)


def search(
    detector: Detector, frame: Frame, windows: Sequence[Box], quick: Sequence[Box] = ()
) -> list[Sighting]:
    """The plates in some windows, best first. Small ones may be missed in large `quick` windows."""
    merged = _merge(quick, frame.image)
    large = [window for window in merged if window.area > LARGE_WINDOW_PX]
    small = [window for window in merged if window not in large]
    found = [s for w in _merge([*windows, *small], frame.image) for s in _whole(detector, frame, w)]
    for window in large:
        shrink = 2 * max(1, round((window.area / LARGE_WINDOW_PX) ** (1 / 2) / 2))
        found += _whole(detector, frame, window, shrink)
    return sorted(found, key=lambda sighting: -sighting.score)


def _whole(detector: Detector, frame: Frame, window: Box, shrink: int = 1) -> list[Sighting]:
    """A plate that the window cuts is looked for again, in ever wider windows of its own."""
    found = []
    for sighting in _detect(detector, frame, window, shrink):
        same = [sighting]
        searched = window
        while same and same[0].score > LIKELY and _may_be_cut(same[0], searched):
            box = same[0].box
            wider = box.grown(box.width + 2 * box.height, 2 * box.height).clipped_to(frame.image)
            searched = wider if searched is window else wider.union(searched)
            same = [s for s in _detect(detector, frame, searched, 1) if s.box.overlap(box)]
        found += same
    return found


def _may_be_cut(sighting: Sighting, window: Box) -> bool:
    with_margin = sighting.box.grown(sighting.box.height, sighting.box.height / 3)
    return _reaches_beyond(with_margin.clipped_to(sighting.frame.image), window)


def _reaches_beyond(box: Box, bounds: Box) -> bool:
    return not (bounds.contains((box.x, box.y)) and bounds.contains((box.right, box.bottom)))


def _detect(detector: Detector, frame: Frame, window: Box, shrink: int) -> list[Sighting]:
    part = crop(frame.image, window)
    if shrink > 1:
        part = cv2.resize(part, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    origin = np.array([window.x, window.y], np.float32)
    return [
        Sighting(frame, corners, plate.score, Box.around(corners), *side_lengths(corners))
        for plate in detector.detect(part)
        if plate.is_plate_shaped
        for corners in [plate.corners * shrink + origin]
    ]


def _merge(windows: Sequence[Box], image: Image) -> list[Box]:
    """Give each window room for a plate, and join them wherever one call costs less than two."""
    merged: list[Box] = []
    for window in windows:
        if not window.shared_area(Box.of_image(image)):
            continue
        lacks = 2 * READABLE_WIDTH_PX - window.width, READABLE_WIDTH_PX - window.height
        window = window.grown(*(max(lack, 0) / 2 for lack in lacks)).clipped_to(image)
        while other := next((box for box in merged if _cheaper_joined(window, box)), None):
            merged.remove(other)
            window = window.union(other)
        merged.append(window)
    return merged


def _cheaper_joined(one: Box, other: Box) -> bool:
    return one.union(other).area < one.area + other.area + CALL_COST_PX
