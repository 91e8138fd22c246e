"""A car park on a real store, and a simulated week of its traffic."""

import random
import string
import time
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from heapq import heappop, heappush
from itertools import count, groupby
from types import SimpleNamespace
from uuid import UUID

import numpy as np

from platewatch.app.lists.matcher import Matcher
from platewatch.app.parking.records import SiteConfig, Status
from platewatch.app.passes.records import Event, EventKind, Facet, StoredPass
from platewatch.app.service.parking import Parking
from platewatch.app.settings.camera_source import Drawn
from platewatch.app.settings.cameras import CameraConfig
from platewatch.app.storage.database.base import Scope
from platewatch.app.storage.names import Named
from platewatch.app.storage.parking.sites import VisitSearch
from platewatch.app.storage.passes.writer import PassUpdate, write_updates
from platewatch.pipeline.alphabet import fold_twins
from platewatch.pipeline.plate import Candidate
from platewatch.pipeline.vehicle import Color, Vehicle, VehicleType
from tests.support import passes
from tests.support.clocks import DAY_S, HOUR_S
from tests.support.server import RunningService, grey_pictures, running_service

LANES = {"entries": [{"camera": "in"}], "exits": [{"camera": "out"}]}


def sighting(read, camera, time_s=None, color=None, **fields):
    """A `seen`. `read` is a text, or texts with their chances."""
    chances = {read: 0.99} if isinstance(read, str) else read
    message = passes.seen(camera=camera, time_s=time_s, **fields)
    candidates = tuple(Candidate(*each) for each in chances.items())
    vehicle = color if isinstance(color, Vehicle) else Vehicle(color)
    plate = replace(message.pass_.plate, candidates=candidates, vehicle=vehicle)
    return replace(message, pass_=replace(message.pass_, plate=plate))


class CarPark:
    """Its follower runs only when it is told to. Its cameras' ids are their names."""

    def __init__(self, store, **config):
        self.store = store
        store.names.note(Facet.CAMERA, [Named(name, name) for name in ("in", "out", "in2", "out2")])
        self.restart()
        sites, config = self.parking.sites, SiteConfig(**{"name": "park"} | LANES | config)
        self.id = (sites.get(config.name) or sites.create(config)).id

    def restart(self):
        self.parking = Parking(self.store, Matcher(self.store.lists, self.store.clock))

    def record(self, *messages):
        passes.record(self.store, *messages)
        self.parking.catch_up()
        return messages[-1]

    def enter(self, read, camera="in", **fields):
        return self.record(sighting(read, camera, **fields))

    def exit(self, read, camera="out", **fields):
        return self.record(sighting(read, camera, **fields))

    def tend(self):
        self.parking.catch_up()
        self.parking.tend()

    @property
    def inside(self):
        return self.parking.sites.get(self.id).inside

    def shown(self, **search):
        """Oldest first."""
        return self.parking.sites.search(VisitSearch(self.id, **search), 10**6)[0][::-1]

    def visits(self, **search):
        """The texts of each one's entry and exit, and its status."""
        return [
            (*(p and p.plate.text for p in (each.entry, each.exit)), each.visit.status)
            for each in self.shown(**search)
        ]

    def events(self, *kinds):
        items = self.store.log.read(0, 10**6)
        return [each for each in items if isinstance(each, Event) and each.type in kinds]


@dataclass(frozen=True)
class Traffic:
    visits: int = 10_000
    days: int = 7
    misread: float = 0.03
    missed: float = 0.02
    among_candidates: float = 0.75
    """Of wrong reads, those that have the right text as a later candidate."""
    sure_and_wrong: float = 0.3
    """Of the others, those with a confidence of 0.9 or more."""
    fleets: float = 0.2
    """Of visits. A fleet is 20 vehicles with consecutive plates, alike in colour and type."""
    regulars: float = 0.4
    all_day: float = 0.1
    """Of morning visits, those that stay about 8 hours. The others stay about 45 minutes."""
    described: bool = True


@dataclass
class Trip:
    text: str
    entered_s: float
    exited_s: float
    entry: UUID | None = None
    exit: UUID | None = None


@dataclass
class Score:
    """`right` and `wrong` are shares of the visits with both passes."""

    right: float
    wrong: float
    count_errors: list[int] = field(default_factory=list)
    """At each hour. The last is the end's."""
    queued: int = 0


