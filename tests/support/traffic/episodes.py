"""What happens in front of a camera, as paths in a 640x480 picture. A seed gives one episode."""

import math
import string
from bisect import bisect
from dataclasses import dataclass, field, replace
from enum import Enum
from random import Random

import numpy as np

from platewatch.pipeline.geometry import Box

FRAME = Box(0, 0, 640, 480)
PLATE_ASPECT = 4.6
LETTERS = "ABCDEFGHJKLMNPRSTUVWXYZ"
FRAME_RATES = (2, 4, 5, 8, 10, 12.5, 15, 25, 30)


class Kind(Enum):
    """With how far each reaches beside, above and below its plate, in plate widths."""

    VEHICLE = (1.6, 2.0, 0.6)
    SIGN = (0.6, 0.3, 0.3)
    CAPTION = (0.5, 0.11, 0.11)
    PERSON = (0.6, 2.5, 0.9)
    LORRY = (3.0, 3.5, 1.5)
    PILLAR = (0.5, 9, 9)


@dataclass(frozen=True, eq=False)
class Actor:
    kind: Kind
    text: str | None
    path: tuple
    """Rows of a time, the plate's centre and its width. Outside those times it is not there."""

    def plate_at(self, time_s):
        if not self.path[0][0] <= time_s < self.path[-1][0]:
            return None
        step = bisect(self.path, (time_s, math.inf))
        before, after = self.path[step - 1 : step + 1]
        share = (time_s - before[0]) / (after[0] - before[0])
        _, x, y, width = (a + (b - a) * share for a, b in zip(before, after, strict=True))
        return Box(x - width / 2, y - width / PLATE_ASPECT / 2, width, width / PLATE_ASPECT)

    def text_at(self, time_s):
        """A caption is a clock."""
        return f"{self.text}{int(time_s) % 60:02}" if self.kind == Kind.CAPTION else self.text

    def body(self, plate):
        beside, above, below = (share * plate.width for share in self.kind.value)
        x, y = plate.centre
        return Box(x - beside, y - above, 2 * beside, above + below)


@dataclass(frozen=True, eq=False)
class Episode:
    name: str
    actors: list
    duration_s: float
    light: tuple = ((0, 1),)
    """Rows of a time and the brightness then."""
    gaps: list = field(default_factory=list)
    """The times between which no frame arrives."""
    fps: float = 25
    seed: int = 0

    @property
    def vehicles(self):
        return [actor for actor in self.actors if actor.kind == Kind.VEHICLE]

    def times(self):
        every = (index / self.fps for index in range(round(self.duration_s * self.fps)))
        return (t for t in every if not any(start <= t < end for start, end in self.gaps))

    def brightness(self, time_s):
        return float(np.interp(time_s, *zip(*self.light, strict=True)))

    def cast(self, time_s):
        """Those who are there, with their plates, from the back to the front."""
        there = [(actor, plate) for actor in self.actors if (plate := actor.plate_at(time_s))]
        layers = {Kind.VEHICLE: 1, Kind.SIGN: 0}
        return sorted(there, key=lambda pair: (layers.get(pair[0].kind, 2), pair[1].width))

    def is_in_full_view(self, actor, time_s):
        plate = actor.plate_at(time_s)
        if not plate or not all(map(FRAME.contains, plate.corners.tolist())):
            return False
        cast = self.cast(time_s)
        in_front = cast[[other for other, _ in cast].index(actor) + 1 :]
        return not any(other.body(box).shared_area(plate) for other, box in in_front)


class Lane:
    """A lane that runs towards the camera. At a distance of 1 a plate is at the barrier."""

    def __init__(self, rng, x=None):
        self._rng = rng
        self._horizon = rng.uniform(220, 420), rng.uniform(0, 90)
        self._width = rng.uniform(85, 150)
        self._barrier = x or rng.uniform(170, 470), rng.uniform(300, 455)

    def place(self, distance, aside=0.0):
        (x0, y0), (x1, y1) = self._horizon, self._barrier
        x1 += aside * self._width
        return x0 + (x1 - x0) / distance, y0 + (y1 - y0) / distance, self._width / distance

    def vehicle(self, text, *stages, aside=None):
        """Each stage is a time and the distance then."""
        aside = self._rng.uniform(-0.25, 0.25) if aside is None else aside
        times, distances = zip(*stages, strict=True)
        steps = sorted({*times, *np.arange(times[0], times[-1], 0.1).tolist()})
        path = [(t, *self.place(float(np.interp(t, times, distances)), aside)) for t in steps]
        return Actor(Kind.VEHICLE, text, tuple(path))

    def visit(self, text, start_s, approach_s, stop_s, aside=None):
        """It comes from far off, slows, stands at the barrier and passes under the camera."""
        stop = start_s + approach_s
        stages = [(start_s, 5), (stop - approach_s / 2, 2), (stop, 1), (stop + stop_s + 0.01, 1)]
        return self.vehicle(text, *stages, (stop + stop_s + 1.3, 0.3), aside=aside)


