"""Samples for the refiner and the reader: a plate or a false alarm, as a camera sees it."""

import math
from dataclasses import dataclass, replace
from random import Random
from typing import Any

import cv2
import numpy as np

from platewatch.models.training.neural.photos import aim, cut_window, moved
from platewatch.models.training.neural.studio import Studio, repeat_edges
from platewatch.models.training.synthesis.camera import degrade
from platewatch.models.training.synthesis.lookalikes import lookalike_text, paste_lookalike
from platewatch.models.training.synthesis.mounting import mount, paintwork
from platewatch.models.training.synthesis.placing import bowed, paste, random_pose
from platewatch.pipeline.alphabet import INDEX, MAX_CHARACTERS
from platewatch.pipeline.geometry import (
    Box,
    Corners,
    Floats,
    Image,
    part_of,
    side_lengths,
    view_to_image,
)

SIZE = (192, 128)
CENTRE = (SIZE[0] / 2, SIZE[1] / 2)
LARGEST_PLATE_PX = (144, 84)
REAL_SHARE = 0.24
LOOKALIKE_SHARE = 0.07
FALSE_ALARM_SHARE = 0.05
CLUTTER_SHARE = 0.03
TIGHT_CROP_CHANCE = 0.12
CUT_OFF_CHANCE = 0.04

UNKNOWN = -1
WHOLE_PLATE = Box(0, 0, 1, 1)


@dataclass(frozen=True, slots=True, eq=False)
class CloseUp:
    image: Image
    corners: Corners
    text: str = ""
    upper_centres: Floats | None = None
    """Where the characters of an upper row are in the image, if that is known."""
    corner_weight: float = 0
    """How far to trust `corners`. At 0 they are only those of the plate's box."""
    is_plate: bool = True
    is_whole: bool = True
    lettering: Box = WHOLE_PLATE
    """Where the number is, in shares of the plate."""


def closeup_sample(studio: Studio, rng: Random) -> dict[str, Any]:
    shot = _any_closeup(studio, rng)
    if rng.random() < TIGHT_CROP_CHANCE:
        shot = _cropped_tight(shot, rng)
    elif shot.is_plate and rng.random() < CUT_OFF_CHANCE:
        shot = _cut_off(shot, rng)
    indices = [INDEX[character] for character in shot.text]
    upper_centres = np.zeros((MAX_CHARACTERS, 2), np.float32)
    if shot.upper_centres is not None:
        upper_centres[: len(shot.upper_centres)] = shot.upper_centres
    return {
        "image": shot.image,
        "corners": shot.corners.astype(np.float32),
        "text": np.array(indices + [0] * (MAX_CHARACTERS - len(indices))),
        "length": len(indices),
        "upper_length": UNKNOWN if shot.upper_centres is None else len(shot.upper_centres),
        "upper_centres": upper_centres,
        "lettering": np.array([shot.lettering.x, shot.lettering.right], np.float32),
        "corner_weight": np.float32(shot.corner_weight),
        "is_plate": shot.is_plate,
        "is_whole": shot.is_plate and shot.is_whole,
    }


def _any_closeup(studio: Studio, rng: Random) -> CloseUp:
    makers = [_real, _false_alarm, _lookalike, _clutter, synthetic_closeup]
    shares = [
        REAL_SHARE * bool(studio.plates),
        FALSE_ALARM_SHARE * bool(studio.false_alarms),
        LOOKALIKE_SHARE,
        CLUTTER_SHARE,
    ]
    return rng.choices(makers, [*shares, 1 - sum(shares)])[0](studio, rng)


def synthetic_closeup(studio: Studio, rng: Random) -> CloseUp:
    plate = studio.artist.draw(rng, rows=None, worn=True)
    height, width = plate.image.shape[:2]
    corners = _pose(rng, width / height, narrowest_px=30 + 8 * width / height)
    image = studio.backdrop(rng, SIZE, Box.around(corners) if rng.random() < 0.7 else None)
    mount(image, plate.image, corners, studio.artist.case, rng)
    if rng.random() < 0.15:
        image = bowed(image, corners, rng.gauss(0.012, 0.015) * side_lengths(corners)[0])
    lettering = Box.around(
        np.vstack([box.corners for box in plate.character_boxes]) / (width, height)
    )
    character_px = (
        np.median([box.width for box in plate.character_boxes]) / width * side_lengths(corners)[0]
    )
    image = degrade(image, rng, detail_px=max(1.0, float(character_px) / 4.5))
    centres = np.array([[box.centre for box in plate.character_boxes]])
    in_image = cv2.perspectiveTransform(centres, view_to_image(corners, (width, height)))
    upper_centres = in_image[0, : plate.upper_length]
    return CloseUp(image, corners, plate.text, upper_centres, corner_weight=1, lettering=lettering)


