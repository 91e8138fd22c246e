"""Finds rough outlines, then looks closely at each for its corners and whether it is a plate."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2

from platewatch.pipeline.engine import Detection
from platewatch.pipeline.geometry import Corners, Image, side_lengths, view_to_image
from platewatch.pipeline.neural.finder import Finder
from platewatch.pipeline.neural.inputs import REFINER_VIEW

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

LEAST_SCORE = 0.13
CLEAR_SCORE = 0.5
SAME_PLATE_IOU = 0.5
ECHO_SHARE = 0.65
SMALL_CORRECTION = 0.1
"""Of an outline's width or height. A look that moved no corner further is as exact as a second."""


@dataclass(frozen=True, slots=True)
class NeuralDetector:
    finder: Finder
    refiner: "InferenceSession"

    def detect(self, image: Image) -> list[Detection]:
        plates: list[Detection] = []
        for rough in self.finder.find(image):
            if _is_new(rough, plates) and not _is_echo(rough, plates):
                plate = self.refine(image, rough)
                if plate.score >= LEAST_SCORE and _is_new(plate, plates):
                    plates.append(plate)
        return sorted(plates, key=lambda plate: -plate.score)

    def refine(self, image: Image, rough: Detection) -> Detection:
        """The exact corners of the plate that lies roughly there."""
        corners, chance = self._look(image, rough.corners)
        correction = abs(corners - rough.corners) / side_lengths(rough.corners)
        if chance * rough.score >= LEAST_SCORE / 2 and correction.max() > SMALL_CORRECTION:
            # The first look straightens the plate, so that the second can be exact.
            corners, chance = self._look(image, corners)
        return Detection(corners, chance * rough.score)

    def _look(self, image: Image, corners: Corners) -> tuple[Corners, float]:
        view = REFINER_VIEW.of(image, corners)
        in_view, chance = self.refiner.run(None, {"image": view[None]})
        to_image = view_to_image(corners, REFINER_VIEW.size, REFINER_VIEW.margin)
        return cv2.perspectiveTransform(in_view, to_image)[0], float(chance[0])


def _is_echo(rough: Detection, known: list[Detection]) -> bool:
    """The cells around a clear plate see it too, faintly and askew."""
    box = rough.box
    return any(
        rough.score < ECHO_SHARE * plate.score and box.overlap(plate.box) > 0.5 for plate in known
    )


def _is_new(detection: Detection, known: list[Detection]) -> bool:
    box = detection.box
    return all(box.iou(other.box) < SAME_PLATE_IOU for other in known)
