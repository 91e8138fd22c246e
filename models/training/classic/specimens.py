"""Plates to learn from: real ones with their text, and drawn ones with each character's place."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from platewatch.models.training.pictures import open_picture
from platewatch.models.training.synthesis.camera import degrade
from platewatch.models.training.synthesis.mounting import mount
from platewatch.models.training.synthesis.placing import random_pose
from platewatch.models.training.synthesis.plates import DrawnPlate, PlateArtist
from platewatch.pipeline.classic.regions import to_grey
from platewatch.pipeline.geometry import Box, Corners, Floats, Image, part_of, side_lengths
from platewatch.pipeline.labels import LabelledImage

LEAST_LEGIBLE_PX = 50
TEXT_HEIGHTS_PX = (10, 34)


@dataclass(frozen=True, slots=True, eq=False)
class TrueRow:
    band: Corners
    """As high as the row's tallest character, and a little wider than the plate."""
    places: Floats
    """The corners of each character's part of the band."""


@dataclass(frozen=True, slots=True, eq=False)
class Specimen:
    image: Image
    outline: Corners
    text: str | None
    rows: tuple[TrueRow, ...] = ()
    dark_ink: bool = True
    """Known only with `rows`."""


def real_specimens(photos: Iterable[LabelledImage], rng: Random) -> Iterator[Specimen]:
    for photo in photos:
        image = open_picture(photo.path)
        for plate in photo.plates:
            box = Box.around(plate.outline(Box.of_image(image)))
            if box.width >= LEAST_LEGIBLE_PX:
                yield Specimen(image, loosely(box, rng) if plate.box else box.corners, plate.text)


def drawn_specimen(
    artist: PlateArtist, backdrops: Sequence[Image], rng: Random, region: str | None = None
) -> Specimen:
    plate = artist.draw(rng, region, rows=None, worn=True)
    height, width = plate.image.shape[:2]
    text_px = log_uniform(rng, *TEXT_HEIGHTS_PX)
    scale = text_px / max(box.height for box in plate.character_boxes)
    corners = random_pose(rng, width / height, width * scale * rng.uniform(0.8, 1))
    size = (np.ptp(corners, axis=0) * (1.6, 2.2)).astype(int) + 1
    scene, corners = _patch_of(rng.choice(backdrops), size, rng), corners + size / 2
    mount(scene, plate.image, corners, artist.case, rng)
    rows = tuple(_placed(row, corners, width, height) for row in _rows_of(plate))
    scene = degrade(scene, rng, side_lengths(rows[-1].band)[1] / 8, severity=0.7)
    return Specimen(scene, loosely(Box.around(corners), rng), plate.text, rows, _is_dark(plate))


def loosely(box: Box, rng: Random) -> Corners:
    """As the detector would outline it."""
    left, right = (rng.gauss(0, 0.035) for _ in range(2))
    top, bottom = (rng.gauss(0, 0.06) for _ in range(2))
    return part_of(box.corners, left, top, 1 + right, 1 + bottom)


def log_uniform(rng: Random, least: float, most: float) -> float:
    return math.exp(rng.uniform(math.log(least), math.log(most)))


def _patch_of(picture: Image, size: Corners, rng: Random) -> Image:
    centre = (rng.uniform(0.2, 0.8) * picture.shape[1], rng.uniform(0.2, 0.8) * picture.shape[0])
    return cv2.getRectSubPix(picture, size.tolist(), centre)


def _is_dark(plate: DrawnPlate) -> bool:
    """Whether the characters are darker than the paper just beside them."""
    grey, contrast = to_grey(plate.image), 0.0
    for box in plate.character_boxes:
        rows, left, right = slice(int(box.y), int(box.bottom)), int(box.x), int(box.right)
        contrast += grey[rows, max(left - 1, 0)].mean() - grey[rows, left:right].mean()
    return contrast > 0


def _rows_of(plate: DrawnPlate) -> list[list[Box]]:
    rows: list[list[Box]] = []
    for box in plate.character_boxes:
        if not rows or box.y > rows[-1][-1].centre[1] + box.height / 4:
            rows.append([])
        rows[-1].append(box)
    return rows


def _placed(row: list[Box], corners: Corners, width: int, height: int) -> TrueRow:
    tallest = max(row, key=lambda box: box.height)
    top, bottom = tallest.y / height, tallest.bottom / height
    places = [part_of(corners, box.x / width, top, box.right / width, bottom) for box in row]
    return TrueRow(part_of(corners, -0.12, top, 1.12, bottom), np.array(places))
