"""The empty scene: the way out of a car park."""

from functools import cache

import cv2
import numpy as np

from platewatch.models.training.traffic.lens import Colour, fill, mix, panel, project, slab
from platewatch.pipeline.geometry import Image

GARAGE_M = 40.0
GARAGE_DARK: Colour = (30, 26, 24)
ROAD_EDGE_M = 2.45
_NEAR_TO_FAR = (4.0, GARAGE_M)
_PAINT = (222, 226, 226)


@cache
def street(size: tuple[int, int]) -> Image:
    image = np.full((size[1], size[0], 3), (84, 146, 108), np.uint8)
    rng = np.random.default_rng(0)
    _building(image)
    _road(image)
    for side in (-1, 1):
        _verge(image, side, rng)
    image = _weathered(image, rng)
    image.flags.writeable = False
    return image


def _building(image: Image) -> None:
    fill(image, panel((-30, 30), (0, 6), GARAGE_M), (188, 202, 212))
    fill(image, panel((-30, 30), (0, 0.5), GARAGE_M), (140, 150, 158))
    fill(image, panel((-30, 30), (3.0, 3.35), GARAGE_M), (120, 84, 44))
    for left in np.arange(3.6, 28, 2.1).tolist():
        for side in (-1, 1):
            xs = side * left, side * (left + 1.5)
            fill(image, panel(xs, (1.1, 2.5), GARAGE_M), (132, 108, 84))
            fill(image, panel(xs, (2.0, 2.5), GARAGE_M), (172, 146, 116))
    fill(image, panel((-2.8, 2.8), (0, 2.7), GARAGE_M), (150, 160, 168))
    fill(image, panel((-2.55, 2.55), (0, 2.5), GARAGE_M), GARAGE_DARK)


def _road(image: Image) -> None:
    fill(image, slab((-3.5, 3.5), 0, _NEAR_TO_FAR), (170, 180, 186))
    for joint in np.arange(*_NEAR_TO_FAR, 1.5).tolist():
        fill(image, slab((-3.5, 3.5), 0, (joint, joint + 0.03)), (146, 156, 162))
    fill(image, slab((-ROAD_EDGE_M - 0.16, ROAD_EDGE_M + 0.16), 0, _NEAR_TO_FAR), (204, 210, 212))
    for near in np.arange(*_NEAR_TO_FAR, 0.5).tolist():
        shade = mix((108, 102, 99), (66, 60, 57), max(0, (near - 28) / 12) ** 2)
        fill(image, slab((-ROAD_EDGE_M, ROAD_EDGE_M), 0, (near, near + 0.5)), shade)
    for edge in (-2.3, 2.23):
        fill(image, slab((edge, edge + 0.07), 0, _NEAR_TO_FAR), (84, 196, 226))
    for near in np.arange(6, GARAGE_M - 3, 4).tolist():
        fill(image, slab((-0.045, 0.045), 0, (near, near + 2)), _PAINT)


def _verge(image: Image, side: int, rng: np.random.Generator) -> None:
    for depth in np.arange(GARAGE_M - 1, 12, -0.8).tolist():
        _bush(image, (side * 4.2, 0.42, depth), 0.5, rng)
    for depth in (34, 26):
        fill(image, panel((side * 5.3, side * 5.46), (0, 2.2), depth), (52, 72, 96))
        _bush(image, (side * 5.38, 2.75, depth), 1.15, rng)
    for depth in (36, 30, 24, 18):
        xs = side * 2.75, side * 2.87
        fill(image, panel(xs, (0, 0.8), depth, 0.04), (66, 60, 56))
        fill(image, panel(xs, (0.6, 0.7), depth), _PAINT)


def _bush(
    image: Image, centre: tuple[float, float, float], radius_m: float, rng: np.random.Generator
) -> None:
    """Clumps of leaves, lighter towards the top."""
    count = round(260 * radius_m)
    angles, reaches = rng.uniform(0, 2 * np.pi, count), np.sqrt(rng.uniform(0, 1, count))
    offsets = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]) * reaches[:, None]
    places = project(centre + offsets * radius_m, (image.shape[1], image.shape[0]))
    clump_px = max(1, round(0.33 * image.shape[0] / centre[2]))
    lights = 0.45 + 0.3 * offsets[:, 1] + rng.uniform(-0.18, 0.18, count)
    for place, light in zip(places.astype(int).tolist(), lights.tolist(), strict=True):
        cv2.circle(
            image, place, clump_px, mix((34, 72, 36), (86, 168, 118), light), -1, cv2.LINE_AA
        )


def _weathered(image: Image, rng: np.random.Generator) -> Image:
    height, width = image.shape[:2]
    stains = cv2.resize(rng.standard_normal((24, 14), np.float32), (width, height), None, 0, 0, 2)
    grain = cv2.blur(rng.standard_normal((height, width), np.float32), (2, 2))
    gain = cv2.cvtColor(1 + 0.016 * stains + 0.04 * grain, cv2.COLOR_GRAY2BGR)
    return cv2.multiply(image, gain, dtype=cv2.CV_8U)
