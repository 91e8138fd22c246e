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
    masks = niblack(ink, BLOCK, KS, LEAST_DEVIATION)
    stats = [cv2.connectedComponentsWithStats(mask, ltype=cv2.CV_16U)[2][1:] for mask in masks]
    left, top, width, height, _ = np.vstack(stats).astype(np.float32).T
    inside = (top > 0) & (top + height < len(grey))
    shaped = (height >= LEAST_HEIGHT_PX) & (width < 1.3 * height) & (width > 0.08 * height)
    blobs: Floats = np.column_stack([left + width / 2, top, top + height, width])[inside & shaped]
    return blobs
