"""Made passes: a labelled photograph, moved through the view as its vehicle would move."""

from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from platewatch.pipeline.geometry import Box
from platewatch.pipeline.labels import read_labelled_images

SLOT_S = 4.0
VIEW = Box(0, 0, 720, 576)
LEAST_LEGIBLE_PX = 64
WIDTHS_PX = (90, 160)
"""A plate at its nearest is scaled into this range, if it is not in it already."""

Waypoint = tuple[float, float, float, float]
"""Seconds into the slot, the plate's centre, and its size as a share of that at its nearest."""


@dataclass(frozen=True, slots=True)
class Subject:
    photo: Path
    box: Box
    text: str


@dataclass(frozen=True, slots=True)
class Shot:
    subject: Subject
    waypoints: tuple[Waypoint, ...]

    def plate_box(self, time_s: float) -> Box | None:
        """Where the plate is in a 720x576 view, or beyond its edges."""
        times, *courses = zip(*self.waypoints, strict=True)
        if not times[0] <= time_s <= times[-1]:
            return None
        x, y, size = (float(np.interp(time_s, times, course)) for course in courses)
        width = size * min(max(self.subject.box.width, WIDTHS_PX[0]), WIDTHS_PX[1])
        height = width * self.subject.box.height / self.subject.box.width
        return Box(x - width / 2, y - height / 2, width, height)


def subjects(folder: Path) -> list[Subject]:
    """The photographs with just one legible plate, each text once, in a fixed shuffled order."""
    by_text = {}
    for image in read_labelled_images(folder):
        plate = image.plates[0] if len(image.plates) == 1 else None
        if plate and plate.text and plate.box and plate.box[2] >= LEAST_LEGIBLE_PX:
            by_text[plate.text] = Subject(image.path, Box(*plate.box), plate.text)
    return Random(0).sample(list(by_text.values()), len(by_text))


def any_shot(subject: Subject) -> Shot:
    rng = Random(subject.text)
    return Shot(subject, rng.choice([_crossing, _crossing, _approaching, _stopping])(rng))


def slow_shot(subject: Subject) -> Shot:
    """The plate is in view for the whole slot."""
    return Shot(subject, ((0, 90, 240, 1), (SLOT_S, 630, 400, 1)))


def _crossing(rng: Random) -> tuple[Waypoint, ...]:
    """The plate takes 1 to 2.4 s to cross the view."""
    reach = rng.choice([-1, 1]) * VIEW.width / rng.uniform(1, 2.4) * SLOT_S / 2
    y, drift = rng.uniform(220, 400), rng.uniform(-120, 120)
    return (0, 360 - reach, y - drift, 1), (SLOT_S, 360 + reach, y + drift, 1)


def _approaching(rng: Random) -> tuple[Waypoint, ...]:
    """At a steady speed, from a quarter of its size until it passes under the camera."""
    offset, start_s = rng.uniform(-180, 180), rng.uniform(0, 0.6)
    distances = np.linspace(4, 0.5, 36).tolist()
    return tuple(
        (start_s + (4 - distance) * 0.9, 360 + offset / distance, 40 + 440 / distance, 1 / distance)
        for distance in distances
    )


def _stopping(rng: Random) -> tuple[Waypoint, ...]:
    side, x, y = rng.choice([-1, 1]), rng.uniform(260, 460), rng.uniform(250, 420)
    offsets = {0: -900, 0.9: -260, 1.3: -50, 1.6: 0, 2.6: 0, 2.9: 60, 3.3: 300, SLOT_S: 900}
    return tuple((time_s, x + side * offset, y, 1) for time_s, offset in offsets.items())
