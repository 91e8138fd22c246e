"""The Harris corner response: high where strokes run in several directions, as in text."""

import cv2
import numpy as np

from pipeline.geometry import Floats, Image

EDGE_PENALTY = 0.04
PRODUCT_SCALE = 32
"""Divided by this, the product of two Sobel gradients fits in 16 bits."""


def harris_response(grey: Image, window_px: int = 7, stride: int = 1) -> Floats:
    """det(M) - k trace(M)² at every `stride`th pixel, over a Gaussian window.

    OpenCV's `cornerHarris` uses a box window and has no stride.
    """
    # One large block: after several small ones glibc returns the pages, and each frame faults.
    dx, dy, *products = np.empty((5, *grey.shape), np.int16)
    cv2.spatialGradient(grey, dx, dy)
    xx, yy, xy = (
        _windowed(cv2.multiply(a, b, product, scale=1 / PRODUCT_SCALE), window_px, stride)
        for a, b, product in zip((dx, dy, dx), (dx, dy, dy), products, strict=True)
    )
    response: Floats = xx * yy - xy * xy - EDGE_PENALTY * np.square(xx + yy)
    return response


def _windowed(product: Floats, window_px: int, stride: int) -> Floats:
    # Averaging down first does part of the window's work, on a fraction of the pixels.
    small = cv2.resize(product, None, fx=1 / stride, fy=1 / stride, interpolation=cv2.INTER_AREA)
    gaussian = cv2.getGaussianKernel(window_px // stride | 1, window_px / 4 / stride)
    return cv2.sepFilter2D(small, cv2.CV_32F, PRODUCT_SCALE * gaussian, gaussian)
