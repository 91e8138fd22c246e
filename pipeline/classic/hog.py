"""Histograms of oriented gradients of image regions, whatever their size and shape."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from pipeline.classic.gradients import DIRECTIONS, direction_planes, pixel_centres, position_weights
from pipeline.classic.pyramid import Pyramid
from pipeline.geometry import Floats, Image

CONTEXT = np.array([1, 1, 1.4, 1.9], np.float32)
"""A region is described with its surroundings, which show where the plate ends."""
NOISE_FLOOR = 10
ASPECT_WEIGHT = 0.15


@dataclass(frozen=True, slots=True)
class Hog:
    patch_size: tuple[int, int]
    cells: tuple[int, int]

    def describe(self, pyramid: Pyramid, boxes: Floats) -> Floats:
        """A row for each box: its block-normalised histograms, then its aspect ratio."""
        if not len(boxes):
            return np.empty((0, DIRECTIONS * self.cells[0] * self.cells[1] + 1), np.float32)
        histograms = self._histograms(pyramid.patches(boxes * CONTEXT, self.patch_size))
        energy = histograms.sum(axis=0)
        across, down = (_block_means(cells) for cells in self.cells)
        around = down @ energy @ across.T + energy.mean(axis=(1, 2), keepdims=True) + NOISE_FLOOR
        normalised = np.sqrt(histograms / (around * (energy[0].size / 2)))
        aspects = ASPECT_WEIGHT * np.log(boxes[:, 2:3] / boxes[:, 3:], dtype=np.float32)
        return np.hstack([normalised.swapaxes(0, 1).reshape(len(boxes), -1), aspects])

    def _histograms(self, patches: Image) -> Floats:
        """Indexed by direction, patch, cell row and cell column."""
        count, height, width = patches.shape
        planes = direction_planes(patches.reshape(-1, width))
        across, down = map(_cell_means, self.patch_size, self.cells)
        columns = (planes.reshape(-1, width) @ across.T).reshape(DIRECTIONS, count, height, -1)
        histograms: Floats = down @ columns
        return histograms


@cache
def _cell_means(length: int, cells: int) -> Floats:
    weights = position_weights(pixel_centres(length) / length, cells)
    weights[:, [0, -1]] = 0  # the patches are stacked, so these gradients straddle two of them
    means: Floats = weights / weights.sum(axis=1, keepdims=True)
    return means


@cache
def _block_means(cells: int) -> Floats:
    near = (np.abs(np.arange(cells) - np.arange(cells)[:, None]) <= 1).astype(np.float32)
    means: Floats = near / near.sum(axis=1, keepdims=True)
    return means
