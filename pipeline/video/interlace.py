"""Removes the combing that interlaced video leaves on moving things.

OpenCV does not report interlacing, and many encoders do not flag it, so it is found by sight.
"""

import cv2
import numpy as np

from platewatch.pipeline.geometry import Image
from platewatch.pipeline.video.motion import patches

COLUMNS_SAMPLED = 120
LEAST_TOOTH_CONTRAST = 16
LEAST_TEETH = 60
"""Samples that must show combing before a picture counts as interlaced."""

_RUN_OF_TEETH = np.ones((3, 1), np.uint8)
_REACH = np.ones((25, 9), np.uint8)


def deinterlace(image: Image) -> Image:
    """Keep one field where the picture is combed, and both where it is not."""
    height, width = image.shape[:2]
    if height < len(_REACH) or cv2.countNonZero(teeth := _teeth(image)) < LEAST_TEETH:
        return image
    mended = image.copy()
    for patch in patches(cv2.dilate(teeth, _REACH)):
        top = int(patch.y * height) // 2 * 2
        columns = slice(int(patch.x * width), round(patch.right * width))
        _interpolate_odd_rows(mended[top : round(patch.bottom * height), columns])
    return mended


def _teeth(image: Image) -> Image:
    """Where rows differ from both their neighbours, while those two agree."""
    green = np.ascontiguousarray(image[:, :: max(1, image.shape[1] // COLUMNS_SAMPLED), 1])
    steps = cv2.absdiff(green[1:], green[:-1])
    contrast = cv2.subtract(cv2.min(steps[1:], steps[:-1]), cv2.absdiff(green[2:], green[:-2]))
    _, teeth = cv2.threshold(contrast, LEAST_TOOTH_CONTRAST, 255, cv2.THRESH_BINARY)
    return cv2.erode(teeth, _RUN_OF_TEETH)


def _interpolate_odd_rows(part: Image) -> None:
    field = part[::2]
    part[1:-1:2] = cv2.addWeighted(field[:-1], 0.5, field[1:], 0.5, 0)
