"""Real pictures as training holds them, and the one file in which they travel to a GPU."""

import json
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np

from platewatch.pipeline.geometry import Box, Corners, Image

CLOSE_UP_PX = (256, 160)
LARGEST_PLATE_PX = (160, 96)
"""In a close-up."""

_WEBP_QUALITY = {"scenes": 55, "plates": 75, "false_alarms": 65}


@dataclass(frozen=True, slots=True, eq=False)
class RealPlate:
    corners: Corners
    corner_weight: float = 0
    """How far to trust `corners`. At 0 they are only those of the plate's box."""
    text: str = ""

    def moved(self, matrix: Corners) -> "RealPlate":
        return RealPlate(moved(self.corners, matrix), self.corner_weight, self.text)


@dataclass(frozen=True, slots=True, eq=False)
class Photo:
    image: Image
    plates: tuple[RealPlate, ...]


@dataclass(frozen=True, slots=True)
class RealPictures:
    scenes: list[Photo] = field(default_factory=list)
    """Whole pictures, at about the scale at which the finder sees them."""
    plates: list[Photo] = field(default_factory=list)
    """A close-up of each plate."""
    false_alarms: list[Photo] = field(default_factory=list)
    """A close-up of each thing that the detector took for a plate."""

    def save(self, path: Path) -> None:
        with zipfile.ZipFile(path, "w") as archive:
            for kind, quality in _WEBP_QUALITY.items():
                photos: list[Photo] = getattr(self, kind)
                labels = [
                    [(p.corners.tolist(), p.corner_weight, p.text) for p in photo.plates]
                    for photo in photos
                ]
                write_labelled(archive, kind, [photo.image for photo in photos], labels, quality)

    @classmethod
    def load(cls, path: Path) -> Self:
        def photo(image: Image, labels: list[Any]) -> Photo:
            plates = (RealPlate(np.array(corners, np.float32), *rest) for corners, *rest in labels)
            return Photo(image, tuple(plates))

        return cls(*([photo(*both) for both in read_labelled(path, k)] for k in _WEBP_QUALITY))


def write_labelled(
    archive: zipfile.ZipFile, kind: str, images: list[Image], labels: list[Any], quality: int
) -> None:
    archive.writestr(f"{kind}.json", json.dumps(labels), zipfile.ZIP_DEFLATED)
    for index, image in enumerate(images):
        _, webp = cv2.imencode(".webp", image, [cv2.IMWRITE_WEBP_QUALITY, quality])
        archive.writestr(f"{kind}/{index}.webp", webp.tobytes())


def read_labelled(path: Path, kind: str) -> list[tuple[Image, Any]]:
    def decoded(file: bytes) -> Image:
        return np.asarray(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR))

    with zipfile.ZipFile(path) as archive, ThreadPoolExecutor() as pool:
        labels = json.loads(archive.read(f"{kind}.json"))
        files = [archive.read(f"{kind}/{index}.webp") for index in range(len(labels))]
        return list(zip(pool.map(decoded, files), labels, strict=True))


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
