"""The two papers' chain as they publish it, with none of our additions.

Where they give no value, the constant says so. docs/papers.md lists those choices.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from platewatch.pipeline.classic.descriptors import (
    DIRECTIONS,
    pixel_centres,
    position_weights,
    share_by_direction,
    sobel,
)
from platewatch.pipeline.classic.lines import ink_mask, stood_up
from platewatch.pipeline.classic.machines import Svm
from platewatch.pipeline.classic.regions import Pyramid, as_box, harris_response, niblack, to_grey
from platewatch.pipeline.classic.segmentation import SeamCutter
from platewatch.pipeline.engine import Detection, Reading
from platewatch.pipeline.geometry import Box, Corners, Floats, Image, crop

PUBLISHED_FILE = "classic/published.npz"
STANDARD_PX = 16
SIFT_CELLS = 4
SIFT_SIGMA_PX = 8

# The papers leave these open.
HOG_PATCH = (64, 32)
HOG_CELLS = (8, 4)
SEAM_ROWS = 32
DEAREST_CUT = 0.1
"""A seam's mean energy, where the picture runs from 0 to 1."""
LEAST_INK_HEIGHT = 0.4
"""Of the plate's. A segment with less is a gap."""
SMOOTHING_PX = 0.8
SHARPENING = 0.05


@dataclass(frozen=True, slots=True)
class PublishedRegions:
    harris_window_px: int = 7
    niblack_block_px: int = 20
    niblack_k: float = -0.1
    """The paper varies it and names no best. This one covers most of the training plates."""

    def find(self, grey: Image) -> Floats:
        """A row for each connected region that has a pixel for each cell: centre and size."""
        response = harris_response(grey, self.harris_window_px).astype(np.float64)
        (mask,) = niblack(response, (self.niblack_block_px,) * 2, [self.niblack_k])
        boxes = cv2.connectedComponentsWithStats(mask)[2][1:, :4].astype(np.float32)
        boxes[:, :2] += boxes[:, 2:] / 2
        described: Floats = boxes[(boxes[:, 2:] >= HOG_CELLS).all(axis=1)]
        return described