def any_text(rng):
    return "".join(rng.choice(string.digits if c == "9" else LETTERS) for c in "AA99AAA")


def texts(rng, count):
    """Half the time they are a fleet's, and differ in one character."""
    if rng.random() < 0.5:
        return [any_text(rng) for _ in range(count)]
    first, place = any_text(rng), rng.choice([3, 6, 6])
    run = string.digits if place == 3 else LETTERS
    start = rng.randrange(len(run) - count)
    return [first[:place] + c + first[place + 1 :] for c in run[start : start + count]]


def arrivals(rng):
    lane, actors, time_s = Lane(rng), [], 1.0
    for text in texts(rng, 3):
        stop_s = rng.choice([0, rng.uniform(0.3, 8)])
        actors.append(lane.visit(text, time_s, rng.uniform(2, 5), stop_s))
        time_s = _end_s(actors) + rng.uniform(-1, 8)
    return Episode("arrivals", actors, _end_s(actors) + 8, gaps=_stalls(rng, time_s))


def departures(rng):
    episode = arrivals(rng)
    end_s = episode.duration_s - 7
    back = [
        replace(actor, path=tuple((end_s - t, *place) for t, *place in reversed(actor.path)))
        for actor in episode.actors
    ]
    return replace(episode, name="departures", actors=back)


def queue(rng):
    """Each waits behind the one before, which may hide its plate, and then moves up."""
    lane, actors, free_s = Lane(rng), [], 4.0
    for index, text in enumerate(texts(rng, 4)):
        start_s, back = 1 + 2.5 * index, 1 + 0.6 * index
        stages = [(start_s, 5), (start_s + 2.5, back)]
        for ahead, moved_s in enumerate(actor.path[-1][0] - 1.3 for actor in actors):
            moved_s = max(moved_s, stages[-1][0]) + 0.4
            stages += [(moved_s, back - 0.6 * ahead), (moved_s + 1.5, back - 0.6 * (ahead + 1))]
        free_s = max(free_s, stages[-1][0]) + rng.uniform(2, 12)
        actors.append(lane.vehicle(text, *stages, (free_s, 1), (free_s + 1.3, 0.3)))
    return Episode("queue", actors, free_s + 9)


def tailgating(rng):
    lane, headway_s, approach_s = Lane(rng), rng.uniform(1.1, 2), rng.uniform(2, 3.5)
    actors = [
        lane.visit(text, 1 + index * headway_s, approach_s, 0)
        for index, text in enumerate(texts(rng, 4))
    ]
    return Episode("tailgating", actors, _end_s(actors) + 8)


def same_spot(rng):
    """A fleet's vans stop on one spot in turn, with the camera away for some of the changes."""
    lane, actors, gaps, time_s = Lane(rng), [], [], 1.0
    for text in texts(rng, 3):
        actors.append(lane.visit(text, time_s, 2.5, rng.uniform(3, 9), aside=0))
        left_s, wait_s = _end_s(actors) - 1.4, rng.choice([0.5, 1, 8])
        time_s = left_s + wait_s
        gaps += [(left_s, time_s + 2.6)] if rng.random() < 0.25 else []
    return Episode("same spot", actors, _end_s(actors) + 8, gaps=gaps)


def crossing(rng, name="crossing", seconds=(1, 4)):
    width, y, side = rng.uniform(80, 150), rng.uniform(200, 420), rng.choice([-1, 1])
    speed, actors, time_s = FRAME.width / rng.uniform(*seconds), [], 1.0
    reach = FRAME.width / 2 + 2 * width
    for text in texts(rng, 3):
        start = time_s, 320 - side * reach, y + rng.uniform(-15, 15), width
        end = time_s + 2 * reach / speed, 320 + side * reach, y + rng.uniform(-40, 40), width
        actors.append(Actor(Kind.VEHICLE, text, (start, end)))
        time_s += 3.4 * width / speed + rng.uniform(0, 3)
    return Episode(name, actors, _end_s(actors) + 8, gaps=_stalls(rng, time_s))


def pillar(rng):
    episode = crossing(rng, "pillar", (2.5, 9))
    post = _fixed(Kind.PILLAR, None, rng.uniform(150, 490), 240, rng.uniform(40, 170))
    return replace(episode, actors=[*episode.actors, post])


