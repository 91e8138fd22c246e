"""Runs the detector on parts of a frame, since its cost follows the area."""

from collections.abc import Sequence

import cv2
import numpy as np

from platewatch.pipeline.engine import Detection, Detector
from platewatch.pipeline.geometry import Box, Image, crop
from platewatch.pipeline.recognizer import SAME_PLATE_OVERLAP

CALL_COST_PX = 240 * 160
"""The area that costs as much as one more call of the detector."""
LEAST_WINDOW = (128, 64)
LARGE_WINDOW_PX = 800 * 600
EDGE_PX = 4
LIKELY_PLATE = 0.5
"""A detector's score."""


def search(
    detector: Detector, frame: Image, windows: Sequence[Box], quick: Sequence[Box] = ()
) -> list[Detection]:
    """The plates in some windows. Large `quick` ones are shrunk, and may miss small plates."""
    merged = _merge(quick, frame)
    large = [window for window in merged if window.area > LARGE_WINDOW_PX]
    small = [window for window in merged if window.area <= LARGE_WINDOW_PX]
    found = [
        d for w in _merge([*windows, *small], frame) for d in _detect_whole(detector, frame, w)
    ]
    found += [d for w in large for d in _detect_whole(detector, frame, w, _shrink_factor(w))]
    kept: list[Detection] = []
    for detection in found:
        if all(detection.box.overlap(other.box) <= SAME_PLATE_OVERLAP for other in kept):
            kept.append(detection)
    return kept


def _detect_whole(
    detector: Detector, frame: Image, window: Box, shrink: int = 1
) -> list[Detection]:
    """A plate that the window cuts is looked for again, in a window of its own."""
    found = []
    for detection in _detect(detector, frame, window, shrink):
        box = detection.box
        with_margin = box.grown(EDGE_PX + box.height / 2, EDGE_PX).clipped_to(frame)
        if with_margin.shared_area(window) < with_margin.area and detection.score > LIKELY_PLATE:
            around = box.grown(box.width + 2 * box.height, 2 * box.height).clipped_to(frame)
            found += [d for d in _detect(detector, frame, around, 1) if d.box.overlap(box)]
        else:
            found.append(detection)
    return found


def _detect(detector: Detector, frame: Image, window: Box, shrink: int) -> list[Detection]:
    part = crop(frame, window)
    if shrink > 1:
        part = cv2.resize(part, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    origin = np.array([window.x, window.y], np.float32)
    plates = [plate for plate in detector.detect(part) if plate.is_plate_shaped]
    return [Detection(plate.corners * shrink + origin, plate.score) for plate in plates]


def _shrink_factor(window: Box) -> int:
    return 2 if window.area < 8 * LARGE_WINDOW_PX else 4


def _merge(windows: Sequence[Box], frame: Image) -> list[Box]:
    """Join windows wherever one call costs less than two."""
    merged: list[Box] = []
    for window in windows:
        if not window.shared_area(Box.of_image(frame)):
            continue
        lack_x, lack_y = LEAST_WINDOW[0] - window.width, LEAST_WINDOW[1] - window.height
        window = window.grown(max(lack_x, 0) / 2, max(lack_y, 0) / 2).clipped_to(frame)
        while other := next((box for box in merged if _cheaper_joined(window, box)), None):
            merged.remove(other)
            window = window.union(other)
        merged.append(window)
    return merged


def _cheaper_joined(one: Box, other: Box) -> bool:
    return one.union(other).area < one.area + other.area + CALL_COST_PX
