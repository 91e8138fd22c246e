"""A pass's frame as a small JPEG that keeps the plate sharp."""

import cv2

from platewatch.pipeline.geometry import Box, Image

FRAME_QUALITY = 42
PLATE_MARGIN = 0.5
"""Of its height, on each side."""


def encode_frame(frame: Image, plate: Box) -> bytes:
    """Most of a frame's bytes are its grain, which is smoothed away around the plate."""
    softened = cv2.GaussianBlur(frame, (3, 3), 0)
    margin = PLATE_MARGIN * plate.height
    rows = slice(max(0, round(plate.y - margin)), max(0, round(plate.bottom + margin)))
    columns = slice(max(0, round(plate.x - margin)), max(0, round(plate.right + margin)))
    softened[rows, columns] = frame[rows, columns]
    options = [cv2.IMWRITE_JPEG_QUALITY, FRAME_QUALITY, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    return cv2.imencode(".jpg", softened, options)[1].tobytes()
