"""Frames of generated traffic. The same time always gives the same picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import cv2

from platewatch.models.training.synthesis.numbers import number_of
from platewatch.models.training.traffic.street import street
from platewatch.models.training.traffic.vehicles import (
    LEFT_LANE_M,
    RIGHT_LANE_M,
    Vehicle,
    drive_by,
    parked,
)
from platewatch.pipeline.alphabet import normalise
from platewatch.pipeline.geometry import Corners, Floats, Image

SIZE = (720, 576)
DEMO_HEADWAY_S = 3.5
DEMO_REGIONS = ("gb", "fr", "nl", "it", "es", "pl")
DEMO_REGULARS = ("AB12CDE", "LK70XPT", "GV19RSZ")
"""These come back, so that lists and a plate's history have something to show."""


@dataclass(frozen=True)
class Scene:
    vehicles: Sequence[Vehicle] = ()
    size: tuple[int, int] = SIZE

    def frame(self, time_s: float) -> Image:
        image = street(self.size).copy()
        for vehicle, place in self._far_to_near(time_s):
            vehicle.draw(image, place)
        return image

    def plates(self, time_s: float) -> list[tuple[str, Corners]]:
        """The text and corners of every plate, be it in the picture, hidden or past its edge."""
        return [
            (normalise(vehicle.text), vehicle.plate_corners(place, self.size))
            for vehicle, place in self._far_to_near(time_s)
        ]

    def vehicles_near(self, time_s: float) -> Sequence[Vehicle]:
        return self.vehicles

    def _far_to_near(self, time_s: float) -> list[tuple[Vehicle, Floats]]:
        places = [(vehicle, vehicle.place(time_s)) for vehicle in self.vehicles_near(time_s)]
        present = [(vehicle, place) for vehicle, place in places if place is not None]
        return sorted(present, key=lambda pair: -pair[1][2])


class DemoScene(Scene):
    """Endless traffic in two lanes."""

    def vehicles_near(self, time_s: float) -> Sequence[Vehicle]:
        newest = int(time_s / DEMO_HEADWAY_S) + 1
        return [_demo_vehicle(index) for index in range(max(0, newest - 3), newest + 1)]


def demo_scene(size: tuple[int, int] = SIZE) -> Scene:
    return DemoScene(size=size)


def still(text: str, size: tuple[int, int] = SIZE, region: str = "gb") -> Image:
    """A photograph of one car at the gate."""
    return Scene([parked(text, region=region)], size).frame(0)


def write_clip(path: Path, scene: Scene, duration_s: float, fps: float = 25) -> Path:
    """Motion JPEG for `.avi`, and otherwise MPEG-4: OpenCV cannot write H.264."""
    codec = "MJPG" if path.suffix == ".avi" else "mp4v"
    writer = cv2.VideoWriter(path, cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*codec), fps, scene.size)
    if not writer.isOpened():
        raise OSError(f"{path}: cannot write a video there")
    try:
        for index in range(round(duration_s * fps)):
            writer.write(scene.frame(index / fps))
    finally:
        writer.release()
    return path


def _demo_vehicle(index: int) -> Vehicle:
    rng = Random(index)
    region = rng.choice(DEMO_REGIONS)
    text = number_of(region, rng)
    if index % 5 == 0:
        text, region = DEMO_REGULARS[index // 5 % len(DEMO_REGULARS)], "gb"
    return drive_by(
        text,
        start_s=index * DEMO_HEADWAY_S - rng.uniform(1, 2),
        lane_m=(RIGHT_LANE_M, LEFT_LANE_M)[index % 2],
        region=region,
        duration_s=rng.uniform(5.5, 6.5),
        stop_s=rng.choice([0, 0.6, 1.2]),
    )
