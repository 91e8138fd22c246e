"""The main axis of a character, by PCA of the places of its ink."""

import math

import cv2
import numpy as np

from pipeline.geometry import Image


def lean(ink: Image) -> float:
    """The angle in radians by which the first principal axis is clockwise from upright."""
    moments = cv2.moments((ink > ink.max() / 2).view(np.uint8))
    return -math.atan2(2 * moments["mu11"], moments["mu02"] - moments["mu20"]) / 2


def turn(image: Image, radians: float) -> Image:
    """Anticlockwise about the centre, so that `turn(ink, lean(ink))` stands a character up."""
    height, width = image.shape
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), math.degrees(radians), 1)
    return cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
