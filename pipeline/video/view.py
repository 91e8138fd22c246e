"""How one camera's picture is shown, and which parts of it matter."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from platewatch.pipeline.geometry import Image
from platewatch.pipeline.video.passes import Direction

Point = tuple[float, float]

Polygon = tuple[Point, ...]
"""Points from 0 to 1 across and down the displayed picture, so that they suit any resolution."""

Rotation = Literal[0, 90, 180, 270]

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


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

    def display(self, image: Image, pixel_aspect: float = 1) -> Image:
        """The picture upright and with square pixels."""
        if pixel_aspect != 1:
            image = cv2.resize(image, _stretched_size(image, pixel_aspect))
        return cv2.rotate(image, _TURNS[self.rotation]) if self.rotation else image

    def displayed_size(self, image: Image, pixel_aspect: float) -> tuple[int, int]:
        width, height = _stretched_size(image, pixel_aspect)
        return (height, width) if self.rotation % 180 else (width, height)

    def zones_at(self, point: Point) -> list[str]:
        return [zone.name for zone in self.zones if _contains(zone.polygon, point)]

    def is_masked(self, point: Point) -> bool:
        return any(_contains(mask, point) for mask in self.masks)


def _stretched_size(image: Image, pixel_aspect: float) -> tuple[int, int]:
    """Neither side is ever shrunk."""
    height, width = image.shape[:2]
    return round(width * max(pixel_aspect, 1)), round(height * max(1 / pixel_aspect, 1))


def _contains(polygon: Polygon, point: Point) -> bool:
    return cv2.pointPolygonTest(np.array(polygon, np.float32), point, False) >= 0
