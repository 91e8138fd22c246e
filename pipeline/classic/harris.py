"""The Harris corner response: high where strokes run in several directions, as in text."""

import cv2

from pipeline.geometry import Floats, Image

EDGE_PENALTY = 0.04


def harris_response(grey: Image, window_px: int = 7, stride: int = 1) -> Floats:
    """det(M) - k trace(M)² at every `stride`th pixel, over a Gaussian window.

    OpenCV's `cornerHarris` uses a box window and has no stride.
    """
    dx, dy = (gradient.astype("float32") for gradient in cv2.spatialGradient(grey))
    xx, yy, xy = (_windowed(a * b, window_px, stride) for a, b in [(dx, dx), (dy, dy), (dx, dy)])
    response: Floats = xx * yy - xy * xy - EDGE_PENALTY * (xx + yy) ** 2
    return response


def _windowed(product: Floats, window_px: int, stride: int) -> Floats:
    # Averaging down first does part of the window's work, on a fraction of the pixels.
    small = cv2.resize(product, None, fx=1 / stride, fy=1 / stride, interpolation=cv2.INTER_AREA)
    size = window_px // stride | 1
    return cv2.GaussianBlur(small, (size, size), window_px / 4 / stride)
