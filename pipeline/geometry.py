"""Images, boxes and quadrilaterals. Coordinates are pixels, with (0, 0) the image's corner."""

import math
from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[Any]
"""8-bit pixels: BGR unless a name says grey."""

Floats = NDArray[Any]

Corners = NDArray[Any]
"""Four (x, y) rows, clockwise from the plate's top left."""


@dataclass(frozen=True, slots=True)
class Box:
    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, points: Floats) -> Self:
        xs, ys = points.T.tolist()
        return cls(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))

    @classmethod
    def of_image(cls, image: Image) -> Self:
        return cls(0, 0, image.shape[1], image.shape[0])

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def corners(self) -> Corners:
        left, top, right, bottom = self.x, self.y, self.right, self.bottom
        return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)

    def grown(self, by_x: float, by_y: float) -> "Box":
        return Box(self.x - by_x, self.y - by_y, self.width + 2 * by_x, self.height + 2 * by_y)

    def union(self, other: "Box") -> "Box":
        left, top = min(self.x, other.x), min(self.y, other.y)
        right, bottom = max(self.right, other.right), max(self.bottom, other.bottom)
        return Box(left, top, right - left, bottom - top)

    def clipped_to(self, image: Image) -> "Box":
        """In whole pixels, at least one of them, inside the image."""
        height, width = image.shape[:2]
        left, top = min(max(int(self.x), 0), width - 1), min(max(int(self.y), 0), height - 1)
        right, bottom = min(round(self.right), width), min(round(self.bottom), height)
        return Box(left, top, max(right - left, 1), max(bottom - top, 1))

    def contains(self, point: tuple[float, float]) -> bool:
        return self.x <= point[0] <= self.right and self.y <= point[1] <= self.bottom

    def shared_area(self, other: "Box") -> float:
        width = min(self.right, other.right) - max(self.x, other.x)
        height = min(self.bottom, other.bottom) - max(self.y, other.y)
        return max(width, 0) * max(height, 0)

    def iou(self, other: "Box") -> float:
        shared = self.shared_area(other)
        return shared / (self.area + other.area - shared) if shared else 0.0

    def overlap(self, other: "Box") -> float:
        """The share of the smaller box that the other one covers."""
        shared = self.shared_area(other)
        return shared / min(self.area, other.area) if shared else 0.0


def crop(image: Image, box: Box) -> Image:
    box = box.clipped_to(image)
    return image[int(box.y) : int(box.bottom), int(box.x) : int(box.right)]


def side_lengths(corners: Corners) -> tuple[float, float]:
    """A quadrilateral's mean width and height, along its own sides."""
    points = corners.tolist()
    top, right, bottom, left = map(math.dist, points, points[1:] + points[:1])
    return (top + bottom) / 2, (left + right) / 2


def part_of(corners: Corners, left: float, top: float, right: float, bottom: float) -> Corners:
    """A rectangle in a quadrilateral's own plane, whose sides are at 0 and 1."""
    to_scene = cv2.getPerspectiveTransform(Box(0, 0, 1, 1).corners, corners.astype(np.float32))
    part = Box(left, top, right - left, bottom - top).corners
    return cv2.perspectiveTransform(part[None], to_scene).reshape(4, 2)


def view_to_image(
    corners: Corners, size: tuple[int, int], margin: tuple[float, float] = (0, 0)
) -> Floats:
    """The homography from the pixels of `rectify`'s view to those of the image."""
    left, top = size[0] * margin[0], size[1] * margin[1]
    inside = Box(left, top, size[0] - 2 * left, size[1] - 2 * top)
    return cv2.getPerspectiveTransform(inside.corners, corners.astype(np.float32))


def rectify(
    image: Image, corners: Corners, size: tuple[int, int], margin: tuple[float, float] = (0, 0)
) -> Image:
    """Look at a quadrilateral head on, in a view of `size` (width, height).

    `margin` is the share of the view's width and height left around it on each side.
    """
    # Warping does not filter, so a large plate is warped large and then averaged down.
    oversample = min(4, max(1, round(side_lengths(corners)[0] / size[0])))
    warped_size = (size[0] * oversample, size[1] * oversample)
    # OpenCV counts from the centre of the first pixel, not from its corner.
    half_pixel = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    matrix = view_to_image(corners - 0.5, warped_size, margin) @ half_pixel
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    view = cv2.warpPerspective(image, matrix, warped_size, None, flags, cv2.BORDER_REPLICATE)
    return view if oversample == 1 else cv2.resize(view, size, interpolation=cv2.INTER_AREA)
