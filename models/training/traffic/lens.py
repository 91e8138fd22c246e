"""A camera above the middle of a road, and flat shapes drawn in its perspective.

Points are metres: to the right of the camera, above the road, and away from the camera.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from platewatch.pipeline.geometry import Floats, Image

CAMERA_HEIGHT_M = 3.0
FOCAL_LENGTH = 3.45
"""In picture heights, as is the horizon."""
HORIZON = 0.09
SUBPIXEL_BITS = 3

Colour = Sequence[float]


def project(points: Floats, size: tuple[int, int]) -> Floats:
    width, height = size
    scale = FOCAL_LENGTH * height / points[:, 2]
    across = width / 2 + points[:, 0] * scale
    down = HORIZON * height + (CAMERA_HEIGHT_M - points[:, 1]) * scale
    return np.column_stack([across, down]).astype(np.float32)


def fill(image: Image, points: Floats, colour: Colour) -> None:
    outline = (project(points, (image.shape[1], image.shape[0])) - 0.5) * 2**SUBPIXEL_BITS
    cv2.fillPoly(image, [outline.round().astype(np.int32)], colour, cv2.LINE_AA, SUBPIXEL_BITS)


def panel(xs: tuple[float, float], ys: tuple[float, float], z: float, radius: float = 0) -> Floats:
    """A rectangle that faces the camera, clockwise from its top left, with rounded corners."""
    (left, right), (bottom, top) = sorted(xs), ys
    inner = [
        (left + radius, top - radius),
        (right - radius, top - radius),
        (right - radius, bottom + radius),
        (left + radius, bottom + radius),
    ]
    arc = np.linspace(0, np.pi / 2, 6 if radius else 1)
    return np.array(
        [
            (x - radius * np.cos(angle), y + radius * np.sin(angle), z)
            for turn, (x, y) in enumerate(inner)
            for angle in arc + turn * np.pi / 2
        ]
    )


def slab(xs: tuple[float, float], y: float, zs: tuple[float, float]) -> Floats:
    """A level rectangle."""
    (left, right), (near, far) = xs, zs
    return np.array([(left, y, near), (left, y, far), (right, y, far), (right, y, near)])


def mix(one: Colour, other: Colour, share: float) -> Colour:
    return tuple(a + (b - a) * share for a, b in zip(one, other, strict=True))
