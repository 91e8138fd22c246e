"""A car seen from the front, as flat shapes in the order in which they are painted."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from platewatch.models.training.traffic.lens import Colour, mix, panel, slab
from platewatch.pipeline.geometry import Floats

Shape = tuple[Floats, Colour]

PLATE_WIDTH_M = 0.64
"""Larger than life, so that two lanes of legible plates fit in a small picture."""
PLATE_CENTRE_M = 0.43

_BLACK, _WHITE, _SKY = (22, 20, 20), (250, 250, 250), (240, 222, 200)
_GLASS = (74, 56, 42)


@lru_cache(maxsize=32)
def car(paint: tuple[int, int, int], roof_m: float) -> tuple[Shape, ...]:
    """Its origin is on the road, below the middle of the front bumper."""
    return (*_underside(), *_flanks(paint, roof_m), *_top(paint, roof_m), *_nose(paint))


def _underside() -> Iterator[Shape]:
    yield slab((-0.99, 0.99), 0, (-0.15, 4.2)), (74, 69, 66)
    yield slab((-0.93, 0.93), 0, (0.1, 4.1)), (40, 37, 35)
    for depth in (3.3, 0.6):
        for side in (-1, 1):
            yield panel((side * 0.66, side * 0.91), (0, 0.6), depth, 0.06), _BLACK


def _flanks(paint: Colour, roof_m: float) -> Iterator[Shape]:
    door = np.array(
        [(0.88, 0.26, 0), (0.88, 0.72, 0), (0.87, 0.98, 1.1), (0.87, 1.0, 4), (0.88, 0.3, 4)]
    )
    cabin = np.array([(0.87, 0.97, 1.1), (0.66, roof_m, 1.8), (0.66, roof_m, 3.3), (0.87, 0.99, 4)])
    for side in (-1, 1):
        yield door * (side, 1, 1), mix(paint, _BLACK, 0.35)
        yield cabin * (side, 1, 1), mix(_GLASS, paint, 0.15)
    for side in (-1, 1):
        yield panel((side * 0.85, side * 1.05), (0.99, 1.11), 1.3, 0.045), mix(paint, _BLACK, 0.15)


def _top(paint: Colour, roof_m: float) -> Iterator[Shape]:
    yield _span((0.66, roof_m, 1.8), (0.63, roof_m, 3.3), 0.04), mix(paint, _SKY, 0.3)
    yield _span((0.85, 0.96, 1.1), (0.66, roof_m, 1.8), 0.04), paint
    yield _span((0.79, 0.98, 1.1), (0.61, roof_m - 0.04, 1.75), 0.035), _GLASS
    for side in (-1, 1):
        seat = mix(_GLASS, _BLACK, 0.5)
        yield panel((side * 0.14, side * 0.58), (0.98, 1.15), 1.3, 0.07), seat
        yield panel((side * 0.26, side * 0.46), (1.16, 1.29), 1.3, 0.05), seat
    yield (
        _span((0.66, roof_m - 0.15, 1.6), (0.61, roof_m - 0.04, 1.75), 0.035),
        mix(_GLASS, _SKY, 0.25),
    )
    yield _span((0.87, 0.7, 0), (0.87, 0.97, 1.1), 0.03), mix(paint, _SKY, 0.1)
    yield _span((0.48, 0.74, 0), (0.66, 0.975, 1.08), 0.02), mix(paint, _SKY, 0.22)


def _nose(paint: Colour) -> Iterator[Shape]:
    yield panel((-0.9, 0.9), (0.17, 0.6), 0, 0.12), mix(paint, _BLACK, 0.22)
    yield panel((-0.9, 0.9), (0.36, 0.79), 0, 0.13), paint
    yield panel((-0.52, 0.52), (0.2, 0.32), 0, 0.05), _BLACK
    yield panel((-0.41, 0.41), (0.56, 0.745), 0, 0.06), (176, 172, 168)
    yield panel((-0.395, 0.395), (0.573, 0.732), 0, 0.05), _BLACK
    for height in (0.62, 0.67):
        yield panel((-0.37, 0.37), (height, height + 0.012), 0), (92, 88, 86)
    yield panel((-0.05, 0.05), (0.603, 0.703), 0, 0.05), (204, 200, 196)
    for side in (-1, 1):
        yield panel((side * 0.46, side * 0.85), (0.6, 0.74), 0, 0.06), (58, 52, 48)
        yield panel((side * 0.49, side * 0.82), (0.625, 0.72), 0, 0.045), (222, 214, 204)
        yield panel((side * 0.68, side * 0.78), (0.623, 0.723), 0, 0.05), _WHITE
        yield panel((side * 0.6, side * 0.8), (0.25, 0.33), 0, 0.035), _BLACK


def _span(near: tuple[float, float, float], far: tuple[float, float, float], bow: float) -> Floats:
    """A surface across the car, between two of its right-hand points, arched in the middle."""
    across = np.linspace(-1, 1, 9)
    edges = [
        np.column_stack([x * across, y + bow * (1 - across**2), np.full(len(across), z)])
        for x, y, z in (near, far)
    ]
    return np.vstack([edges[0], edges[1][::-1]])