def _real(studio: Studio, rng: Random) -> CloseUp:
    photo, plate = studio.real_plate(rng)
    box = Box.around(plate.corners)
    largest = min(1.3, LARGEST_PLATE_PX[0] / box.width, LARGEST_PLATE_PX[1] / box.height)
    scale = largest * rng.choice([1, rng.uniform(min(1, 64 / (box.width * largest)), 1)])
    # Turning a box would loosen it.
    matrix = aim(box.centre, CENTRE, scale, rng.gauss(0, 5 if plate.has_corners else 0.7))
    image = cut_window(photo.image, matrix, SIZE)
    if rng.random() < 0.75:
        image = degrade(image, rng, box.width * scale / 45, severity=rng.uniform(0.3, 0.85))
    return CloseUp(
        image, moved(plate.corners, matrix), plate.text, corner_weight=0.3 * plate.has_corners
    )


def _false_alarm(studio: Studio, rng: Random) -> CloseUp:
    photo, box = rng.choice(studio.false_alarms)
    largest = min(LARGEST_PLATE_PX[0] / box.width, LARGEST_PLATE_PX[1] / box.height)
    matrix = aim(box.centre, CENTRE, largest * rng.uniform(0.5, 1), rng.gauss(0, 3))
    image = degrade(cut_window(photo.image, matrix, SIZE), rng, severity=0.4)
    return CloseUp(image, moved(box.corners, matrix), is_plate=False)


def _lookalike(studio: Studio, rng: Random) -> CloseUp:
    text, on_panel = lookalike_text(rng)
    corners = _pose(rng, min(9, max(1.6, len(text) * rng.uniform(0.4, 0.7))), narrowest_px=50)
    image = studio.backdrop(rng, SIZE)
    paste_lookalike(image, corners, text, on_panel, studio.artist.case, rng)
    if len(text) > 11 and rng.random() < 0.4:  # the finder may box only part of a long line
        left = rng.uniform(0, 0.45)
        corners = part_of(corners, left, 0, left + 0.55, 1)
    return CloseUp(degrade(image, rng, detail_px=2), corners, is_plate=False)


def _clutter(studio: Studio, rng: Random) -> CloseUp:
    """The most lettering-like patch of a backdrop: a grille, a lamp, a real sign."""
    image = studio.backdrop(rng, SIZE)
    width = rng.uniform(40, 130)
    size = (round(width), round(width / rng.uniform(1.8, 4.7)))
    strokes = cv2.blur(np.abs(cv2.Sobel(image[..., 1], cv2.CV_32F, 1, 0)), size)
    _, _, _, (x, y) = cv2.minMaxLoc(strokes[32:-32, 48:-48])
    box = Box(x + 48 - size[0] / 2, y + 32 - size[1] / 2, *size)
    return CloseUp(degrade(image, rng, severity=0.5), box.corners, is_plate=False)


def _pose(rng: Random, aspect: float, narrowest_px: float) -> Corners:
    widest = math.log(LARGEST_PLATE_PX[0])
    corners = random_pose(
        rng, aspect, math.exp(rng.triangular(math.log(narrowest_px), widest, widest - 0.55))
    )
    return corners * min(1, LARGEST_PLATE_PX[1] / Box.around(corners).height) + CENTRE


def _cropped_tight(shot: CloseUp, rng: Random) -> CloseUp:
    """A picture of the plate alone, perhaps without its rim."""
    number = shot.lettering
    left, top = rng.uniform(-0.06, number.x * 0.8), rng.uniform(-0.12, number.y * 0.6)
    right, bottom = (
        1 - rng.uniform(-0.06, (1 - number.right) * 0.8),
        1 - rng.uniform(-0.12, (1 - number.bottom) * 0.6),
    )
    frame = Box.around(part_of(shot.corners, left, top, right, bottom))
    return replace(shot, image=repeat_edges(shot.image, frame))


def _cut_off(shot: CloseUp, rng: Random) -> CloseUp:
    """A plate that the picture's edge, or something in front, has cost a character or more."""
    number = shot.lettering
    lost = rng.uniform(0.16 if number is WHOLE_PLATE else 0.08, 0.55) * number.width
    left, right = (number.x + lost, 3.0) if rng.random() < 0.5 else (-2.0, number.right - lost)
    if rng.random() < 0.6:
        sides = part_of(shot.corners, max(left, -0.3), 0.5, min(right, 1.3), 0.51)
        image = repeat_edges(shot.image, replace(Box.around(sides), y=0, height=SIZE[1]))
    else:
        image = shot.image.copy()
        hidden = (-0.3, left) if left > 0 else (right, 1.3)
        paste(image, paintwork(rng), part_of(shot.corners, hidden[0], -1, hidden[1], 2))
    return replace(shot, image=image, text="", is_whole=False, corner_weight=shot.corner_weight / 3)
