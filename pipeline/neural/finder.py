"""The first network: rough outlines of what may be plates, in an image of any size."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import cos, exp, sin
from typing import TYPE_CHECKING

import cv2
import numpy as np

from platewatch.pipeline.engine import Detection
from platewatch.pipeline.geometry import Box, Corners, Floats, Image
from platewatch.pipeline.neural.inputs import CELL_PX, PAD_TO_PX

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

WIDEST_PLATE_PX = 140
"""At one level. Wider plates are left to the next, smaller one."""
LEAST_SCORE = 0.18
LARGEST_BAND_PX = 2_100_000
"""ONNX Runtime keeps the memory of its largest input, so more than a 4K frame goes in bands."""
BAND_OVERLAP_PX = 2 * PAD_TO_PX
SAME_PLATE_IOU = 0.3
"""Neighbouring cells may see one plate, or two that are mounted together."""


@dataclass(frozen=True, slots=True)
class Finder:
    network: "InferenceSession"

    def find(self, image: Image) -> list[Detection]:
        found = [box for level in _pyramid(image) for box in self._search(level, image)]
        return sorted(
            (box for box in found if box.is_plate_shaped), key=lambda detection: -detection.score
        )

    def _search(self, level: Image, image: Image) -> Iterator[Detection]:
        height, width = level.shape[:2]
        below, beside = -height % PAD_TO_PX, -width % PAD_TO_PX
        padded = cv2.copyMakeBorder(level, 0, below, 0, beside, cv2.BORDER_REPLICATE)
        scores, outlines = self._cells(padded)
        rows, columns = np.nonzero(scores >= LEAST_SCORE)
        cell_px = CELL_PX * image.shape[1] / width, CELL_PX * len(image) / height
        cells = scores[rows, columns], columns, rows, outlines[:, rows, columns].T
        kept: list[Box] = []
        for score, *cell, outline in sorted(zip(*(a.tolist() for a in cells), strict=True))[::-1]:
            corners = _corners(cell, cell_px, *outline)
            box = Box.around(corners)
            if all(box.iou(other) < SAME_PLATE_IOU for other in kept):
                kept.append(box)
                yield Detection(corners, score)

    def _cells(self, level: Image) -> tuple[Floats, Floats]:
        step = max(1, LARGEST_BAND_PX // level.shape[1] // PAD_TO_PX) * PAD_TO_PX
        scores, outlines = [], []
        for top in range(0, len(level), step):
            above = min(top, BAND_OVERLAP_PX)
            band = level[None, top - above : top + step + BAND_OVERLAP_PX]
            band_scores, band_outlines = self.network.run(None, {"image": band})
            own_rows = slice(above // CELL_PX, (above + step) // CELL_PX)
            scores.append(band_scores[0, own_rows])
            outlines.append(band_outlines[0, :, own_rows])
        return np.concatenate(scores), np.concatenate(outlines, axis=1)


def _corners(
    cell: list[int],
    cell_px: tuple[float, float],
    across: float,
    down: float,
    log_width: float,
    log_height: float,
    roll: float = 0,  # a finder of version 0.1 gives upright boxes
    slant: float = 0,
) -> Corners:
    centre = complex(cell[0] + 0.5 + across, cell[1] + 0.5 + down)
    turn = complex(cos(roll), sin(roll)) / 2
    right, below = turn * exp(log_width), turn * exp(log_height) * complex(slant, 1)
    points = (
        centre + shift for shift in (-right - below, right - below, right + below, below - right)
    )
    return np.array([(p.real * cell_px[0], p.imag * cell_px[1]) for p in points], np.float32)


def _pyramid(image: Image) -> Iterator[Image]:
    """The image at half its size, and at each further quarter."""
    yield (level := _halved(image))
    while level.shape[1] > WIDEST_PLATE_PX and len(level) >= CELL_PX:
        yield (level := _halved(_halved(level)))


def _halved(image: Image) -> Image:
    """OpenCV halves several times faster than it shrinks by any other factor."""
    height, width = image.shape[:2]
    return cv2.resize(image, (max(1, width // 2), max(1, height // 2)))
