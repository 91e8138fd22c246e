"""An episode made of real photographs, for the real networks."""

from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from random import Random

import cv2
import numpy as np
from rapidfuzz.distance import Hamming

from benchmarks.video.shots import Subject, subjects
from platewatch.app.stills.images import read_image
from platewatch.models.training.synthesis.placing import paste
from platewatch.models.training.traffic.vehicles import plate_picture
from platewatch.pipeline.alphabet import fold_twins
from platewatch.pipeline.geometry import Box, Image, crop
from platewatch.pipeline.labels import read_labelled_images
from platewatch.pipeline.recognizer import Recognizer
from tests.support.traffic.episodes import FRAME, Actor, Episode, Kind

SIZE = FRAME.width, FRAME.height
SHUTTER_S = 1 / 250
SENSOR_NOISE = 3
SETS = ("eu", "ru", "br")


class PhotographedCamera:
    """Each vehicle is a photograph with its own plate. A fleet is one, with plates drawn on."""

    def __init__(self, episode: Episode, recognizer: Recognizer, test_data: Path) -> None:
        rng, self.recognizer = Random(episode.seed), recognizer
        cars, streets = _photographs(test_data)
        texts = list(dict.fromkeys(vehicle.text for vehicle in episode.vehicles))
        is_fleet = len(texts) > 1 and Hamming.distance(*texts[:2]) == 1
        cast = dict(zip(texts, rng.sample(cars, len(texts)), strict=True))
        self._looks: dict[Actor, tuple[Image, Box]] = {}
        for actor in episode.actors:
            if actor.kind != Kind.VEHICLE:
                self._looks[actor] = _photo(rng.choice(streets)), Box(200, 200, 50, 10)
            elif is_fleet:
                self._looks[actor] = _with_plate(cast[texts[0]], actor.text)
            else:
                subject = cast[actor.text]
                self._looks[replace(actor, text=subject.text)] = _photo(subject.photo), subject.box
        self.episode = replace(episode, actors=list(self._looks))
        # The lower part of a street is mostly road.
        street = _photo(rng.choice(streets))
        self._ground = cv2.resize(street[len(street) // 2 :], SIZE)
        self._tried: set[tuple[Box | None, float]] = set()

    def frame(self, time_s: float) -> Image:
        image = self._ground.copy()
        for actor, plate in self.episode.cast(time_s):
            if actor.kind in (Kind.SIGN, Kind.CAPTION):
                _letter(image, actor.text_at(time_s), plate, actor.kind)
            elif actor.body(plate).shared_area(FRAME):
                self._draw(image, actor, plate, actor.plate_at(time_s + SHUTTER_S) or plate)
        noise = _noises()[round(time_s * self.episode.fps) % len(_noises())]
        light = self.episode.brightness(time_s)
        return cv2.addWeighted(image, light, noise, 1, -128)

    def reads_as_still(self, actor: Actor, time_s: float) -> bool:
        view = actor.plate_at(time_s), round(self.episode.brightness(time_s), 1)
        if view in self._tried:
            return False
        self._tried.add(view)
        plates = self.recognizer.recognize(self.frame(time_s))
        sure = [fold_twins(plate.text) for plate in plates if plate.confidence >= 0.9]
        return fold_twins(actor.text) in sure

    def _draw(self, image: Image, actor: Actor, plate: Box, later: Box) -> None:
        photo, source = self._looks[actor]
        scale, shown = plate.width / source.width, actor.body(plate).clipped_to(image)
        while scale < 0.6:  # warping does not filter
            photo, scale = cv2.pyrDown(photo), 2 * scale
        x, y = (centre * plate.width / source.width for centre in source.centre)
        across, down = plate.centre[0] - x - shown.x, plate.centre[1] - y - shown.y
        part = crop(image, shown)
        matrix = np.array([[scale, 0, across], [0, scale, down]])
        drawn = cv2.warpAffine(photo, matrix, part.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        smear = np.abs(np.subtract(later.centre, plate.centre)).clip(0, 8)
        part[:] = cv2.blur(drawn, (1 + smear.round()).astype(int).tolist())


def _letter(image: Image, text: str, box: Box, kind: Kind) -> None:
    paper, ink = (235, 20) if kind == Kind.SIGN else (0, 255)
    crop(image, box.grown(4, 4))[:] = paper
    (width, _), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_DUPLEX, 1, 2)
    place, scale = (round(box.x), round(box.bottom - 3)), box.width / width
    cv2.putText(image, text, place, cv2.FONT_HERSHEY_DUPLEX, scale, (ink,) * 3, 1, cv2.LINE_AA)


def _with_plate(subject: Subject, text: str) -> tuple[Image, Box]:
    photo = _photo(subject.photo).copy()
    paste(photo, plate_picture(text, "gb"), subject.box.corners)
    return photo, subject.box


@cache
def _photographs(test_data: Path) -> tuple[list[Subject], list[Path]]:
    cars = [subject for name in SETS for subject in subjects(test_data / name)]
    return cars, [image.path for image in read_labelled_images(test_data / "no-plates")]


@lru_cache(maxsize=16)
def _photo(path: Path) -> Image:
    return read_image(path)


@cache
def _noises() -> list[Image]:
    rng = np.random.default_rng(0)
    shape = FRAME.height, FRAME.width, 3
    return [rng.normal(128, SENSOR_NOISE, shape).round().astype(np.uint8) for _ in range(7)]
