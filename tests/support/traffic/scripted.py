"""Cheap pictures of an episode, and stand-ins for the networks that err as the networks do.

Vehicles are blocks of grey, so that motion and hiding are real. A plate's pixels hold its actor's
number in their red channel, so that the stand-ins see only what the picture shows of it.
"""

import math
from functools import lru_cache
from random import Random

import cv2
import numpy as np

from platewatch.pipeline.alphabet import ALPHABET, DIGITS
from platewatch.pipeline.engine import Detection, Engine, Reading
from platewatch.pipeline.formats.decoder import Decoder
from platewatch.pipeline.geometry import Box, crop
from platewatch.pipeline.recognizer import Recognizer
from platewatch.pipeline.vehicle import Color, Vehicle, VehicleGuess
from tests.support.traffic.episodes import FRAME, LETTERS, Kind

CONFUSED = dict(zip(LETTERS + DIGITS, "48G0FECNUXENMRB57VYMKV2D7Z8AS5TB8", strict=True))
CLEAREST = 28
"""The mean log odds of a character on a large, sharp, well-lit plate."""
OVERCONFIDENCE = 1.2
SHARED_ERROR = 0.6
"""How much of a character's error is the same in every frame."""


class ScriptedCamera:
    """It is also the detector, the reader and the vehicle network."""

    def __init__(self, episode):
        self.episode = episode
        self.recognizer = Recognizer(Engine(self, self), _decoder(), vehicles=self)
        self.reads = 0
        self._lettered = [actor for actor in episode.actors if actor.text]
        self._time_s = 0.0
        self._latest = None, None
        self._times = {}

    def frame(self, time_s):
        cast, light = self.episode.cast(time_s), round(self.episode.brightness(time_s), 2)
        if self._latest[0] != (cast, light):
            self._latest = (cast, light), self._draw(cast, light)
        self._time_s = self._times[id(self._latest[1])] = time_s
        return self._latest[1]

    def detect(self, image):
        marks = cv2.extractChannel(image, 2)
        found = []
        for mark in np.flatnonzero(np.bincount(marks[::4, ::8].ravel())[1:]).tolist():
            actor, box = self._lettered[mark], Box(*cv2.boundingRect(np.uint8(marks == mark + 1)))
            rng = self._rng(actor, self._time_s, "detect")
            chance = min(0.97, 8 * self._quality(actor, self._time_s))
            if box.width >= 28 and box.height >= 6 and rng.random() < chance:
                slack = 0.1 if rng.random() < 0.03 else 0.015
                left, top, right, bottom = (abs(rng.gauss(0, slack)) * box.width for _ in range(4))
                size = box.width + left + right, box.height + top + bottom
                found.append(Detection(Box(box.x - left, box.y - top, *size).corners, chance))
        return found

    def read(self, image, corners):
        self.reads += 1
        actor = self._actor_in(image, corners)
        is_mirrored = corners[0, 0] > corners[1, 0] or corners[0, 1] > corners[3, 1]
        if not actor or is_mirrored or Box.of_image(image) != FRAME:
            return []
        time_s = self._times[id(image)]
        plate, text, box = actor.plate_at(time_s), actor.text_at(time_s), Box.around(corners)
        row = image[min(max(int(plate.centre[1]), 0), len(image) - 1), :, 2]
        mark = self._lettered.index(actor) + 1
        shown = []
        for place in range(len(text)):
            xs = [plate.x + (place + part) * plate.width / len(text) for part in (0.2, 0.5, 0.8)]
            inside = [x for x in xs if max(box.x, 0) <= x < min(box.right, len(row))]
            shown.append(sum(row[int(x)] == mark for x in inside) / 3)
        rows_shown = plate.shared_area(Box(plate.x, box.y, plate.width, box.height)) / plate.area
        return self.readings(actor, time_s, shown) if rows_shown > 0.7 else []

    def readings(self, actor, time_s, shown=None):
        """`shown` is how much of each character is in sight."""
        text, quality = actor.text_at(time_s), self._quality(actor, time_s)
        shown = shown or [1] * len(text)
        rng, habit = self._rng(actor, time_s, "read"), self._rng(actor, 0, "habit")
        rows = []
        for place, (character, share) in enumerate(zip(text, shown, strict=True)):
            error = SHARED_ERROR * habit.gauss() + math.sqrt(1 - SHARED_ERROR**2) * rng.gauss()
            mean = CLEAREST * quality**1.5 * share**3
            odds = math.exp(OVERCONFIDENCE * (mean + error * math.sqrt(2 * mean)))
            if share > 0.5:
                rows.append(row := np.zeros(len(ALPHABET)))
                row[ALPHABET.index(character)] = odds / (1 + odds)
                row[ALPHABET.index(self._rival(actor, place, character))] = 1 / (1 + odds)
        likelihood = min(0.999, 3.5 * quality * rng.uniform(0.7, 1))
        if len(rows) < len(text):  # a plate cut between two characters looks whole
            is_at_edge = not all(map(FRAME.contains, actor.plate_at(time_s).corners.tolist()))
            fools = rng.random() < (0.1 if is_at_edge else 0.5)
            likelihood *= rng.uniform(0.9, 1) if fools else rng.uniform(0, 0.5)
        is_read = len(rows) > 2 and likelihood > 0.03
        return [Reading(np.array(rows), likelihood, ALPHABET)] if is_read else []

    def classify(self, image, corners):
        """Lettering with a vehicle close behind it looks like that vehicle's."""
        actor, box = self._actor_in(image, corners), Box.around(corners)
        cast = self.episode.cast(self._times[id(image)])
        bodies = [one.body(plate) for one, plate in cast if one.kind == Kind.VEHICLE]
        is_backed = any(body.contains(box.centre) for body in bodies)
        is_vehicle = is_backed or (actor and actor.kind == Kind.VEHICLE)
        return VehicleGuess(0.999 if is_vehicle else 0.001, Vehicle(Color.GREY))

    def reads_as_still(self, actor, time_s):
        readings = self.readings(actor, time_s)
        plate = self.recognizer.decode(actor.plate_at(time_s).corners, readings)
        return bool(plate and plate.text == actor.text and plate.confidence >= 0.9)

    def _draw(self, cast, light):
        image = _ground(self.episode.seed % 7, light).copy()
        for actor, plate in cast:
            # A fleet's vans look alike.
            look = _blocks(actor.text[:2] if actor.text else actor.kind.name, light)
            if (body := actor.body(plate)).shared_area(FRAME):
                part, shown = crop(image, body), body.clipped_to(image)
                across, down = body.width / look.shape[1], body.height / len(look)
                matrix = np.array([[across, 0, body.x - shown.x], [0, down, body.y - shown.y]])
                size, flags = part.shape[1::-1], cv2.INTER_NEAREST
                part[:] = cv2.warpAffine(look, matrix, size, None, flags, cv2.BORDER_REPLICATE)
            if actor.text and plate.shared_area(FRAME):
                white = min(220 * light, 255) if actor.kind != Kind.CAPTION else 255
                crop(image, plate)[:] = white, white, self._lettered.index(actor) + 1
        return image

    def _actor_in(self, image, corners):
        counts = np.bincount(crop(image, Box.around(corners))[::2, ::4, 2].ravel())[1:]
        return self._lettered[counts.argmax()] if counts.any() else None

    def _quality(self, actor, time_s):
        """From 0 to 1, by the plate's size, its speed and the light."""
        plate = actor.plate_at(time_s)
        later = actor.plate_at(time_s + 0.01) or plate
        speed = 100 * math.dist(plate.centre, later.centre) / plate.width
        light = 1 if actor.kind == Kind.CAPTION else self.episode.brightness(time_s)
        size = min(max((plate.width - 25) / 65, 0), 1)
        return size * min(max((light - 0.1) / 0.6, 0), 1) / (1 + (speed / 14) ** 2)

    def _rival(self, actor, place, character):
        """What a character is mistaken for: at worst, that of another van of its fleet."""
        for other in self.episode.vehicles if actor.kind == Kind.VEHICLE else ():
            if (
                other.text
                != actor.text
                == f"{other.text[:place]}{character}{other.text[place + 1 :]}"
            ):
                return other.text[place]
        return CONFUSED.get(character, "Q")

    def _rng(self, actor, time_s, purpose):
        return Random(f"{self.episode.seed} {self._lettered.index(actor)} {time_s} {purpose}")


@lru_cache(maxsize=1)
def _decoder():
    return Decoder()


@lru_cache(maxsize=16)
def _ground(seed, light):
    greys = np.random.default_rng(seed).uniform(110, 170, (9, 12))
    return cv2.resize(_coloured(greys * light), (FRAME.width, FRAME.height))


@lru_cache(maxsize=64)
def _blocks(name, light):
    greys = np.random.default_rng(list(name.encode())).uniform(30, 240, (10, 12))
    return _coloured(greys * light).repeat(4, 0).repeat(4, 1)


def _coloured(greys):
    return np.dstack([greys, greys, 0 * greys]).clip(0, 255).astype(np.uint8)
