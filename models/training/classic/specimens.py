"""Plates to learn from: real ones with their text, and drawn ones with each character's place."""

import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import cv2
import numpy as np

from models.training.synthesis.camera import degrade
from models.training.synthesis.mounting import mount
from models.training.synthesis.placing import part_of, random_pose
from models.training.synthesis.plates import DrawnPlate, PlateArtist
from pipeline.classic.pyramid import to_grey
from pipeline.errors import PlatewatchError
from pipeline.geometry import Box, Corners, Image, side_lengths
from pipeline.labels import LabelledImage, read_labelled_images

HELD_OUT_ONE_IN = 5
LEAST_LEGIBLE_PX = 50
TEXT_HEIGHTS_PX = (10, 34)


@dataclass(frozen=True, slots=True, eq=False)
class Specimen:
    image: Image
    outline: Corners
    text: str | None
    characters: tuple[Corners, ...] = ()
    dark_ink: bool = True
    """Known only with `characters`."""


def split_photos(folders: Iterable[Path]) -> tuple[list[LabelledImage], list[LabelledImage]]:
    """Photos to train on, and photos held out. A car that repeats stays on one side."""
    sides: tuple[list[LabelledImage], list[LabelledImage]] = [], []
    for folder in folders:
        for photo in read_labelled_images(folder):
            key = next((plate.text for plate in photo.plates if plate.text), photo.path.name)
            sides[zlib.crc32(key.encode()) % HELD_OUT_ONE_IN == 0].append(photo)
    return sides


def open_picture(path: Path) -> Image:
    try:
        encoded = np.fromfile(path, np.uint8)
    except OSError as error:
        raise PlatewatchError(f"{path}: {error.strerror}") from error
    if not encoded.size or (picture := cv2.imdecode(encoded, cv2.IMREAD_COLOR)) is None:
        raise PlatewatchError(f"{path}: not a picture")
    return picture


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
    characters = tuple(
        part_of(corners, box.x / width, box.y / height, box.right / width, box.bottom / height)
        for box in plate.character_boxes
    )
    stroke_px = side_lengths(characters[-1])[1] / 8
    scene = degrade(scene, rng, stroke_px, severity=0.8)
    return Specimen(
        scene, loosely(Box.around(corners), rng), plate.text, characters, _is_dark(plate)
    )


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
