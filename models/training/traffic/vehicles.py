"""Vehicles, their plates and their journeys."""

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from random import Random

import numpy as np

from platewatch.models.training.synthesis import colours
from platewatch.models.training.synthesis.blank import Blank
from platewatch.models.training.synthesis.numbers import with_gaps
from platewatch.models.training.synthesis.ornaments import country_band
from platewatch.models.training.synthesis.placing import paste
from platewatch.models.training.synthesis.plates import PlateArtist
from platewatch.models.training.synthesis.typefaces import TypeCase
from platewatch.models.training.synthesis.typesetting import RowStyle, press_row
from platewatch.models.training.traffic.bodywork import PLATE_CENTRE_M, PLATE_WIDTH_M, car
from platewatch.models.training.traffic.lens import fill, mix, panel, project
from platewatch.models.training.traffic.street import GARAGE_DARK, GARAGE_M
from platewatch.pipeline.geometry import Box, Corners, Floats, Image

LEFT_LANE_M, RIGHT_LANE_M = -1.1, 1.1
GATE_M = 12.0
"""The distance at which vehicles stop. At 720x576 a plate there is 106 px wide."""

OWN_LAYOUTS = {"ru", "us", "br"}

_PAINTS = [
    (52, 48, 186), (158, 92, 36), (226, 226, 224), (168, 164, 160), (72, 64, 60),
    (98, 118, 40), (44, 138, 226), (112, 58, 34), (188, 158, 104),
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Vehicle:
    text: str
    journey: tuple[tuple[float, float], ...]
    """Times, each with the distance from the camera then. Outside them it is not in the scene."""
    lane_m: float = RIGHT_LANE_M
    region: str = "gb"

    def place(self, time_s: float) -> Floats | None:
        times, distances = zip(*self.journey, strict=True)
        if not times[0] <= time_s <= times[-1]:
            return None
        return np.array([self.lane_m, 0, np.interp(time_s, times, distances)])

    def plate_corners(self, place: Floats, size: tuple[int, int]) -> Corners:
        rows, columns = plate_picture(self.text, self.region).shape[:2]
        half_width = PLATE_WIDTH_M / 2 * min(1, columns / rows / 3)
        half_height = half_width * rows / columns
        heights = PLATE_CENTRE_M - half_height, PLATE_CENTRE_M + half_height
        return project(place + panel((-half_width, half_width), heights, 0), size)

    def draw(self, image: Image, place: Floats) -> None:
        rng = Random(self.text)
        darkness = min(max((place[2] - GARAGE_M + 5) / 6, 0), 1)
        for points, colour in car(rng.choice(_PAINTS), rng.choice([1.42, 1.48, 1.6])):
            fill(image, place + points, mix(colour, GARAGE_DARK, darkness))
        plate = plate_picture(self.text, self.region)
        plate = (plate * (1 - darkness)).astype(np.uint8) if darkness else plate
        paste(image, plate, self.plate_corners(place, (image.shape[1], image.shape[0])))


def drive_by(
    text: str,
    start_s: float = 0,
    *,
    lane_m: float = RIGHT_LANE_M,
    region: str = "gb",
    duration_s: float = 3.5,
    stop_s: float = 0,
) -> Vehicle:
    """It leaves the garage, slows, stands at the gate for `stop_s`, and passes under the camera.

    Its plate is legible from about 40% to 75% of `duration_s`.
    """
    approach = [
        (share, GATE_M + 27 * (1 - share / 0.66) ** 2 + 5 * (0.66 - share))
        for share in np.linspace(0, 0.66, 12).tolist()
    ]
    departure = [(0.6601, GATE_M), (0.8, 9.5), (0.9, 6.4), (1, 2.0)]
    journey = [(start_s + share * duration_s, distance) for share, distance in approach]
    journey += [(start_s + stop_s + share * duration_s, distance) for share, distance in departure]
    return Vehicle(text, tuple(journey), lane_m, region)


def parked(
    text: str,
    start_s: float = 0,
    end_s: float = math.inf,
    *,
    lane_m: float = RIGHT_LANE_M,
    region: str = "gb",
    distance_m: float = GATE_M,
) -> Vehicle:
    return Vehicle(text, ((start_s, distance_m), (end_s, distance_m)), lane_m, region)


@lru_cache(maxsize=64)
def plate_picture(text: str, region: str) -> Image:
    """In one plain style, so that a test's result does not hang on a lucky draw."""
    rng = Random(0)
    if region in OWN_LAYOUTS:
        return PlateArtist(_type_case()).draw(rng, region, text).image
    blank = Blank(rng, _type_case(), (520, 112), 256)
    blank.fill(blank.whole, colours.YELLOW if region == "nl" else colours.WHITE)
    country_band(blank, Box(0, 0, 44, 112), region.upper())
    blank.press_rim(blank.whole, 2, 3)
    style = RowStyle(_type_case().pick(rng, "square"), gap=0.25)
    press_row(blank, Box(60, 17, 444, 78), with_gaps(text, region), style)
    blank.ink_pressed(colours.BLACK, wear=None, relief=0, boldness=0)
    return blank.image


@cache
def _type_case() -> TypeCase:
    return TypeCase(strokes_per_family=1)
