"""The materials that samples are made from."""

import itertools
from collections import Counter
from collections.abc import Sequence
from random import Random

import cv2
import numpy as np

from platewatch.models.training.neural.false_alarms import false_alarms
from platewatch.models.training.neural.photos import (
    Photo,
    RealPlate,
    aim,
    cut_window,
    moved,
    slid_inside,
)
from platewatch.models.training.synthesis.mounting import paintwork
from platewatch.models.training.synthesis.plates import PlateArtist
from platewatch.pipeline.geometry import Box, Image

UNREAD_PLATE_WEIGHT = 0.08
NARROWEST_USEFUL_PX = 36
PLAIN_BACKDROP_CHANCE = 0.06


class Studio:
    def __init__(self, artist: PlateArtist, photos: Sequence[Photo]) -> None:
        self.artist = artist
        self.scenes = [photo for photo in photos if photo.is_scene]
        self.false_alarms = list(false_alarms(self.scenes))
        self.plates = [
            (photo, plate)
            for photo in photos
            for plate in photo.plates
            if Box.around(plate.corners).width >= NARROWEST_USEFUL_PX
        ]
        # A set from one town begins nearly every plate alike: weigh such plates down.
        starts = Counter(plate.text[:2] for _, plate in self.plates)
        weights = [
            starts[plate.text[:2]] ** -0.35 if plate.text else UNREAD_PLATE_WEIGHT
            for _, plate in self.plates
        ]
        self._running_weights = list(itertools.accumulate(weights))

    def real_plate(self, rng: Random) -> tuple[Photo, RealPlate]:
        return rng.choices(self.plates, cum_weights=self._running_weights)[0]

    def backdrop(self, rng: Random, size: tuple[int, int], spot: Box | None = None) -> Image:
        """Part of a real scene with its plates wiped out. One of them may have been at `spot`."""
        if not self.scenes or rng.random() < PLAIN_BACKDROP_CHANCE:
            return cv2.resize(paintwork(rng), size)
        photo = rng.choice(self.scenes)
        if spot and photo.plates:
            old = Box.around(rng.choice(photo.plates).corners)
            matrix = aim(old.centre, spot.centre, min(3, max(0.5, spot.width / old.width)))
        else:
            height, width = photo.image.shape[:2]
            point = (rng.uniform(0.2, 0.8) * width, rng.uniform(0.2, 0.8) * height)
            matrix = aim(point, (size[0] / 2, size[1] / 2), rng.uniform(0.7, 1.8))
            matrix = slid_inside(matrix, photo.image, size)
        window = cut_window(photo.image, matrix, size)
        for plate in photo.plates:
            wipe(window, Box.around(moved(plate.corners, matrix)))
        return window


def wipe(image: Image, box: Box) -> None:
    """Paint over a box with a blend of what lies above and below it."""
    top, left = max(0, int(box.y) - 2), max(0, int(box.x) - 2)
    area = image[top : max(0, int(box.bottom) + 3), left : max(0, int(box.right) + 3)]
    if area.size:
        edges = cv2.blur(np.stack([area[0], area[-1]]), (9, 1))
        area[:] = cv2.resize(edges, area.shape[1::-1])


def repeat_edges(image: Image, frame: Box) -> Image:
    """How a picture that ends at `frame` looks to the networks: its edge pixels go on."""
    height, width = image.shape[:2]
    left, top = min(width - 1, max(0, round(frame.x))), min(height - 1, max(0, round(frame.y)))
    right = max(left + 1, min(width, round(frame.right)))
    bottom = max(top + 1, min(height, round(frame.bottom)))
    inside = image[top:bottom, left:right]
    return cv2.copyMakeBorder(
        inside, top, height - bottom, left, width - right, cv2.BORDER_REPLICATE
    )
