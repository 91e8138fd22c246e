"""Orientation by PCA: the direction in which a mask's pixels are spread furthest."""

import math

import cv2

from pipeline.geometry import Image


def main_axis(mask: Image) -> float:
    """Radians clockwise from the x axis, between -π/2 and π/2."""
    moments = cv2.moments(mask, binaryImage=True)
    return math.atan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2


def ink_mask(ink: Image) -> Image:
    return cv2.threshold(ink, 0, 1, cv2.THRESH_OTSU)[1]


def turned(image: Image, degrees: float) -> Image:
    """Anticlockwise about its centre."""
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    return cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


def stood_up(ink: Image) -> Image:
    """A character, turned until its main axis is upright."""
    return turned(ink, math.degrees(main_axis(ink_mask(ink))) % 180 - 90)
