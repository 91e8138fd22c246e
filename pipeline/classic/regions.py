"""Where a plate may be: Harris corners, Niblack's threshold and connected regions."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from platewatch.pipeline.geometry import Box, Floats, Image

EDGE_PENALTY = 0.04
PRODUCT_SCALE = 32
"""Divided by this, the product of two Sobel gradients fits in 16 bits."""
LEAST_SIDE_PX = 32
LARGEST_SHIFT = 1.0
STRIDE = 2
TALLEST = 1.25
"""In widths of a region. No plate stands on end."""
LEAST_DEVIATION = 3


def harris_response(grey: Image, window_px: int = 7, stride: int = 1) -> Floats:
    """det(M) - k trace(M)² at every `stride`th pixel, over a Gaussian window.

    OpenCV's `cornerHarris` uses a box window and has no stride.
    """
    # One large block: after several small ones glibc returns the pages, and each frame faults.
    dx, dy, *products = np.empty((5, *grey.shape), np.int16)
    cv2.spatialGradient(grey, dx, dy)
    xx, yy, xy = (
        _windowed(cv2.multiply(a, b, product, scale=1 / PRODUCT_SCALE), window_px, stride)
        for a, b, product in zip((dx, dy, dx), (dx, dy, dy), products, strict=True)
    )
    response: Floats = xx * yy - xy * xy - EDGE_PENALTY * np.square(xx + yy)
    return response


def _windowed(product: Floats, window_px: int, stride: int) -> Floats:
    # Averaging down first does part of the window's work, on a fraction of the pixels.
    small = cv2.resize(product, None, fx=1 / stride, fy=1 / stride, interpolation=cv2.INTER_AREA)
    gaussian = cv2.getGaussianKernel(window_px // stride | 1, window_px / 4 / stride)
    return cv2.sepFilter2D(small, cv2.CV_32F, PRODUCT_SCALE * gaussian, gaussian)


def niblack(
    values: Floats, block: tuple[int, int], ks: Iterable[float], least_deviation: float = 0
) -> list[Image]:
    """A mask for each k. `least_deviation` keeps the noise of flat blocks out of the masks."""
    mean = cv2.blur(values, block)
    variance = cv2.blur(values * values, block) - mean * mean
    deviations = (values - mean) / np.sqrt(np.maximum(variance, least_deviation**2 + 1e-6))
    return [(deviations > k).view(np.uint8) for k in ks]


def to_grey(image: Image) -> Image:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


class Pyramid:
    def __init__(self, grey: Image) -> None:
        self.levels = [grey]
        while min(grey.shape) >= 2 * LEAST_SIDE_PX:
            grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            self.levels.append(grey)

    def patches(self, boxes: Floats, size: tuple[int, int]) -> Image:
        """Each box (centre, width, height) resampled to `size`, from the level that suits it."""
        steps = np.sqrt(boxes[:, 2] * boxes[:, 3] / (size[0] * size[1]))
        levels = np.log2(steps * 1.2).astype(int).clip(0, len(self.levels) - 1)
        patches = np.empty((len(boxes), size[1], size[0]), np.uint8)
        for level in set(levels.tolist()):
            here = levels == level
            patches[here] = _resample(self.levels[level], boxes[here] / 2**level, size)
        return patches


def _resample(grey: Image, boxes: Floats, size: tuple[int, int]) -> Image:
    across, down = _grids(size)
    boxes = boxes.astype(np.float32) - np.array([0.5, 0.5, 0, 0], np.float32)
    xs, ys = boxes[:, [0, 2]] @ across, boxes[:, [1, 3]] @ down
    rows = cv2.remap(grey, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return rows.reshape(-1, size[1], size[0])


@cache
def _grids(size: tuple[int, int]) -> list[Floats]:
    """For x and for y, the matrix from a box's centre and size to the places of its pixels."""
    offsets = np.meshgrid(*((np.arange(n, dtype=np.float32) + 0.5) / n - 0.5 for n in size))
    return [np.stack([np.ones_like(offset), offset]).reshape(2, -1) for offset in offsets]


def as_row(box: Box) -> tuple[float, float, float, float]:
    return (*box.centre, box.width, box.height)


def as_box(row: Floats) -> Box:
    x, y, width, height = row.tolist()
    return Box(x - width / 2, y - height / 2, width, height)


def shifted(boxes: Floats, shifts: Floats) -> Floats:
    """Move by a share of each box's size, and grow by a logarithm."""
    shifts = shifts.clip(-LARGEST_SHIFT, LARGEST_SHIFT)
    centres, sizes = boxes[:, :2], boxes[:, 2:]
    return np.hstack([centres + shifts[:, :2] * sizes, sizes * np.exp(shifts[:, 2:])])


def shifts_between(boxes: Floats, goals: Floats) -> Floats:
    sizes = boxes[:, 2:]
    return np.hstack([(goals[:, :2] - boxes[:, :2]) / sizes, np.log(goals[:, 2:] / sizes)])


def best_apart(boxes: Floats, scores: Floats, most_iou: float, count: int) -> Floats:
    """The indices of the best boxes, leaving out any that overlap a better one."""
    contenders = np.argsort(-scores)[: 4 * count]
    corner_first = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]])[contenders]
    ranks = list(range(len(contenders), 0, -1))
    kept = cv2.dnn.NMSBoxes(corner_first.tolist(), ranks, 0, most_iou)
    return contenders[list(kept[:count])]


@dataclass(frozen=True, slots=True)
class RegionFinder:
    harris_window_px: int = 7
    niblack_block_px: int = 120
    niblack_k: float = 0.3
    """The lowest of four thresholds."""

    def find(self, pyramid: Pyramid) -> Floats:
        """A row for each region: its centre, width and height. The whole picture is one."""
        found = [self.find_at(grey) * 2**level for level, grey in enumerate(pyramid.levels)]
        return np.vstack([*found, np.array(as_row(Box.of_image(pyramid.levels[0])), np.float32)])

    def find_at(self, grey: Image) -> Floats:
        masks = self.masks(self.corner_strength(grey))
        return np.vstack([connected_regions(mask) * STRIDE for mask in masks])

    def corner_strength(self, grey: Image) -> Floats:
        """The response grows as contrast to the fourth power, so one glint would drown a plate."""
        response = harris_response(grey, self.harris_window_px, STRIDE)
        strength: Floats = np.sqrt(np.sqrt(np.maximum(response, 0)))
        return strength

    def masks(self, strength: Floats) -> list[Image]:
        """Pooling sideways joins the corners of a row of characters into one region."""
        pooled = cv2.blur(strength, (9, 3))
        detached = cv2.morphologyEx(cv2.blur(strength, (7, 1)), cv2.MORPH_OPEN, np.ones((3, 7)))
        block, k = (self.niblack_block_px // STRIDE,) * 2, self.niblack_k
        return [
            *niblack(detached, block, [k, k + 1.1], LEAST_DEVIATION),
            *niblack(pooled, block, [k + 0.5, k + 1.6], LEAST_DEVIATION),
        ]


def connected_regions(mask: Image, least_size: tuple[int, int] = (12, 3)) -> Floats:
    outlines, _ = cv2.findContoursLinkRuns(mask)
    boxes = np.array([cv2.boundingRect(outline) for outline in outlines], np.float32).reshape(-1, 4)
    is_a_post = boxes[:, 3] > TALLEST * boxes[:, 2]
    boxes = boxes[(boxes[:, 2:] >= least_size).all(axis=1) & ~is_a_post]
    boxes[:, :2] += boxes[:, 2:] / 2
    return boxes
