"""When to look, and when to read: work is spent only where it can change the answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from platewatch.pipeline.geometry import Box
from platewatch.pipeline.video.sighting import Sighting
from platewatch.pipeline.video.track import Track
from platewatch.pipeline.video.trail import STANDING_S
from platewatch.pipeline.video.verdict import READABLE_WIDTH_PX, is_clutter, is_overlay

# Intervals fall just short of a whole number of frames at 25 and at 30 a second.
IDLE_INTERVAL_S = 0.19
SEARCH_INTERVAL_S = 0.11
EXPLAINED_SEARCH_INTERVAL_S = 0.19
"""While a vehicle that is already announced is on the move."""
THOROUGH_INTERVAL_S = 0.45
SWEEP_INTERVAL_S = (0.2, 4.0)

DISTURBED_READ_INTERVAL_S = 0.7
FAINT_SCORE = 0.4
FOLLOW_INTERVAL_S = 1.0
STANDING_FOLLOW_INTERVAL_S = 4.5
"""Longer than that of the sweeps, which mostly find it first."""
MISSES_PURSUED = 2


@dataclass(frozen=True, slots=True)
class Pace:
    """The time between reads of one plate: at first, and at the longest."""

    first_s: float
    moving_s: float
    standing_s: float


UNSURE_PACE = Pace(0.02, 0.3, 10)
UNVEILING_PACE = Pace(0.11, 0.11, 0.11)
SMALL_PACE = Pace(0.22, 0.45, 10)
SETTLED_PACE = Pace(1.2, 1.2, 10)
CLUTTER_PACE = Pace(0.3, 1.2, 30)


class Schedule:
    """The times of the three looks that need no track."""

    def __init__(self) -> None:
        self.search_s = -math.inf
        """Where something moved in the zones, large areas at reduced size."""
        self.thorough_s = -math.inf
        """Wherever something moved, at full size."""
        self.sweep_s = -math.inf
        """Over the whole picture."""
        self._sweep_interval_s = SWEEP_INTERVAL_S[0]

    def searched(self, time_s: float, changes: Sequence[Box], tracks: Sequence[Track]) -> None:
        self.search_s = time_s + _search_interval_s(changes, tracks)
        if time_s >= self.thorough_s:
            self.thorough_s = time_s + THOROUGH_INTERVAL_S

    def swept(self, time_s: float) -> None:
        """Sweeps come quickly at first, while a stream's first frames may still be damaged."""
        self.sweep_s = time_s + self._sweep_interval_s
        self._sweep_interval_s = min(2 * self._sweep_interval_s, SWEEP_INTERVAL_S[1])


def _search_interval_s(changes: Sequence[Box], tracks: Sequence[Track]) -> float:
    if not changes:
        return IDLE_INTERVAL_S
    announced = [track for track in tracks if track.is_announced and not track.misses]
    is_explained = any(track.trail.stood_s < STANDING_S for track in announced)
    return EXPLAINED_SEARCH_INTERVAL_S if is_explained else SEARCH_INTERVAL_S


def next_look_s(track: Track) -> float:
    """When a track needs a window of its own. A lost one is left to the searches and sweeps."""
    if track.is_announced and track.trail.parked_s and not track.is_resumed:
        return track.sought_s + STANDING_FOLLOW_INTERVAL_S
    if track.misses >= MISSES_PURSUED or track.is_resumed or track.is_rejected or is_clutter(track):
        return math.inf
    if track.is_settled:
        return track.sought_s + FOLLOW_INTERVAL_S
    return min(track.tried_s + _read_interval_s(track), track.sought_s + FOLLOW_INTERVAL_S)


def window(track: Track, time_s: float) -> Box:
    last, expected = track.trail.box, track.trail.predict(time_s)
    doubt = 0.5 if track.trail.knows_speed and not track.misses else 1
    around = last.union(expected) if track.misses else expected
    return around.grown(doubt * last.width + last.height, doubt * last.width * 0.6)


def needs_read(track: Track, sighting: Sighting, is_disturbed: bool) -> bool:
    """`is_disturbed`: the picture has changed there, so that it may be another plate by now."""
    interval_s = _read_interval_s(track)
    is_standing = track.trail.stood_s > STANDING_S
    if is_disturbed and is_standing and not (track.is_rejected and is_overlay(track)):
        interval_s = min(interval_s, DISTURBED_READ_INTERVAL_S)
    return sighting.time_s - track.tried_s >= interval_s or track.has_grown(sighting)


def is_worth_reading(sighting: Sighting, tracks: Sequence[Track]) -> bool:
    """A faint detection is nearly always clutter. It is read once it has shown that it persists."""
    return sighting.score >= FAINT_SCORE or any(
        track.is_announced and sighting.box.overlap(track.trail.box) for track in tracks
    )


def _read_interval_s(track: Track) -> float:
    """Each try at one size teaches less than the one before, so they thin out."""
    if track.is_unveiling:
        pace = UNVEILING_PACE
    elif track.is_settled:
        pace = SETTLED_PACE
    elif is_clutter(track):
        pace = CLUTTER_PACE
    else:
        pace = SMALL_PACE if track.trail.box.width < READABLE_WIDTH_PX else UNSURE_PACE
    longest_s = pace.standing_s if track.trail.stood_s > STANDING_S else pace.moving_s
    return min(pace.first_s * 2.0 ** min(track.tries_at_size - 1, 20), longest_s)
