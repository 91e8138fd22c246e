"""Plays generated frames to a watcher, as a capture thread would, on a clock of its own."""

from dataclasses import dataclass, replace
from functools import cache
from random import Random

import cv2
import numpy as np

from platewatch.app.settings.recognition import RecognitionSettings
from platewatch.app.stills.recognition import build_recognizer
from platewatch.models.training.synthesis.camera import add_noise
from platewatch.models.training.traffic import Scene, still
from platewatch.pipeline.engine import Engine
from platewatch.pipeline.video.passes import EventType
from platewatch.pipeline.video.watcher import Watcher

PLATE, OTHER_PLATE = "AB24CDE", "LK73XPT"
EMPTY = Scene().frame


@cache
def shipped_recognizer():
    return build_recognizer(RecognitionSettings())


@dataclass
class Meter:
    """The real detector, with a count of the pixels that it is given."""

    engine: Engine
    pixels: int = 0

    def detect(self, image):
        self.pixels += image.shape[0] * image.shape[1]
        return self.engine.detector.detect(image)


class Camera:
    def __init__(self, view=None, resumed=(), fps=25, pixel_aspect=1, min_confidence=0.3):
        shipped = shipped_recognizer()
        self.meter = Meter(shipped.engine)
        engine = Engine(self.meter, shipped.engine.reader)
        self.recognizer = replace(shipped, engine=engine, min_confidence=min_confidence)
        self.watcher = Watcher(self.recognizer, view, resumed)
        self.fps, self.pixel_aspect = fps, pixel_aspect
        self.time_s = 0
        self.frames = 0
        self.timed_events = []

    def play(self, draw, duration_s):
        """`draw` is given the seconds since this call."""
        for into_s in np.arange(0, duration_s, 1 / self.fps).tolist():
            time_s = self.time_s + into_s
            if self.watcher.wants_frame(time_s):
                self.frames += 1
                self._note(self.watcher.analyse(draw(into_s), time_s, self.pixel_aspect), time_s)
        self.time_s += duration_s
        return self

    def go_offline(self, duration_s):
        self.time_s += duration_s
        self._note(self.watcher.wait(self.time_s), self.time_s)
        return self

    def finish(self):
        self._note(self.watcher.finish(), self.time_s)
        return self

    def events(self, type_):
        return [event for _, event in self.timed_events if event.type == type_]

    def times(self, type_):
        return [time_s for time_s, event in self.timed_events if event.type == type_]

    @property
    def story(self):
        """What subscribers were told."""
        told = [event for _, event in self.timed_events if event.type != EventType.CHECKPOINT]
        return [f"{event.type} {event.pass_.plate.text}" for event in told]

    @property
    def passes(self):
        return [event.pass_ for event in self.events(EventType.LEFT)]

    @property
    def reasons(self):
        return {rejection.reason for rejection in self.watcher.rejections}

    def _note(self, events, time_s):
        self.timed_events += [(time_s, event) for event in events]


def one_pass(text=PLATE):
    return [f"seen {text}", f"left {text}"]


def noisy(draw, deviation=4):
    rng = Random(0)
    return lambda time_s: add_noise(draw(time_s), rng, deviation)


def shifted(image, x, y=0):
    matrix = np.array([[1, 0, x], [0, 1, y]], float)
    return cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def crossing(text=PLATE, speed_px_s=400):
    """A plate that enters from the right and leaves on the left, or the reverse if negative."""
    photo = still(text)
    start = 260 if speed_px_s > 0 else -620
    return lambda time_s: shifted(photo, start - speed_px_s * time_s, -100)
