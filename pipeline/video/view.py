"""How one camera's picture is shown, and which parts of it matter."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from platewatch.pipeline.geometry import Box, Image
from platewatch.pipeline.video.passes import Direction

Point = tuple[float, float]

Polygon = tuple[Point, ...]
"""Points from 0 to 1 across and down the displayed picture, so that they suit any resolution."""

Rotation = Literal[0, 90, 180, 270]

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}

COLUMNS_SAMPLED = 120
"""Enough to find combing on anything as wide as a plate."""
LEAST_TOOTH_CONTRAST = 16
"""Grey levels. Sensor noise stays below it."""
LEAST_TEETH = 60
"""Samples that must show combing, since a grille or a fence shows a few."""
_RUN_OF_TEETH = np.ones((3, 1), np.uint8)
_COMBED_AROUND_TEETH = np.ones((25, 9), np.uint8)


@dataclass(frozen=True, slots=True)
class Zone:
    name: str
    polygon: Polygon


@dataclass(frozen=True, slots=True)
class View:
    zones: tuple[Zone, ...] = ()
    """If there are any, only plates that enter one make a pass."""
    masks: tuple[Polygon, ...] = ()
    """Plates and motion in these are ignored."""
    rotation: Rotation = 0
    """Degrees clockwise that make the picture upright."""
    direction: Direction | None = None
    """If set, vehicles that travel the opposite way make no pass."""
    flip: bool = False
    """Whether to mirror the upright picture, left to right."""

    def display(self, image: Image, pixel_aspect: float = 1) -> Image:
        """The picture upright, the right way round and with square pixels."""
        if pixel_aspect != 1:
            image = cv2.resize(image, _stretched_size(image, pixel_aspect))
        if self.rotation:
            image = cv2.rotate(image, _TURNS[self.rotation])
        return cv2.flip(image, 1) if self.flip else image

    def displayed_size(self, image: Image, pixel_aspect: float) -> tuple[int, int]:
        width, height = _stretched_size(image, pixel_aspect)
        return (height, width) if self.rotation % 180 else (width, height)

    def zones_at(self, point: Point) -> list[str]:
        return [zone.name for zone in self.zones if _contains(zone.polygon, point)]

    def is_masked(self, point: Point) -> bool:
        return any(_contains(mask, point) for mask in self.masks)


def deinterlace(image: Image) -> Image:
    """Keep one field where the picture is combed, and both where it is not.

    OpenCV does not report interlacing, and many encoders do not flag it, so it is found by sight.
    """
    height, width = image.shape[:2]
    if height < len(_COMBED_AROUND_TEETH) or cv2.countNonZero(teeth := _teeth(image)) < LEAST_TEETH:
        return image
    mended = image.copy()
    for patch in patches(cv2.dilate(teeth, _COMBED_AROUND_TEETH)):
        rows = slice(int(patch.y * height) // 2 * 2, round(patch.bottom * height))
        part = mended[rows, int(patch.x * width) : round(patch.right * width)]
        field = part[::2]
        part[1:-1:2] = cv2.addWeighted(field[:-1], 1 / 2, field[1:], 1 / 2, 0)
    return mended


def patches(mask: Image) -> list[Box]:
    """A box around each part of a mask, from 0 to 1 across and down it."""
    rows, columns = mask.shape
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = map(cv2.boundingRect, outlines)
    return [Box(x / columns, y / rows, w / columns, h / rows) for x, y, w, h in boxes]


def scaled(box: Box, across: float, down: float) -> Box:
    return Box(box.x * across, box.y * down, box.width * across, box.height * down)


def _teeth(image: Image) -> Image:
    """Where rows differ from both their neighbours, while those two agree."""
    green = np.ascontiguousarray(image[:, :: max(1, image.shape[1] // COLUMNS_SAMPLED), 1])
    steps = cv2.absdiff(green[1:], green[:-1])
    contrast = cv2.subtract(cv2.min(steps[1:], steps[:-1]), cv2.absdiff(green[2:], green[:-2]))
    return cv2.erode(
        cv2.threshold(contrast, LEAST_TOOTH_CONTRAST, 1, cv2.THRESH_BINARY)[1], _RUN_OF_TEETH
    )


def _stretched_size(image: Image, pixel_aspect: float) -> tuple[int, int]:
    """Neither side is ever shrunk."""
    height, width = image.shape[:2]
    return round(width * max(pixel_aspect, 1)), round(height * max(1 / pixel_aspect, 1))


def _contains(polygon: Polygon, point: Point) -> bool:
    return cv2.pointPolygonTest(np.array(polygon, np.float32), point, False) >= 0