def two_lanes(rng):
    lanes = Lane(rng, rng.uniform(120, 170)), Lane(rng, rng.uniform(470, 520))
    actors = [
        lane.visit(text, rng.uniform(1, 3), rng.uniform(2, 4), rng.uniform(0, 4))
        for lane, text in zip(lanes, texts(rng, 2), strict=True)
    ]
    return Episode("two lanes", actors, _end_s(actors) + 8)


def reversing(rng):
    """It is turned away and backs out, or tries again. Two minutes later it is back."""
    lane, text = Lane(rng), any_text(rng)
    stages = [(1, 5), (4, 1), (7, 1), (10, rng.uniform(1.3, 2.2))]
    stages += rng.choice([[(14, 5)], [(11, stages[-1][1]), (14, 1), (16, 1), (17.3, 0.3)]])
    actors = [lane.vehicle(text, *stages), lane.visit(text, 130, 3, 1)]
    return Episode("reversing", actors, 143, gaps=[(30, 125)])


def parking(rng):
    """People and a lorry hide it, the light swings or goes, and the camera drops out."""
    lane, is_there = Lane(rng), rng.random() < 0.4
    car = lane.visit(any_text(rng), -4 if is_there else 1, 3, 150)
    actors, light, gaps = [car], [(0, 1)], []
    x, y, width = lane.place(1)
    for start_s in rng.sample([10, 45, 80], 2):
        kind, wait_s = rng.choice([Kind.PERSON, Kind.PERSON, Kind.LORRY]), rng.uniform(0, 20)
        stop = x + rng.uniform(-0.7, 0.7) * width
        stages = (0, -500), (4, stop), (4.01 + wait_s, stop), (8 + wait_s, 1100)
        actors.append(Actor(kind, None, tuple((start_s + t, at, y, width) for t, at in stages)))
    match rng.choice(["swing", "night", "outage"]):
        case "swing":
            light += [(t, rng.uniform(0.25, 1.3)) for t in range(8, 135, 4)] + [(140, 1)]
        case "night":
            light += [(20, 1), (rng.uniform(21, 35), 0.05), (125, 0.05), (rng.uniform(126, 140), 1)]
        case "outage":
            gaps.append((rng.uniform(10, 60), 130))
    return Episode("parking", actors, _end_s([car]) + 8, tuple(light), gaps)


def at_the_edge(rng):
    """It stands from the start where captions go, a few pixels from a side, or very near."""
    width = rng.choice([rng.uniform(80, 160), rng.uniform(300, 560)])
    half_width, half_height = (size / 2 + rng.uniform(2, 8) for size in (width, width / 4.6))
    x = rng.choice([half_width, 320, FRAME.width - half_width])
    y = rng.choice([half_height, 240, FRAME.height - half_height])
    return Episode("at the edge", [_fixed(Kind.VEHICLE, any_text(rng), x, y, width)], 6)


STORIES = (
    arrivals, departures, queue, tailgating, same_spot, crossing, pillar, two_lanes, reversing,
    parking, at_the_edge,
)  # fmt: skip


def episode(seed):
    rng = Random(seed)
    story = STORIES[seed % len(STORIES)](rng)
    fixtures = [one for one in _fixtures(rng) if rng.random() < 0.3]
    return replace(story, actors=story.actors + fixtures, fps=rng.choice(FRAME_RATES), seed=seed)


def no_vehicle(seed, duration_s):
    """A sign, a clock and passers-by, from night to night."""
    rng, people = Random(seed), []
    for start_s in range(5, int(duration_s), 40):
        y, width, end_s = rng.uniform(150, 400), rng.uniform(50, 130), start_s + rng.uniform(4, 20)
        people.append(Actor(Kind.PERSON, None, ((start_s, -90, y, width), (end_s, 730, y, width))))
    light = tuple(zip(np.linspace(0, duration_s, 5), (0.05, 0.7, 1.2, 0.7, 0.05), strict=True))
    return Episode("no vehicle", [*_fixtures(rng), *people], duration_s, light, fps=2, seed=seed)


def _fixtures(rng):
    words = rng.choice(["PAYHERE", "BLDG430", "UNIT14B", "GATEB12"])
    return [
        _fixed(Kind.SIGN, words, rng.choice([55, 585]), rng.uniform(60, 160), rng.uniform(70, 90)),
        _fixed(Kind.CAPTION, "CAM1", rng.choice([70, 570]), rng.choice([14, 466]), 100),
    ]


def _fixed(kind, text, *place):
    return Actor(kind, text, ((0, *place), (1e9, *place)))


def _stalls(rng, until_s):
    start_s = rng.uniform(0, until_s)
    return [(start_s, start_s + rng.uniform(0.4, 4))] if rng.random() < 0.3 else []


def _end_s(actors):
    return max(actor.path[-1][0] for actor in actors)
