"""Real labelled pictures, held in memory, and split for validation."""

import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from platewatch.models.training.pictures import open_picture
from platewatch.pipeline.alphabet import INDEX, MAX_CHARACTERS, fold_twins
from platewatch.pipeline.geometry import Box, Corners, Image
from platewatch.pipeline.labels import LabelledImage, read_labelled_images

MODEL_LABELS = Path(__file__).with_name("model_labels.tsv")
VALIDATION_ONE_IN = 10
LARGEST_PHOTO_PX = (960, 720)
WIDEST_PLATE_PX = 240


@dataclass(frozen=True, slots=True, eq=False)
class RealPlate:
    corners: Corners
    has_corners: bool
    """Otherwise `corners` are only those of its box."""
    text: str


@dataclass(frozen=True, slots=True, eq=False)
class Photo:
    image: Image
    plates: tuple[RealPlate, ...]

    @property
    def is_scene(self) -> bool:
        return sum(Box.around(p.corners).area for p in self.plates) < 0.2 * self.image[..., 0].size


def split_labels(folders: Sequence[Path]) -> tuple[list[LabelledImage], list[LabelledImage]]:
    """The training and the validation images. Cars repeat, so no text is in both."""
    model_labels = _read_model_labels()
    training: list[LabelledImage] = []
    validation: list[LabelledImage] = []
    for image in (image for folder in folders for image in read_labelled_images(folder)):
        key = min(_texts(image), default=image.path.name)
        is_held_out = zlib.crc32(key.encode()) % VALIDATION_ONE_IN == 0
        (validation if is_held_out else training).append(_with_model_labels(image, model_labels))
    held_out = {text for image in validation for text in _texts(image)}
    return [image for image in training if held_out.isdisjoint(_texts(image))], validation


def load_photos(images: Sequence[LabelledImage]) -> list[Photo]:
    with ThreadPoolExecutor() as pool:
        return [photo for photos in pool.map(_load, images) for photo in photos]


def cut_window(image: Image, matrix: Corners, size: tuple[int, int]) -> Image:
    """Apply an affine `matrix`, filtering what it shrinks and repeating the image's edges."""
    scale = float(np.sqrt(abs(np.linalg.det(matrix[:, :2]))))
    oversample = min(4, max(1, round(0.9 / scale)))
    large = matrix * oversample
    large[:, 2] += large[:, :2].sum(axis=1) / 2 - 0.5  # OpenCV counts from pixel centres
    large_size = (size[0] * oversample, size[1] * oversample)
    window = cv2.warpAffine(image, large, large_size, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(window, size, interpolation=cv2.INTER_AREA)


def aim(
    source: tuple[float, float], target: tuple[float, float], scale: float, degrees: float = 0
) -> Corners:
    """The affine matrix that brings one point to another, scaling and turning about it."""
    matrix = cv2.getRotationMatrix2D(source, degrees, scale)
    matrix[:, 2] += np.subtract(target, source)
    return matrix


def slid_inside(matrix: Corners, image: Image, size: tuple[int, int]) -> Corners:
    """Slide a window so that it shows as much of the image as it can."""
    shown = Box.around(moved(Box.of_image(image).corners, matrix))
    flush = np.array([[-shown.x, size[0] - shown.right], [-shown.y, size[1] - shown.bottom]])
    slide = np.clip(0, flush.min(axis=1), flush.max(axis=1))
    return np.column_stack([matrix[:, :2], matrix[:, 2] + slide])


def moved(corners: Corners, matrix: Corners) -> Corners:
    return np.asarray(corners @ matrix[:, :2].T + matrix[:, 2], np.float32)


def _texts(image: LabelledImage) -> set[str]:
    return {fold_twins(plate.text) for plate in image.plates if plate.text}


def _read_model_labels() -> dict[tuple[str, int], str]:
    rows = [line.split("\t") for line in MODEL_LABELS.read_text("utf-8").splitlines()[1:]]
    return {(name, int(index)): text for name, index, text in rows}


def _with_model_labels(image: LabelledImage, texts: dict[tuple[str, int], str]) -> LabelledImage:
    """Adds the texts that we made for public pictures that have only boxes."""
    name = "/".join(image.path.parts[-3:])
    plates = [
        plate.model_copy(update={"text": texts.get((name, index), plate.text)})
        for index, plate in enumerate(image.plates)
    ]
    return replace(image, plates=tuple(plates))


def _load(labelled: LabelledImage) -> list[Photo]:
    image = open_picture(labelled.path)
    whole = Box.of_image(image)
    plates = tuple(
        RealPlate(plate.outline(whole), plate.corners is not None, _learnable(plate.text or ""))
        for plate in labelled.plates
    )
    if whole.width * whole.height <= LARGEST_PHOTO_PX[0] * LARGEST_PHOTO_PX[1]:
        return [Photo(image, plates)]
    boxes = [Box.around(plate.corners) for plate in plates] or [whole]
    return [_part_around(box, Photo(image, plates)) for box in boxes]


def _learnable(text: str) -> str:
    return text if len(text) <= MAX_CHARACTERS and set(text) <= INDEX.keys() else ""


def _part_around(box: Box, photo: Photo) -> Photo:
    """Keeps a large picture's memory in bounds."""
    width, height = LARGEST_PHOTO_PX
    scale = min(1, (WIDEST_PLATE_PX if photo.plates else width) / box.width)
    matrix = aim(box.centre, (width / 2, height / 2), scale)
    image = cut_window(photo.image, matrix, LARGEST_PHOTO_PX)
    plates = [replace(plate, corners=moved(plate.corners, matrix)) for plate in photo.plates]
    frame = Box.of_image(image)
    return Photo(image, tuple(p for p in plates if all(map(frame.contains, p.corners))))
