"""Gradient histograms: HOG for a region, and the simplified SIFT for a character."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from platewatch.pipeline.classic.regions import Pyramid
from platewatch.pipeline.geometry import Floats, Image

DIRECTIONS = 8
_ANGLE_STEPS = 256
CONTEXT = np.array([1, 1, 1.4, 1.9], np.float32)
"""A region is described with its surroundings, which show where the plate ends."""
NOISE_FLOOR = 10
ASPECT_WEIGHT = 0.15


def sobel(grey: Image) -> tuple[Floats, Floats]:
    return cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)


def direction_planes(grey: Image) -> Floats:
    return share_by_direction(*sobel(grey))


def share_by_direction(dx: Floats, dy: Floats) -> Floats:
    """A plane for each direction. A pixel's gradient is shared between its two nearest."""
    magnitude, angle = cv2.cartToPolar(dx, dy)
    steps = cv2.convertScaleAbs(angle, alpha=_ANGLE_STEPS / (2 * np.pi))
    planes = np.empty((DIRECTIONS, *dx.shape), np.float32)
    for plane, weights in zip(planes, _direction_weights(), strict=True):
        cv2.LUT(steps, weights, plane)
        plane *= magnitude
    return planes


def position_weights(places: Floats, cells: int) -> Floats:
    """How much each cell takes of each place, where the cells divide 0 to 1.

    The cells become the last axis but one.
    """
    centres = np.arange(cells, dtype=np.float32)[:, None] + 0.5
    weights: Floats = np.maximum(1 - np.abs(places[..., None, :] * cells - centres), 0)
    return weights


def pixel_centres(length: int) -> Floats:
    return np.arange(length, dtype=np.float32) + 0.5


@cache
def _direction_weights() -> Floats:
    turns = np.arange(_ANGLE_STEPS) / _ANGLE_STEPS - np.arange(DIRECTIONS)[:, None] / DIRECTIONS
    apart = np.abs(turns - turns.round()) * DIRECTIONS
    return np.asarray(np.maximum(1 - apart, 0), np.float32)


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


@dataclass(frozen=True, slots=True)
class Sift:
    cells: tuple[int, int] = (4, 4)
    """Across and down."""
    smoothing_px: float = 0.7

    def histograms(self, strip: Image, spans: Floats) -> Floats:
        """A histogram of each cell, for each left and right in a strip of characters.

        Stretching the cells over a span is the same as scaling the character to fit the cells,
        and lets overlapping spans share one set of gradients.
        """
        height, width = strip.shape
        planes = direction_planes(cv2.GaussianBlur(strip, (5, 5), self.smoothing_px))
        lefts, rights = spans.astype(np.float32).T[:, :, None]
        across = _weights((pixel_centres(width) - lefts) / (rights - lefts), self.cells[0])
        down = _weights(pixel_centres(height) / height, self.cells[1])
        rows = (down @ planes).reshape(-1, width)
        histograms: Floats = across.reshape(-1, width) @ rows.T
        return histograms.reshape(len(spans), self.cells[0] * len(rows))


def normalised(histograms: Floats) -> Floats:
    """Unit vectors. The root keeps a few strong edges from deciding every distance."""
    roots: Floats = np.sqrt(histograms / (histograms.sum(axis=1, keepdims=True) + 1e-3))
    return roots


def _weights(places: Floats, cells: int) -> Floats:
    """By position, and by a Gaussian of half the window: σ = 8 in the paper's 16 pixels."""
    gaussian = np.exp(-2 * np.square((places - 0.5).clip(-1, 1)))
    weights: Floats = position_weights(places, cells) * gaussian[..., None, :]
    return weights
