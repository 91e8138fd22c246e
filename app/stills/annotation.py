"""Draws reads onto a picture."""

from collections.abc import Iterable

import cv2
import numpy as np

from platewatch.pipeline.geometry import Image
from platewatch.pipeline.plate import Plate

GREEN = (80, 220, 60)
BLACK = (0, 0, 0)
LINES_OF_TEXT_PER_PICTURE = 30
LEAST_TEXT_PX = 14


def annotate(image: Image, plates: Iterable[Plate]) -> Image:
    """A copy with each plate outlined, and its text and confidence above it."""
    picture = image.copy()
    text_px = max(LEAST_TEXT_PX, image.shape[0] // LINES_OF_TEXT_PER_PICTURE)
    for plate in plates:
        outline = plate.corners.round().astype(np.int32)
        cv2.polylines(picture, [outline], True, GREEN, text_px // 8, cv2.LINE_AA)
        label = f"{plate.text} {plate.confidence:.0%}"
        _draw_label(picture, label, round(plate.box.x), round(plate.box.y), text_px)
    return picture


def _draw_label(picture: Image, label: str, left: int, bottom: int, text_px: int) -> None:
    font, pad = cv2.FontFace("sans"), text_px // 4  # built in; it shows a Chinese character as ?
    width = cv2.getTextSize(picture.shape[1::-1], label, (0, 0), font, text_px)[2] + 2 * pad
    left, bottom = max(0, min(left, picture.shape[1] - width)), max(bottom - pad, text_px + pad)
    cv2.rectangle(picture, (left, bottom - text_px - pad), (left + width, bottom), GREEN, -1)
    cv2.putText(picture, label, (left + pad, bottom - pad), BLACK, font, text_px)
