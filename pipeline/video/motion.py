"""Finds what has changed in a picture, on a thumbnail that costs almost nothing."""

import cv2
import numpy as np

from platewatch.pipeline.geometry import Box, Image
from platewatch.pipeline.video.view import Polygon, View

THUMBNAIL_CELLS = 96
"""Along the longer side."""
LEAST_CHANGE = 9
"""Grey levels by which a cell must change in a clean picture. A noisy one needs more."""
CHANGE_OVER_NOISE = 7
NOISIEST = 3.0

_NEIGHBOURS = np.ones((5, 5), np.uint8)


class Motion:
    def __init__(self, view: View) -> None:
        self._view = view
        self._reference: Image = np.zeros((0, 0), np.uint8)
        self._unmasked = self._in_zones = self._reference
        self._previous: list[Box] = []
        self._noise = NOISIEST

    def changes(self, raw: Image, everywhere: bool) -> list[Box]:
        """Boxes, from 0 to 1 in the displayed picture, in the zones or else `everywhere`.

        A cell is compared with how it looked when it last changed, so slow motion adds up.
        """
        thumbnail = self._view.display(_thumbnail(raw))
        if thumbnail.shape != self._reference.shape:
            self._start(thumbnail)
            return [Box(0, 0, 1, 1)]
        watched = self._unmasked if everywhere else self._in_zones
        changed = self._changed_cells(thumbnail) & watched
        if not cv2.countNonZero(changed):
            # A vehicle that has just stopped is at its sharpest, so it gets one more look.
            stopped, self._previous = self._previous, []
            return stopped
        around = cv2.dilate(changed, _NEIGHBOURS)
        cv2.copyTo(thumbnail, around, self._reference)
        self._previous = patches(around)
        return self._previous

    def _changed_cells(self, thumbnail: Image) -> Image:
        difference = cv2.absdiff(thumbnail, self._reference)
        # The estimate falls at once and rises slowly, so that traffic does not count as noise.
        self._noise = min(cv2.mean(difference)[0], self._noise + 0.02, NOISIEST)
        level = max(CHANGE_OVER_NOISE * self._noise, LEAST_CHANGE)
        return cv2.threshold(difference, level, 255, cv2.THRESH_BINARY)[1]

    def _start(self, thumbnail: Image) -> None:
        self._reference = thumbnail
        masks = cv2.erode(_filled(thumbnail, self._view.masks), np.ones((2, 2), np.uint8))
        self._unmasked = self._in_zones = cv2.bitwise_not(masks)
        if self._view.zones:
            zones = _filled(thumbnail, tuple(zone.polygon for zone in self._view.zones))
            self._in_zones = cv2.subtract(cv2.dilate(zones, _NEIGHBOURS, iterations=3), masks)


def patches(mask: Image) -> list[Box]:
    """A box around each connected part of a mask, from 0 to 1 across and down it."""
    rows, columns = mask.shape
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = map(cv2.boundingRect, outlines)
    return [Box(x / columns, y / rows, w / columns, h / rows) for x, y, w, h in boxes]


def _thumbnail(image: Image) -> Image:
    height, width = image.shape[:2]
    scale = THUMBNAIL_CELLS / max(height, width)
    columns, rows = max(1, round(width * scale)), max(1, round(height * scale))
    # Averaging sixteen samples a cell is ten times cheaper than averaging all its pixels.
    samples = cv2.cvtColor(cv2.resize(image, (2 * columns, 2 * rows)), cv2.COLOR_BGR2GRAY)
    return cv2.resize(samples, (columns, rows), interpolation=cv2.INTER_AREA)


def _filled(like: Image, polygons: tuple[Polygon, ...]) -> Image:
    mask = np.zeros_like(like)
    for polygon in polygons:
        cv2.fillPoly(mask, [(np.array(polygon) * like.shape[::-1]).astype(np.int32)], 255)
    return mask
