"""Connected regions of corner-rich pixels, at every scale: the places where a plate may be."""

from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.classic.boxes import as_row
from pipeline.classic.harris import harris_response
from pipeline.classic.niblack import niblack
from pipeline.classic.pyramid import Pyramid
from pipeline.geometry import Box, Floats, Image

STRIDE = 2
TALLEST = 1.25
"""In widths of a region. No plate stands on end."""
LEAST_DEVIATION = 3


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
