"""The first network: rough boxes of what may be plates, in an image of any size."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from pipeline.engine import Detection
from pipeline.geometry import Box, Floats, Image
from pipeline.neural.inputs import CELL_PX, PAD_TO_PX

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

FIRST_SCALE = 0.6
LEVEL_STEP = 4
WIDEST_PLATE_PX = 140
"""At one level. Wider plates are left to the next, smaller one."""
LEAST_SCORE = 0.17
LARGEST_BAND_PX = 3_200_000
"""ONNX Runtime keeps the memory of its largest input, so more than a 4K frame goes in bands."""
BAND_OVERLAP_PX = 2 * PAD_TO_PX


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
        scores, boxes = self._cells(padded)
        is_peak = (scores >= LEAST_SCORE) & (scores == cv2.dilate(scores, np.ones((3, 3))))
        to_image = np.array([image.shape[1] / width, image.shape[0] / height], np.float32)
        for row, column in np.argwhere(is_peak).tolist():
            centre = (boxes[:2, row, column] + (column + 0.5, row + 0.5)) * CELL_PX
            size = np.exp(boxes[2:, row, column]) * CELL_PX
            box = Box(*(centre - size / 2), *size)
            yield Detection(box.corners * to_image, float(scores[row, column]))

    def _cells(self, level: Image) -> tuple[Floats, Floats]:
        step = max(1, LARGEST_BAND_PX // level.shape[1] // PAD_TO_PX) * PAD_TO_PX
        scores, boxes = [], []
        for top in range(0, len(level), step):
            above = min(top, BAND_OVERLAP_PX)
            band = level[None, top - above : top + step + BAND_OVERLAP_PX]
            band_scores, band_boxes = self.network.run(None, {"image": band})
            own_rows = slice(above // CELL_PX, (above + step) // CELL_PX)
            scores.append(band_scores[0, own_rows])
            boxes.append(band_boxes[0, :, own_rows])
        return np.concatenate(scores), np.concatenate(boxes, axis=1)


def _pyramid(image: Image) -> Iterator[Image]:
    height, width = image.shape[:2]
    size = (max(1, round(width * FIRST_SCALE)), max(1, round(height * FIRST_SCALE)))
    level = cv2.resize(image, size)
    yield level
    while level.shape[1] > WIDEST_PLATE_PX and level.shape[0] >= 4 * LEVEL_STEP:
        step = 1 / LEVEL_STEP
        level = cv2.resize(level, None, fx=step, fy=step, interpolation=cv2.INTER_AREA)
        yield level
