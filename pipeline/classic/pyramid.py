"""A picture at halving sizes, so that a plate of any size is seen at a convenient one."""

from functools import cache

import cv2
import numpy as np

from pipeline.geometry import Floats, Image

LEAST_SIDE_PX = 32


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
