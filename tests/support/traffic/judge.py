"""Plays an episode to a watcher, and holds what it reports against what happened."""

from collections import Counter
from dataclasses import dataclass, field

from rapidfuzz.distance import Levenshtein

from platewatch.pipeline.alphabet import fold_twins
from platewatch.pipeline.video.passes import EventType
from platewatch.pipeline.video.watcher import Watcher
from tests.support.traffic.episodes import FRAME

LEGIBLE_WIDTH_PX = 64
FAULTS = ("missed", "misread", "twice", "merged", "invented")


@dataclass
class Verdict:
    counts: Counter = field(default_factory=Counter)
    """Of `vehicles` that read as a still in some frame, those `right`, and each of the FAULTS."""
    notes: list = field(default_factory=list)

    def __add__(self, other):
        return Verdict(self.counts + other.counts, self.notes + other.notes)


def play(camera, watcher_type=Watcher):
    """Each event with the time at which it was sent."""
    watcher, events, last_s = watcher_type(camera.recognizer), [], 0.0
    for time_s in camera.episode.times():
        if time_s - last_s > 5:  # the service says so when a camera is offline
            events += [(time_s, event) for event in watcher.wait(time_s)]
        if watcher.wants_frame(last_s := time_s):
            events += [(time_s, e) for e in watcher.analyse(camera.frame(time_s), time_s)]
    return events + [(last_s, event) for event in watcher.finish()]


def judge(camera, watcher_type=Watcher):
    episode, events = camera.episode, [event for _, event in play(camera, watcher_type)]
    seen = {e.pass_.id: e.pass_.plate.text for e in events if e.type == EventType.SEEN}
    passes = [event.pass_ for event in events if event.type == EventType.LEFT]
    owners = {pass_: _owner(pass_, episode.vehicles) for pass_ in passes}
    outcomes = [("invented", pass_.plate.text) for pass_ in passes if not owners[pass_]]
    counts = Counter()
    for vehicle in episode.vehicles:
        own = [pass_ for pass_ in passes if owners[pass_] is vehicle]
        if (legible_s := _legible_s(camera, vehicle)) is None:
            continue
        counts["vehicles"] += 1
        counts["seen wrong"] += any(_distance(seen[pass_.id], vehicle.text) for pass_ in own)
        if len(own) == 1:
            outcome = "misread" if _distance(own[0].plate.text, vehicle.text) else "right"
        elif own:
            outcome = "twice"
        else:
            is_taken = any(_outlasts(pass_, owners[pass_], legible_s) for pass_ in passes)
            outcome = "merged" if is_taken else "missed"
        outcomes.append((outcome, vehicle.text))
    told = ", ".join(
        f"{seen[p.id]}>{p.plate.text} {p.first_seen_s:.1f}-{p.last_seen_s:.1f}" for p in passes
    )
    notes = [
        f"seed {episode.seed}, {episode.name} at {episode.fps} fps: {text} {outcome} ({told})"
        for outcome, text in outcomes
        if outcome in FAULTS
    ]
    return Verdict(counts + Counter(outcome for outcome, _ in outcomes), notes)


def _owner(pass_, vehicles):
    """Of those who were there at the time, the one whose text is most like its own."""
    there = [
        vehicle
        for vehicle in vehicles
        if vehicle.path[0][0] <= pass_.last_seen_s and pass_.first_seen_s <= vehicle.path[-1][0]
        if _distance(vehicle.text, pass_.plate.text) <= len(vehicle.text) / 2
    ]
    return min(there, key=lambda vehicle: _distance(vehicle.text, pass_.plate.text), default=None)


def _outlasts(pass_, owner, time_s):
    """Whether a pass was open at a time when its own vehicle was not in view."""
    is_open = pass_.first_seen_s <= time_s <= pass_.last_seen_s
    plate = owner and owner.plate_at(time_s)
    return owner and is_open and not (plate and plate.shared_area(FRAME))


def _legible_s(camera, vehicle):
    """The time of the first frame in which it reads as a still."""
    for time_s in camera.episode.times():
        plate = vehicle.plate_at(time_s)
        is_large = plate and plate.width >= LEGIBLE_WIDTH_PX
        is_shown = is_large and camera.episode.is_in_full_view(vehicle, time_s)
        if is_shown and camera.reads_as_still(vehicle, time_s):
            return time_s
    return None


def _distance(one, other):
    return Levenshtein.distance(fold_twins(one), fold_twins(other))
