"""Gradient histograms with Lowe's linear weights: the common ground of HOG and SIFT."""

from functools import cache

import cv2
import numpy as np

from pipeline.geometry import Floats, Image

DIRECTIONS = 8
_ANGLE_STEPS = 256


def sobel(grey: Image) -> tuple[Floats, Floats]:
    return cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1)


def direction_planes(grey: Image) -> Floats:
    """A plane for each direction. A pixel's gradient is shared between its two nearest."""
    magnitude, angle = cv2.cartToPolar(*sobel(grey))
    steps = cv2.convertScaleAbs(angle, alpha=_ANGLE_STEPS / (2 * np.pi))
    planes = np.empty((DIRECTIONS, *grey.shape), np.float32)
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