_ARRIVALS_BY_HOUR = [1] * 6 + [4, 12, 20, 20, 18, 18, 18, 18, 16, 16, 16, 14, 12, 8, 6, 4, 2, 1]
_COLORS = [Color.BLACK, Color.WHITE, Color.GREY] * 3 + list(Color)
_TYPES = [VehicleType.CAR] * 12 + [VehicleType.VAN] * 2 + [VehicleType.PICKUP]
_LETTERS = "ABCDEFGHJKLMNPRSTUVWXY"


class Week:
    """It begins at a midnight with an empty car park, and ends at one."""

    def __init__(self, seed, traffic=None):
        self._rng, self._traffic = random.Random(seed), traffic or Traffic()
        self.start_s = (time.time() // DAY_S - self._traffic.days - 1) * DAY_S
        self.end_s = self.start_s + self._traffic.days * DAY_S
        self.trips, self.passes = [], []
        self._drive()
        self.passes.sort(key=lambda pass_: pass_.first_seen)
        self.hours_s = [self.start_s + n * HOUR_S for n in range(1, 24 * self._traffic.days + 1)]
        self.truth = [sum(t.entered_s < s <= t.exited_s for t in self.trips) for s in self.hours_s]
        self.capacity = max(self.truth)

    def by_hour(self):
        hours = groupby(self.passes, lambda p: (p.first_seen.timestamp() - self.start_s) // HOUR_S)
        grouped = {hour: list(some) for hour, some in hours}
        return [(end_s, grouped.get(hour, [])) for hour, end_s in enumerate(self.hours_s)]

    def play(self, store):
        """Through the store and the follower, with no person at the queue."""
        store.clock = clock = SimpleNamespace(problem=None, steady_time=None)
        park, counts = CarPark(store), []
        for end_s, some in self.by_hour():
            clock.steady_time = datetime.fromtimestamp(end_s - HOUR_S, UTC)
            with store.database.write(Scope.PASSES) as connection:
                write_updates(connection, [PassUpdate(pass_, EventKind.SEEN) for pass_ in some])
            park.parking.catch_up()
            clock.steady_time = datetime.fromtimestamp(end_s, UTC)
            park.tend()
            counts.append(park.inside)
        pairs = {(each.entry.id, each.exit.id) for each in park.shown(status=Status.COMPLETE)}
        return self._score(pairs, counts, len(park.shown(status=Status.DOUBTFUL)))

    def play_by_exact_text(self, expire_after_s=DAY_S):
        inside, pairs, counts = {}, set(), []
        for end_s, some in self.by_hour():
            for pass_ in some:
                if pass_.camera == "in":
                    inside[fold_twins(pass_.plate.text)] = pass_
                elif entry := inside.pop(fold_twins(pass_.plate.text), None):
                    pairs.add((entry.id, pass_.id))
            ages_s = (end_s - entry.first_seen.timestamp() for entry in inside.values())
            counts.append(sum(age_s < expire_after_s for age_s in ages_s))
        return self._score(pairs, counts)

    def _score(self, pairs, counts, queued=0):
        whole = {(trip.entry, trip.exit) for trip in self.trips if trip.entry and trip.exit}
        errors = [ours - true for ours, true in zip(counts, self.truth, strict=True)]
        return Score(
            len(pairs & whole) / len(whole), len(pairs - whole) / len(whole), errors, queued
        )

    def _drive(self):
        rng, traffic = self._rng, self._traffic
        a_day = traffic.visits / traffic.days
        fleets = [
            car for n in range(max(1, round(a_day * traffic.fleets / 20))) for car in self._fleet(n)
        ]
        regulars = [self._stranger() for _ in range(round(3 * a_day * traffic.regulars))]
        hours = rng.choices(range(24), _ARRIVALS_BY_HOUR, k=traffic.visits)
        times = sorted(
            (rng.randrange(traffic.days) * 24 + h + rng.random()) * HOUR_S for h in hours
        )
        leaving, turn = [], count()
        for time_s in times:
            while leaving and leaving[0][0] + 300 < time_s:
                *_, home, car = heappop(leaving)
                home.append(car)
            shares = traffic.fleets, traffic.regulars, 1 - traffic.fleets - traffic.regulars
            (home,) = rng.choices([fleets, regulars, []], shares)
            home = home or [self._stranger()]
            car = home.pop(rng.randrange(len(home)))
            is_all_day = 6 <= time_s % DAY_S / HOUR_S < 10 and rng.random() < traffic.all_day
            stay_s = rng.gauss(8, 1) * HOUR_S if is_all_day else 2700 * rng.lognormvariate(0, 0.8)
            heappush(leaving, (time_s + stay_s, next(turn), home, car))
            trip = Trip(car[0], self.start_s + time_s, self.start_s + time_s + stay_s)
            trip.entry = self._pass(car, "in", trip.entered_s)
            trip.exit = self._pass(car, "out", trip.exited_s)
            self.trips.append(trip)

    def _stranger(self):
        pick = self._rng.choice
        text = "".join(map(pick, [_LETTERS] * 2 + [string.digits] * 2 + [_LETTERS] * 3))
        return text, pick(_COLORS), pick(_TYPES)

    def _fleet(self, number):
        """In turn, plates that count in their last letter, and in a number."""
        text, *looks = self._stranger()
        first = self._rng.randrange(100, 970)
        by_letter = [text[:-1] + letter for letter in _LETTERS[:20]]
        by_number = [f"{text[0]}{first + n}{text[-3:]}" for n in range(20)]
        return [(each, *looks) for each in (by_letter, by_number)[number % 2]]

    def _pass(self, car, camera, time_s):
        rng, (text, color, kind) = self._rng, car
        if rng.random() < self._traffic.missed or time_s >= self.end_s:
            return None
        color = rng.choices([color, rng.choice(_COLORS), None], [0.8, 0.12, 0.08])[0]
        kind = rng.choices([kind, rng.choice(list(VehicleType)), None], [0.93, 0.05, 0.02])[0]
        vehicle = Vehicle(color, kind) if self._traffic.described else Vehicle()
        pass_ = sighting(self._read(text), camera, time_s, vehicle).pass_
        self.passes.append(StoredPass.of(pass_, camera, camera))
        return self.passes[-1].id

    def _read(self, text):
        rng, traffic = self._rng, self._traffic
        place = rng.randrange(len(text))
        wrong = self._misread(text, place)
        if rng.random() >= traffic.misread:
            top = rng.uniform(0.55, 0.95) if rng.random() < 0.08 else rng.uniform(0.95, 0.999)
            best, second = text, wrong
        elif rng.random() < traffic.among_candidates:
            top, best, second = rng.uniform(0.5, 0.92), wrong, text
        else:
            is_sure = rng.random() < traffic.sure_and_wrong
            top = rng.uniform(0.9, 0.995) if is_sure else rng.uniform(0.5, 0.9)
            best, second = wrong, self._misread(wrong, rng.randrange(len(wrong)), text)
        third = self._misread(best, rng.randrange(len(best)), second, text)
        runner_up = (1 - top) * rng.uniform(0.3, 0.9)
        return {best: top, second: runner_up, third: min(runner_up, 1 - top - runner_up) / 2}

    def _misread(self, text, place, *avoided):
        """Another character, usually of the same class. One in ten is dropped."""
        while True:
            same_class = string.digits if text[place].isdigit() else _LETTERS
            (choices,) = self._rng.choices([same_class, string.digits + _LETTERS, [""]], [7, 2, 1])
            wrong = text[:place] + self._rng.choice(choices) + text[place + 1 :]
            if wrong not in (text, *avoided):
                return wrong
            place = self._rng.randrange(len(text))


class ServedPark(RunningService):
    """A service with the cameras `in` and `out`, which show nothing."""

    @contextmanager
    def site(self, **config):
        made = self.http.post("/v1/sites", json={"name": "park"} | LANES | config)
        yield made.raise_for_status().json()
        self.http.delete(f"/v1/sites/{made.json()['id']}")

    def sighting(self, camera, read, **fields):
        (id,) = self.service.store.names.directory().ids(Facet.CAMERA, camera)
        message = sighting(read, camera, **{"pictures": grey_pictures()} | fields)
        return replace(message, camera_id=id)

    def cross(self, camera, read, **fields):
        """Returns its pass's id, once it is counted."""
        self.submit(message := self.sighting(camera, read, **fields))
        self.service.parking.catch_up()
        return message.pass_.id


@contextmanager
def served_park(folder):
    road = Drawn(lambda _: np.random.default_rng().integers(120, 124, (96, 128, 3), np.uint8), 2)
    cameras = [CameraConfig(name=name, source=road) for name in ("in", "out")]
    with running_service(folder, cameras) as server:
        park = ServedPark(server.url, server.service)
        with park.http:
            yield park
