"""Fixes a plate to a vehicle: paintwork, a holder, and the shadow of what overhangs it."""

from random import Random

import cv2
import numpy as np

from platewatch.models.training.synthesis import colours
from platewatch.models.training.synthesis.blank import set_line
from platewatch.models.training.synthesis.ornaments import gradient, made_up_phrase
from platewatch.models.training.synthesis.placing import paste
from platewatch.models.training.synthesis.typefaces import TypeCase
from platewatch.pipeline.geometry import Corners, Image, part_of, side_lengths


def mount(scene: Image, plate: Image, corners: Corners, case: TypeCase, rng: Random) -> None:
    width, height = side_lengths(corners)
    if rng.random() < 0.45:
        side, above, below = rng.uniform(0.03, 0.6), rng.uniform(0.1, 1.2), rng.uniform(0.1, 1.2)
        paste(scene, paintwork(rng), part_of(corners, -side, -above, 1 + side, 1 + below))
    if rng.random() < 0.5:
        side = rng.uniform(0.005, 0.035)
        rim = side * width / height
        _holder(scene, part_of(corners, -side, -rim, 1 + side, 1 + rim), case, rng)
    paste(scene, _lit(plate, rng), corners)


def paintwork(rng: Random) -> Image:
    """A bumper or tailgate: one colour in bands of light and shade."""
    paint = rng.choice([colours.WHITE, colours.BLACK, colours.GREY, colours.any_colour(rng)])
    shades = [rng.choice([1, 1, rng.uniform(0.2, 1.1)]) for _ in range(rng.randint(2, 14))]
    bands: Image = np.clip(np.outer(shades, paint), 0, 255).astype(np.uint8)
    return cv2.resize(bands[:, None], (48, 48))


def _holder(scene: Image, corners: Corners, case: TypeCase, rng: Random) -> None:
    colour = colours.varied(
        rng, rng.choice([colours.BLACK, colours.BLACK, colours.GREY, colours.WHITE])
    )
    has_strip = rng.random() < 0.5
    bottom = 1 + has_strip * rng.uniform(0.1, 0.22)
    paste(scene, cv2.resize(gradient(colour), (48, 24)), part_of(corners, 0, 0, 1, bottom))
    if has_strip:
        advert = set_line(case.pick_for_print(rng), made_up_phrase(rng), 8)
        ink = cv2.resize(
            gradient(colours.any_colour(rng) if colour[0] > 99 else colours.WHITE),
            advert.shape[::-1],
        )
        paste(scene, ink, part_of(corners, 0.15, 0.99, 0.85, bottom - 0.03), advert)


def _lit(plate: Image, rng: Random) -> Image:
    height, width = plate.shape[:2]
    light = np.full((24, 48), rng.choice([1, rng.uniform(0.5, 1)]), np.float32)
    if rng.random() < 0.25:
        depth, slope = rng.uniform(3, 15), rng.gauss(0, 4)
        shadow = np.array([(0, 0), (48, 0), (48, depth + slope), (0, depth - slope)], np.int32)
        cv2.fillPoly(light, [shadow], float(light[0, 0]) * rng.uniform(0.3, 0.75))
    shading = cv2.cvtColor(cv2.resize(light, (width, height)), cv2.COLOR_GRAY2BGR)
    return cv2.multiply(plate, shading, dtype=cv2.CV_8U)
