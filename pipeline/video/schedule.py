"""When to look, and when to read: work is spent only where it can change the answer."""

import math

from pipeline.geometry import Box
from pipeline.video.search import grown, union
from pipeline.video.sighting import Sighting
from pipeline.video.track import Track
from pipeline.video.verdict import (
    READABLE_WIDTH_PX,
    STANDING_S,
    SURE_AT_ONCE,
    is_clutter,
    is_overlay,
)

# Intervals fall just short of a whole number of frames at 25 and at 30 a second.
IDLE_INTERVAL_S = 0.15
SEARCH_INTERVAL_S = 0.11
THOROUGH_INTERVAL_S = 0.45
SWEEP_INTERVAL_S = (0.2, 4.0)

NEXT_FRAME_S = 0.02
UNPROMISING_READ_INTERVAL_S = 0.2
UNSURE_READ_INTERVAL_S = 0.3
SETTLED_READ_INTERVAL_S = 0.7
STANDING_READ_INTERVAL_S = 10.0
FOLLOW_INTERVAL_S = 1.0
STANDING_FOLLOW_INTERVAL_S = 4.5
"""Longer than that of the sweeps, which mostly find it first."""
MISSES_PURSUED = 2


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

    def searched(self, time_s: float, found_motion: bool) -> None:
        self.search_s = time_s + (SEARCH_INTERVAL_S if found_motion else IDLE_INTERVAL_S)
        if time_s >= self.thorough_s:
            self.thorough_s = time_s + THOROUGH_INTERVAL_S

    def swept(self, time_s: float) -> None:
        """Sweeps come quickly at first, while a stream's first frames may still be damaged."""
        self.sweep_s = time_s + self._sweep_interval_s
        self._sweep_interval_s = min(2 * self._sweep_interval_s, SWEEP_INTERVAL_S[1])


def next_look_s(track: Track) -> float:
    """When a track needs a window of its own. A lost one is left to the searches and sweeps."""
    is_standing = track.trail.stood_s > STANDING_S
    if is_standing and track.is_announced:
        return track.sought_s + STANDING_FOLLOW_INTERVAL_S
    if track.misses >= MISSES_PURSUED or track.is_resumed or track.is_rejected or is_clutter(track):
        return math.inf
    if _is_settled(track):
        return track.sought_s + FOLLOW_INTERVAL_S
    return min(track.tried_s + _read_interval_s(track), track.sought_s + FOLLOW_INTERVAL_S)


def window(track: Track, time_s: float) -> Box:
    last, expected = track.trail.box, track.trail.predict(time_s)
    doubt = 0.5 if track.trail.knows_speed and not track.misses else 1
    around = union(last, expected) if track.misses else expected
    return grown(around, doubt * last.width + last.height, doubt * last.width * 0.6)


def needs_read(track: Track, sighting: Sighting, is_disturbed: bool) -> bool:
    """`is_disturbed`: the picture has changed there, so that it may be another plate by now."""
    interval_s = _read_interval_s(track)
    if is_disturbed and not (track.is_rejected and is_overlay(track)):
        interval_s = min(interval_s, SETTLED_READ_INTERVAL_S)
    return sighting.time_s - track.tried_s >= interval_s or track.has_grown(sighting)


def _is_settled(track: Track) -> bool:
    return track.evidence.confidence >= SURE_AT_ONCE and track.evidence.agreeing_reads > 1


def _read_interval_s(track: Track) -> float:
    """Each try at one size teaches less than the one before, so they thin out."""
    is_standing = track.trail.stood_s > STANDING_S
    if _is_settled(track):
        return STANDING_READ_INTERVAL_S if is_standing else SETTLED_READ_INTERVAL_S
    is_unpromising = track.trail.box.width < READABLE_WIDTH_PX or is_clutter(track)
    first_s = UNPROMISING_READ_INTERVAL_S if is_unpromising else NEXT_FRAME_S
    interval_s = first_s * 1.6 ** min(track.tries_at_size - 1, 20)
    return min(interval_s, STANDING_READ_INTERVAL_S if is_standing else UNSURE_READ_INTERVAL_S)
