"""Scenes for the detector: photos at many scales, some with drawn plates and signs added."""

from dataclasses import dataclass, replace
from random import Random

import cv2
import numpy as np

from platewatch.models.training.classic.specimens import log_uniform
from platewatch.models.training.pictures import open_picture
from platewatch.models.training.synthesis.camera import degrade
from platewatch.models.training.synthesis.lookalikes import lookalike_text, paste_lookalike
from platewatch.models.training.synthesis.mounting import mount
from platewatch.models.training.synthesis.placing import random_pose
from platewatch.models.training.synthesis.plates import PlateArtist
from platewatch.pipeline.classic.lines import turned
from platewatch.pipeline.classic.regions import Pyramid, as_row, to_grey
from platewatch.pipeline.geometry import Box, Corners, Floats, Image
from platewatch.pipeline.labels import LabelledImage

PLATE_WIDTHS_PX = (52, 200)
MOST_ENLARGEMENT = 1.3
LEAST_PLATE_PX = 40
MOST_TILT_DEGREES = 26


@dataclass(frozen=True, slots=True, eq=False)
class BoxedScene:
    pyramid: Pyramid
    plates: Floats

    @classmethod
    def of(cls, image: Image, plates: list[Box]) -> "BoxedScene":
        rows = np.array([as_row(box) for box in plates], np.float32).reshape(-1, 4)
        return cls(Pyramid(to_grey(image)), rows)

    def nearest(self, boxes: Floats) -> tuple[Floats, Floats]:
        """For each box, the plate that it overlaps most, and their IoU."""
        if not len(self.plates):
            return boxes, np.zeros(len(boxes))
        ours, theirs = boxes[:, None], self.plates[None]
        reach = (ours[..., 2:] + theirs[..., 2:]) / 2 - np.abs(ours[..., :2] - theirs[..., :2])
        shared = reach.clip(0, np.minimum(ours[..., 2:], theirs[..., 2:])).prod(axis=2)
        ious = shared / (ours[..., 2:].prod(axis=2) + theirs[..., 2:].prod(axis=2) - shared)
        return self.plates[ious.argmax(axis=1)], ious.max(axis=1)


def is_scene(photo: LabelledImage) -> bool:
    """Not a crop, and not a street whose plates are all too small to read."""
    widths = [plate.box[2] if plate.box else 0 for plate in photo.plates]
    return max(widths, default=LEAST_PLATE_PX) >= LEAST_PLATE_PX


def rescaled(photo: LabelledImage, rng: Random) -> tuple[Image, list[Box]]:
    image, boxes = open_picture(photo.path), [plate.box for plate in photo.plates if plate.box]
    if not boxes:
        return image, []
    wanted_px = log_uniform(rng, *PLATE_WIDTHS_PX)
    scale = min(wanted_px / max(box[2] for box in boxes), rng.uniform(1, MOST_ENLARGEMENT))
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=method)
    return image, [Box(*(side * scale for side in box)) for box in boxes]


def staged(photo: LabelledImage, artist: PlateArtist, rng: Random) -> tuple[Image, list[Box]]:
    """A drawn plate over each real one, or anywhere if there is none, and lettering elsewhere."""
    image, boxes = rescaled(photo, rng)
    boxes = boxes or [_anywhere(image, rng)]
    sign = _posed(_anywhere(image, rng), rng.uniform(2, 6), rng)
    if not any(Box.around(sign).overlap(box) for box in boxes):
        paste_lookalike(image, sign, *lookalike_text(rng), artist.case, rng)
    drawn = []
    for box in boxes:
        plate = artist.draw(rng, rows=None, worn=True).image
        corners = _posed(box, plate.shape[1] / plate.shape[0], rng)
        _erase(image, box)
        mount(image, plate, corners, artist.case, rng)
        drawn.append(Box.around(corners))
    return degrade(image, rng, max(box.width for box in drawn) / 60, severity=0.6), drawn


def tilted(image: Image, plates: list[Box], rng: Random) -> tuple[Image, list[Box]]:
    """Photographers hold their cameras level, and installers cannot always."""
    degrees, whole = rng.uniform(-MOST_TILT_DEGREES, MOST_TILT_DEGREES), Box.of_image(image)
    matrix = cv2.getRotationMatrix2D(whole.centre, degrees, 1)
    boxes = [Box.around(cv2.transform(box.corners[None], matrix)[0]) for box in plates]
    return turned(image, degrees), [box for box in boxes if whole.contains(box.centre)]


def cropped(image: Image, plates: list[Box], rng: Random) -> tuple[Image, list[Box]]:
    """A picture of the largest plate and little else."""
    plate = max(plates, key=lambda box: box.area)
    width, height = (max(8, side * rng.uniform(0.95, 1.15)) for side in (plate.width, plate.height))
    crop = cv2.getRectSubPix(image, (round(width), round(height)), plate.centre)
    return crop, [replace(plate, x=(width - plate.width) / 2, y=(height - plate.height) / 2)]


def _anywhere(image: Image, rng: Random) -> Box:
    height, width = image.shape[:2]
    side = min(log_uniform(rng, *PLATE_WIDTHS_PX), width / 2, height)
    return Box(rng.uniform(0, width - side), rng.uniform(0, height - side / 2), side, side / 2)


def _posed(box: Box, aspect: float, rng: Random) -> Corners:
    corners: Corners = random_pose(rng, aspect, box.width) + np.array(box.centre, np.float32)
    return corners


def _erase(image: Image, box: Box) -> None:
    under = image[max(0, int(box.y)) : int(box.bottom), max(0, int(box.x)) : int(box.right)]
    if under.size:
        under[:] = cv2.blur(under, (under.shape[1], 3))
