"""Patches of ink shaped like characters, from which a plate's tilt and polarity are found."""

import cv2
import numpy as np

from pipeline.classic.niblack import niblack
from pipeline.geometry import Floats, Image

BLOCK = (31, 21)
KS = (0.0, 0.45, 0.9)
"""Thin strokes hold together at the first threshold, and blurred ones come apart at the last."""
LEAST_HEIGHT_PX = 10
LEAST_DEVIATION = 2


def character_blobs(grey: Image, dark_ink: bool) -> Floats:
    """A row for each blob at each threshold: its middle x, top, bottom and width."""
    ink = (255 - grey if dark_ink else grey).astype(np.float32)
    boxes = [
        cv2.boundingRect(outline)
        for mask in niblack(ink, BLOCK, KS, LEAST_DEVIATION)
        for outline in _outer_outlines(mask)
    ]
    left, top, width, height = np.array(boxes, np.float32).reshape(-1, 4).T
    inside = (top > 0) & (top + height < len(grey))
    shaped = (height >= LEAST_HEIGHT_PX) & (width < 1.3 * height) & (width > 0.08 * height)
    return np.stack([left + width / 2, top, top + height, width], axis=1)[inside & shaped]


def _outer_outlines(mask: Image) -> list[Floats]:
    """A hole's outline runs the other way round, so its signed area is positive."""
    outlines, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return [outline for outline in outlines if cv2.contourArea(outline, oriented=True) < -8]