def plain_hog(pyramid: Pyramid, boxes: Floats) -> Floats:
    """A row for each box: its cells' histograms, normalised in overlapping blocks of 2x2."""
    (width, height), (across, down) = HOG_PATCH, HOG_CELLS
    descriptors = np.empty((len(boxes), DIRECTIONS * (across - 1) * (down - 1) * 4), np.float32)
    for descriptor, patch in zip(descriptors, pyramid.patches(boxes, HOG_PATCH), strict=True):
        planes = _direction_planes(patch)
        cells = planes.reshape(DIRECTIONS, down, height // down, across, width // across)
        blocks = sliding_window_view(cells.sum(axis=(2, 4)), (2, 2), axis=(1, 2))
        lengths = np.sqrt(np.square(blocks).sum(axis=(0, 3, 4), keepdims=True) + 1)
        descriptor[:] = (blocks / lengths).ravel()
    return descriptors


@dataclass(frozen=True, slots=True, eq=False)
class PublishedDetector:
    """The anomaly detector: a Gaussian for each feature, fitted to plates alone."""

    mean: Floats
    deviation: Floats

    def strangeness(self, descriptors: Floats) -> Floats:
        distances: Floats = np.square((descriptors - self.mean) / self.deviation).mean(axis=1)
        return distances

    def detect(self, image: Image) -> list[Detection]:
        """The one region that is least strange."""
        grey = to_grey(image)
        if min(grey.shape) < max(HOG_CELLS) or not len(boxes := PublishedRegions().find(grey)):
            return []
        strangeness = self.strangeness(plain_hog(Pyramid(grey), boxes))
        best = int(strangeness.argmin())
        return [Detection(as_box(boxes[best]).corners, math.exp(-strangeness[best] / 2))]


def as_levels(grey: Image) -> Floats:
    """From 0 at its darkest to 1 at its brightest."""
    levels: Floats = (grey - grey.min()) / np.float32(max(1, np.ptp(grey)))
    return levels


def cheapest_seams(plate: Floats, a: float = 0.25, b: float = 2) -> Floats:
    """A row for each cut, left to right: its column in each row of a picture from 0 to 1."""
    seams, costs = SeamCutter(a, b, ink_weight=0, bend_cost=0).seams(plate)
    cuts: Floats = seams[costs <= DEAREST_CUT * len(plate)]
    return cuts


def segments(plate: Image) -> list[Image]:
    """What stands between each two seams, light on black, with room to be turned."""
    width = max(3, round(plate.shape[1] * SEAM_ROWS / len(plate)))
    grey = cv2.resize(plate, (width, SEAM_ROWS), interpolation=cv2.INTER_AREA)
    is_ink = ink_mask(grey)
    is_ink = 1 - is_ink if is_ink.mean() > 0.5 else is_ink
    cuts_passed = (cheapest_seams(as_levels(grey))[..., None] < np.arange(width)).sum(axis=0)
    parts = (is_ink * (cuts_passed == number) for number in np.unique(cuts_passed))
    tall = (part for part in parts if part.any(axis=1).mean() >= LEAST_INK_HEIGHT)
    return [np.pad(255 * part[:, part.any(axis=0)], SEAM_ROWS // 2) for part in tall]


def standard_character(ink: Image, *, turn: bool = True) -> Image:
    """Smoothed, sharpened, turned by PCA until its main axis is upright, and scaled to 16x16."""
    smooth = cv2.GaussianBlur(ink, (5, 5), SMOOTHING_PX)
    sharp = cv2.convertScaleAbs(smooth + SHARPENING * cv2.magnitude(*sobel(smooth)))
    sharp = stood_up(sharp) if turn else sharp
    size = (STANDARD_PX, STANDARD_PX)
    return cv2.resize(crop(sharp, _around_ink(sharp)), size, interpolation=cv2.INTER_AREA)


def simplified_sift(standard: Image) -> Floats:
    """One descriptor at the centre, of unit length."""
    places = pixel_centres(STANDARD_PX)
    gaussian = np.exp(-np.square(places - STANDARD_PX / 2) / (2 * SIFT_SIGMA_PX**2))
    weights = position_weights(places / STANDARD_PX, SIFT_CELLS) * gaussian
    descriptor = (weights @ _direction_planes(standard) @ weights.T).ravel()
    unit: Floats = descriptor / (np.linalg.norm(descriptor) + 1e-6)
    return unit


@dataclass(frozen=True, slots=True, eq=False)
class PublishedReader:
    """One SVM for each character against the rest."""

    classes: Floats
    svm: Svm

    def read(self, image: Image, corners: Corners) -> list[Reading]:
        """The papers give no confidence. Ours is how clearly each character's SVM claimed it."""
        plate = to_grey(crop(image, Box.around(corners)))
        if not (plate.size and (characters := segments(plate))):
            return []
        scores = self.svm.scores(
            np.array([simplified_sift(standard_character(c)) for c in characters])
        )
        claims = 1 / (1 + np.exp(-4 * scores.max(axis=1) - 2))
        alphabet = "".join(self.classes) + "OI"  # which it does not tell from 0 and 1
        chosen = np.eye(len(alphabet))[scores.argmax(axis=1)]
        return [Reading(chosen, float(claims.prod()), alphabet)]


@dataclass(frozen=True, slots=True, eq=False)
class PublishedChain:
    detector: PublishedDetector
    reader: PublishedReader


def _direction_planes(grey: Image) -> Floats:
    """From each pixel's four neighbours, where our engine uses Sobel's eight."""
    dx, dy = (cv2.Sobel(grey, cv2.CV_32F, *order, ksize=1) for order in ((1, 0), (0, 1)))
    return share_by_direction(dx, dy)


def _around_ink(ink: Image) -> Box:
    """Without the specks that noise leaves."""
    parts = cv2.connectedComponentsWithStats(ink_mask(ink))[2][1:]
    if not len(parts):
        return Box.of_image(ink)
    parts = parts[parts[:, 4] >= 0.1 * parts[:, 4].max()]
    corner, far = parts[:, :2].min(axis=0) - 1, (parts[:, :2] + parts[:, 2:4]).max(axis=0) + 1
    return Box(*corner.tolist(), *(far - corner).tolist())
