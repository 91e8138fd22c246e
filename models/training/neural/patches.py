"""Samples for the finder: parts of scenes, at the scale that it sees them."""

import math
from random import Random
from typing import Any

import numpy as np

from platewatch.models.training.neural.photos import Photo, aim, cut_window, moved, slid_inside
from platewatch.models.training.neural.studio import Studio, repeat_edges
from platewatch.models.training.synthesis.camera import degrade
from platewatch.models.training.synthesis.lookalikes import lookalike_text, paste_lookalike
from platewatch.models.training.synthesis.mounting import mount
from platewatch.models.training.synthesis.placing import random_pose
from platewatch.pipeline.geometry import Box, Corners, Image
from platewatch.pipeline.neural.inputs import CELL_PX

SIZE = (256, 192)
PLATE_WIDTHS_PX = (17, 160)
REAL_SHARE = 0.6
FALSE_ALARM_SHARE = 0.12
IGNORED = -1


def patch_sample(studio: Studio, rng: Random) -> dict[str, Any]:
    is_real = studio.scenes and rng.random() < REAL_SHARE
    image, boxes = _real(studio, rng) if is_real else _synthetic(studio, rng)
    for _ in range(rng.choice([0, 0, 1, 2])):
        _add_lookalike(image, boxes, studio, rng)
    if len(boxes) == 1 and rng.random() < 0.1:
        image = repeat_edges(image, _crop_around(boxes[0], rng))
    narrowest = min((box.width for box in boxes), default=60)
    image = degrade(image, rng, min(2.5, narrowest / 40), severity=rng.uniform(0.2, 0.9))
    return {"image": image, **_targets(boxes)}


def _real(studio: Studio, rng: Random) -> tuple[Image, list[Box]]:
    photo, subject, scale = _real_subject(studio, rng)
    matrix = aim(subject.centre, _any_point(rng), scale, rng.gauss(0, 3))
    matrix[0] *= rng.uniform(0.8, 1.1)  # some cameras squeeze their picture
    matrix = slid_inside(matrix, photo.image, SIZE)
    boxes = [Box.around(moved(plate.corners, matrix)) for plate in photo.plates]
    return cut_window(photo.image, matrix, SIZE), boxes


def _real_subject(studio: Studio, rng: Random) -> tuple[Photo, Box, float]:
    """What a patch shows, and at what scale."""
    if studio.false_alarms and rng.random() < FALSE_ALARM_SHARE:
        return *rng.choice(studio.false_alarms), rng.uniform(0.35, 0.8)
    photo = rng.choice(studio.scenes)
    if not photo.plates or rng.random() < 0.15:
        return photo, Box.of_image(photo.image), rng.uniform(0.3, 1.1)
    plate = Box.around(rng.choice(photo.plates).corners)
    return photo, plate, min(2.0, max(0.22, _plate_width(rng) / plate.width))


def _synthetic(studio: Studio, rng: Random) -> tuple[Image, list[Box]]:
    plates = [
        studio.artist.draw(rng, rows=None, worn=True).image for _ in range(rng.choice([1, 1, 2]))
    ]
    poses = [_pose(rng, plate.shape[1] / plate.shape[0]) for plate in plates]
    image = studio.backdrop(rng, SIZE, Box.around(poses[0]) if rng.random() < 0.7 else None)
    boxes: list[Box] = []
    for plate, corners in zip(plates, poses, strict=True):
        if _is_clear(corners, boxes):
            mount(image, plate, corners, studio.artist.case, rng)
            boxes.append(Box.around(corners))
    return image, boxes


def _add_lookalike(image: Image, plates: list[Box], studio: Studio, rng: Random) -> None:
    text, on_panel = lookalike_text(rng)
    corners = _pose(rng, min(12, max(1.6, len(text) * rng.uniform(0.4, 0.7))))
    if _is_clear(corners, plates):
        paste_lookalike(image, corners, text, on_panel, studio.artist.case, rng)


def _is_clear(corners: Corners, plates: list[Box]) -> bool:
    """Whether what is pasted there, with the paintwork around it, leaves the plates in view."""
    centre = corners.mean(axis=0)
    reach = Box.around(centre + (corners - centre) * (2.2, 4))
    return not any(reach.shared_area(plate) for plate in plates)


def _crop_around(box: Box, rng: Random) -> Box:
    side, above = rng.uniform(-0.02, 0.15) * box.width, rng.uniform(-0.05, 0.3) * box.height
    return Box(box.x - side, box.y - above, box.width + 2 * side, box.height + 2 * above)


def _plate_width(rng: Random) -> float:
    narrowest, widest = np.log(PLATE_WIDTHS_PX)
    return math.exp(rng.uniform(narrowest, widest))


def _any_point(rng: Random) -> tuple[float, float]:
    return rng.uniform(0.05, 0.95) * SIZE[0], rng.uniform(0.03, 0.97) * SIZE[1]


def _pose(rng: Random, aspect: float) -> Corners:
    return random_pose(rng, aspect, _plate_width(rng)) + _any_point(rng)


def _targets(boxes: list[Box]) -> dict[str, Any]:
    """Cells near a plate's centre should find it. Its other cells may do as they like."""
    ys, xs = np.mgrid[: SIZE[1] // CELL_PX, : SIZE[0] // CELL_PX] + 0.5
    is_plate = np.zeros(xs.shape, np.float32)
    regression = np.zeros((4, *xs.shape), np.float32)
    frame = Box(0, 0, *SIZE)
    for box in sorted(boxes, key=lambda box: -box.area):
        dx, dy = box.centre[0] / CELL_PX - xs, box.centre[1] / CELL_PX - ys
        width, height = max(box.width, 1) / CELL_PX, max(box.height, 1) / CELL_PX
        distance = np.maximum(abs(dx) / max(0.65, width / 7), abs(dy) / max(0.65, height / 7))
        is_fair = PLATE_WIDTHS_PX[0] * 0.9 < box.width < PLATE_WIDTHS_PX[1] * 1.1
        is_fair &= frame.shared_area(box) > 0.7 * box.area
        inside = (abs(dx) < width / 2 + 0.5) & (abs(dy) < height / 2 + 0.5)
        is_plate[(distance < 1.6 if is_fair else inside) & (is_plate == 0)] = IGNORED
        if is_fair:
            is_plate[distance < 1] = 1
            sizes = np.broadcast_to(np.log([width, height])[:, None, None], (2, *xs.shape))
            regression[:, distance < 1.6] = np.vstack([[dx, dy], sizes])[:, distance < 1.6]
    return {"is_plate": is_plate, "box": regression}
