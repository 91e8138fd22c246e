"""Samples for the finder: parts of scenes, at the scale that it sees them."""

import math
from random import Random
from typing import Any

import cv2
import numpy as np

from platewatch.models.training.neural.dataset import aim, cut_window, moved, slid_inside
from platewatch.models.training.neural.materials import Materials, harmed
from platewatch.models.training.synthesis.lookalikes import lookalike_text, paste_lookalike
from platewatch.models.training.synthesis.mounting import lettering_beside, mount, mount_neighbour
from platewatch.models.training.synthesis.placing import paste, random_pose
from platewatch.pipeline.geometry import Box, Corners, Image, side_lengths

SIZE = (256, 192)
PLATE_WIDTHS_PX = (14, 150)
MOST_PLATES = 8
REAL_SHARE = 0.55
ROLLED_CHANCE = 0.2
MOST_ROLL_DEGREES = 55
NOWHERE = -999


def patch_sample(materials: Materials, rng: Random) -> dict[str, Any]:
    is_real = materials.real.scenes and rng.random() < REAL_SHARE
    image, plates = _real(materials, rng) if is_real else _synthetic(materials, rng)
    plates = [plate for plate in plates if Box(0, 0, *SIZE).shared_area(Box.around(plate))]
    if len(plates) == 1:
        plates += _neighbours(image, plates[0], materials, rng)
    for _ in range(rng.choice([0, 0, 1, 2])):
        _add_distraction(image, plates, materials, rng)
    if len(plates) == 1 and rng.random() < 0.08:
        image = _cropped(image, Box.around(plates[0]), rng)
    corners = np.full((MOST_PLATES, 4, 2), NOWHERE, np.float32)
    for index, plate in enumerate(plates[:MOST_PLATES]):
        corners[index] = plate
    narrowest = min((side_lengths(plate)[0] for plate in plates), default=60)
    image = harmed(image, rng, min(10, narrowest / 8), rng.uniform(0.3, 1))
    return {"image": image, "corners": corners}


def _real(materials: Materials, rng: Random) -> tuple[Image, list[Corners]]:
    photo = rng.choice(materials.real.scenes)
    if not photo.plates or rng.random() < 0.15:
        subject, scale = Box.of_image(photo.image), rng.uniform(0.4, 1.4)
    else:
        subject = Box.around(rng.choice(photo.plates).corners)
        scale = min(2.0, max(0.25, _plate_width(rng) / subject.width))
    matrix = aim(subject.centre, _any_point(rng), scale, _roll(rng))
    matrix[0] *= rng.uniform(0.8, 1.1)  # some cameras squeeze their picture
    matrix = slid_inside(matrix, photo.image, SIZE)
    return cut_window(photo.image, matrix, SIZE), [moved(p.corners, matrix) for p in photo.plates]


def _synthetic(materials: Materials, rng: Random) -> tuple[Image, list[Corners]]:
    drawn = [materials.any_plate(rng) for _ in range(rng.choice([1, 1, 2, 3]))]
    poses = [_pose(rng, plate.aspect) for plate in drawn]
    image = materials.backdrop(rng, SIZE, Box.around(poses[0]) if rng.random() < 0.75 else None)
    plates: list[Corners] = []
    for plate, corners in zip(drawn, poses, strict=True):
        # Away from a car, a plate too small to show its characters is any pale patch.
        if not plates or (_is_clear(corners, plates) and side_lengths(corners)[0] > 26):
            if rng.random() < 0.8:
                mount(image, plate.image, corners, materials.case, rng)
            else:
                paste(image, plate.image, corners)
            plates.append(corners)
    return image, plates


def _neighbours(image: Image, plate: Corners, materials: Materials, rng: Random) -> list[Corners]:
    if rng.random() < 0.28:
        for _ in range(rng.randint(1, 2)):
            lettering_beside(image, plate, materials.case, rng)
    elif rng.random() < 0.22:
        return [mount_neighbour(image, materials.any_plate(rng).image, plate, rng)]
    return []


def _add_distraction(
    image: Image, plates: list[Corners], materials: Materials, rng: Random
) -> None:
    """Some lettering, or something that an earlier finder took for a plate."""
    if materials.real.false_alarms and rng.random() < 0.3:
        photo = rng.choice(materials.real.false_alarms)
        matrix = aim(Box.of_image(photo.image).centre, _any_point(rng), rng.uniform(0.3, 0.8))
        place = moved(Box.of_image(photo.image).corners, matrix)
        if not any(Box.around(place).shared_area(Box.around(plate)) for plate in plates):
            paste(image, photo.image, place)
        return
    text, on_panel = lookalike_text(rng)
    corners = _pose(rng, min(12, max(1.6, len(text) * rng.uniform(0.4, 0.7))))
    if _is_clear(corners, plates):
        paste_lookalike(image, corners, text, on_panel, materials.case, rng)


def _is_clear(corners: Corners, plates: list[Corners]) -> bool:
    """Whether what is pasted there, with the paintwork around it, leaves the plates in view."""
    centre = corners.mean(axis=0)
    reach = Box.around(centre + (corners - centre) * (2.2, 4))
    return not any(reach.shared_area(Box.around(plate)) for plate in plates)


def _cropped(image: Image, plate: Box, rng: Random) -> Image:
    """How a picture of the plate alone looks to the finder: its edge pixels go on."""
    margins = rng.uniform(-0.02, 0.15) * plate.width, rng.uniform(-0.05, 0.3) * plate.height
    frame = plate.grown(*margins).clipped_to(image)
    left, top, right, bottom = map(int, (frame.x, frame.y, frame.right, frame.bottom))
    borders = top, SIZE[1] - bottom, left, SIZE[0] - right
    return cv2.copyMakeBorder(image[top:bottom, left:right], *borders, cv2.BORDER_REPLICATE)


def _plate_width(rng: Random) -> float:
    narrowest, widest = np.log(PLATE_WIDTHS_PX)
    return math.exp(rng.uniform(narrowest, widest))


def _any_point(rng: Random) -> tuple[float, float]:
    return rng.uniform(0.08, 0.92) * SIZE[0], rng.uniform(0.06, 0.94) * SIZE[1]


def _roll(rng: Random) -> float:
    is_rolled = rng.random() < ROLLED_CHANCE
    return rng.uniform(-MOST_ROLL_DEGREES, MOST_ROLL_DEGREES) if is_rolled else rng.gauss(0, 3)


def _pose(rng: Random, aspect: float) -> Corners:
    corners = random_pose(rng, aspect, _plate_width(rng))
    return moved(corners, aim((0, 0), _any_point(rng), 1, 0.7 * _roll(rng)))
