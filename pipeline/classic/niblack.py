"""Niblack's local threshold: the mean of a block plus k of its standard deviations."""

from collections.abc import Iterable

import cv2
import numpy as np

from pipeline.geometry import Floats, Image


def niblack(
    values: Floats, block: tuple[int, int], ks: Iterable[float], least_deviation: float = 0
) -> list[Image]:
    """A mask for each k. `least_deviation` keeps the noise of flat blocks out of the masks."""
    mean = cv2.blur(values, block)
    variance = cv2.blur(values * values, block) - mean * mean
    deviations = (values - mean) / np.sqrt(np.maximum(variance, least_deviation**2 + 1e-6))
    return [(deviations > k).view(np.uint8) for k in ks]
