"""What a thumbnail tells for almost no cost: what has moved, and whether a place is empty."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np

from platewatch.pipeline.geometry import Box, Floats, Image, crop
from platewatch.pipeline.video.thresholds import LEGIBLE, SURE
from platewatch.pipeline.video.view import Polygon, View, patches, scaled

THUMBNAIL_CELLS = 96
"""Along the longer side. A readable plate still covers a few."""
LEAST_CHANGE = 9
"""Grey levels by which a cell must change in a clean picture, where key frames change fewer."""
CHANGE_OVER_NOISE = 7
"""A noisy picture needs more: no cell of thousands strays this far by chance."""
MOST_CHANGE = 21
"""Any vehicle changes more, so that no amount of noise or traffic blinds the detector."""
NOISE_RISE = 0.14
"""Grey levels a frame. The level falls at once and rises slowly, so traffic is not noise."""
DARK = 40
"""The grey level under which, and as near to white, a place shows too little to judge."""
SHADE = 0.1
"""The share by which two cells may differ in brightness and look alike."""

_NEIGHBOURS = np.ones((5, 5), np.uint8)
"""A vehicle's flat panels do not change as it moves, but lie this near to edges that do."""


class Look(Enum):
    """What a place shows, where a plate was and is not found now."""

    EXIT = auto()
    """Not the vehicle, whose course led out of the picture."""
    EMPTY = auto()
    """What it showed before the vehicle came."""
    VEHICLE = auto()
    """Some of the vehicle's bodywork."""
    DARK = auto()
    COVERED = auto()
    """Neither the vehicle nor what was there before."""
    UNKNOWN = auto()
    """Not the vehicle, but the place was never seen without it."""


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    """The bodywork around a plate, from 0 to 1 in the picture, and thumbnails of it."""

    box: Box
    with_vehicle: Image
    before: Image
    """The background when the vehicle came. It shows the vehicle too, if that was there first."""

    def look(self, thumbnail: Image) -> Look:
        if is_dark(thumbnail, self.box):
            return Look.DARK
        now, vehicle, before = map(_light, (thumbnail, self.with_vehicle, self.before))
        is_known = not self._shows_vehicle(before, vehicle)
        if is_known and _looks_alike(now, before, self.box):
            return Look.EMPTY
        if self._shows_vehicle(now, vehicle):
            return Look.VEHICLE
        return Look.COVERED if is_known else Look.UNKNOWN

    def _shows_vehicle(self, light: Floats, vehicle: Floats) -> bool:
        is_partly_shown = _shared_detail(vehicle, light, self.box) > LEGIBLE
        return is_partly_shown or _looks_alike(light, vehicle, self.box)


class MotionDetector:
    """Compares each cell with how it looked when it last changed, so that slow motion adds up."""

    def __init__(self, view: View) -> None:
        self.thumbnail: Image = np.zeros((0, 0), np.uint8)
        """The latest picture, grey and as displayed."""
        self.background = self.thumbnail
        """How each part of it last looked with nothing moving and no vehicle known there."""
        self._view = view
        self._reference = self._changed = self._watched = self.thumbnail
        self._level: float = MOST_CHANGE

    def update(self, image: Image, everywhere: bool = False) -> list[Box]:
        """What has changed in the zones and outside the masks, or else `everywhere`.

        `image` is as it was decoded. The boxes run from 0 to 1 in the displayed picture.
        """
        self.thumbnail = self._view.display(_thumbnail(image))
        if self.thumbnail.shape != self._reference.shape:
            self._reference, self._watched = self.thumbnail.copy(), self._watched_cells()
            self.background, self._changed = self.thumbnail, np.zeros_like(self.thumbnail)
            return []
        difference = cv2.absdiff(self.thumbnail, self._reference)
        noise = CHANGE_OVER_NOISE * cv2.mean(difference)[0]
        self._level = min(noise, self._level + NOISE_RISE, MOST_CHANGE)
        level = max(self._level, LEAST_CHANGE)
        self._changed = cv2.threshold(difference, level, 1, cv2.THRESH_BINARY)[1]
        changed = self._changed if everywhere else self._changed & self._watched
        if not cv2.countNonZero(changed):
            return []
        around = cv2.dilate(changed, _NEIGHBOURS)
        cv2.copyTo(self.thumbnail, around, self._reference)
        return patches(around)

    def has_changed(self, box: Box) -> bool:
        """In the latest picture, be it in a zone or not."""
        return bool(_cells(self._changed, box).any())

    def learn_background(self, occupied: Iterable[Box]) -> None:
        before, self.background = self.background, self.thumbnail.copy()
        for box in occupied:
            _cells(self.background, box)[:] = _cells(before, box)

    def _watched_cells(self) -> Image:
        zones = tuple(zone.polygon for zone in self._view.zones)
        in_zones = self._filled(zones) if zones else np.ones_like(self.thumbnail)
        masked = cv2.erode(self._filled(self._view.masks), np.ones((2, 2), np.uint8))
        return np.asarray(cv2.subtract(cv2.dilate(in_zones, _NEIGHBOURS), masked))

    def _filled(self, polygons: tuple[Polygon, ...]) -> Image:
        mask = np.zeros_like(self.thumbnail)
        for polygon in polygons:
            cv2.fillPoly(mask, [(np.array(polygon) * mask.shape[::-1]).astype(np.int32)], 1)
        return mask


def is_dark(thumbnail: Image, box: Box) -> bool:
    """Glare hides as much as darkness does."""
    return not DARK < _cells(thumbnail, box).mean() < np.iinfo(np.uint8).max - DARK


def _thumbnail(image: Image) -> Image:
    height, width = image.shape[:2]
    scale = THUMBNAIL_CELLS / max(height, width)
    columns, rows = max(1, round(width * scale)), max(1, round(height * scale))
    # Averaging sixteen samples a cell is ten times cheaper than averaging all its pixels.
    samples = cv2.cvtColor(cv2.resize(image, (2 * columns, 2 * rows)), cv2.COLOR_BGR2GRAY)
    return cv2.resize(samples, (columns, rows), interpolation=cv2.INTER_AREA)


def _cells(thumbnail: Image, box: Box) -> Image:
    return crop(thumbnail, scaled(box, thumbnail.shape[1], len(thumbnail)))


def _light(thumbnail: Image) -> Floats:
    """On a scale on which a change of light adds the same everywhere."""
    return np.log(thumbnail + np.float32(LEAST_CHANGE))


def _looks_alike(one: Floats, other: Floats, box: Box) -> bool:
    """Nearly all over, allowing for the change of light in the whole picture."""
    change = one - other
    return bool(np.mean(abs(_cells(change, box) - np.median(change)) < 2 * SHADE) > SURE)


def _shared_detail(one: Floats, other: Floats, box: Box) -> float:
    """The share of one picture's edges that the other has too, in any light."""
    one, other = _cells(one, box), _cells(other, box)
    one, other = one - _around(one), other - _around(other)
    energy = _around(one * one)
    agrees = _around(one * other) > SURE**2 * np.sqrt(abs(energy * _around(other * other)))
    has_detail = energy > (SHADE / 2) ** 2
    return float((agrees & has_detail).sum() / max(has_detail.sum(), 1))


def _around(cells: Floats) -> Floats:
    return cv2.blur(cells, _NEIGHBOURS.shape)
