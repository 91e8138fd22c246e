"""The first network: rough boxes of what may be plates, in an image of any size."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import exp
from typing import TYPE_CHECKING

import cv2
import numpy as np

from platewatch.pipeline.engine import Detection
from platewatch.pipeline.geometry import Box, Floats, Image
from platewatch.pipeline.neural.inputs import CELL_PX, PAD_TO_PX

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

WIDEST_PLATE_PX = 140
"""At one level. Wider plates are left to the next, smaller one."""
LEAST_SCORE = 0.14
LARGEST_BAND_PX = 2_100_000
"""ONNX Runtime keeps the memory of its largest input, so more than a 4K frame goes in bands."""
BAND_OVERLAP_PX = 2 * PAD_TO_PX
_NEIGHBOURS = np.ones((3, 3), np.uint8)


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
        is_peak = scores >= np.maximum(cv2.dilate(scores, _NEIGHBOURS), LEAST_SCORE)
        cell_width, cell_height = CELL_PX * image.shape[1] / width, CELL_PX * len(image) / height
        for row, column in np.argwhere(is_peak).tolist():
            across, down, log_width, log_height = boxes[:, row, column].tolist()
            x, y = (column + 0.5 + across) * cell_width, (row + 0.5 + down) * cell_height
            size = exp(log_width) * cell_width, exp(log_height) * cell_height
            box = Box(x - size[0] / 2, y - size[1] / 2, *size)
            yield Detection(box.corners, float(scores[row, column]))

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
    """The image at half its size, and at each further quarter."""
    yield (level := _halved(image))
    while level.shape[1] > WIDEST_PLATE_PX and len(level) >= CELL_PX:
        yield (level := _halved(_halved(level)))


def _halved(image: Image) -> Image:
    """OpenCV halves several times faster than it shrinks by any other factor."""
    height, width = image.shape[:2]
    return cv2.resize(image, (max(1, width // 2), max(1, height // 2)))
