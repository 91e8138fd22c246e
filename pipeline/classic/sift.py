"""The simplified SIFT descriptor: one keypoint, at the centre of a character."""

from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.classic.gradients import direction_planes, pixel_centres, position_weights
from pipeline.geometry import Floats, Image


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
