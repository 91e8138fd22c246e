"""Decides which plates are the same vehicle's, by position, motion and text."""

import math
from collections.abc import Callable, Sequence

from platewatch.pipeline.video.evidence import Evidence, Read
from platewatch.pipeline.video.sighting import Sighting
from platewatch.pipeline.video.texts import differences, either_is_fragment
from platewatch.pipeline.video.track import Track

UNBROKEN_S = 0.6
"""After a longer time out of sight, a moving plate is known again only by its text."""
MOST_SPEED = 14
"""Plate widths a second, allowed for while a plate's own speed is unknown."""
MOST_SWERVE = 4
"""Plate widths a second by which a plate may stray from its predicted path."""
CLEAR_WIDTH_PX = 60

Cost = Callable[[Track, Sighting], float | None]


def pair_up(
    tracks: Sequence[Track], sightings: Sequence[Sighting], cost: Cost
) -> dict[Sighting, Track]:
    """The cheapest pair first: a sure match is never given up to make room for a doubtful one."""
    offers = [(c, s, t) for s in sightings for t in tracks if (c := cost(t, s)) is not None]
    pairs: dict[Sighting, Track] = {}
    for _, sighting, track in sorted(offers, key=lambda offer: offer[0]):
        if sighting not in pairs and track not in pairs.values():
            pairs[sighting] = track
    return pairs


def cost_unread(track: Track, sighting: Sighting) -> float | None:
    """For a plate so exactly where it was expected that it needs no reading."""
    is_same_size = 0.75 < sighting.box.width / max(track.trail.box.width, 1) < 1.33
    distance = _distance(track, sighting)
    return distance if distance < 0.5 and is_same_size and not track.misses else None


def cost_read(track: Track, sighting: Sighting, read: Read | None) -> float | None:
    distance = _distance(track, sighting)
    text, known = read.plate.text if read else "", track.evidence.text
    if text and not differences(text, known):
        return min(distance, 10) / 100
    if not _is_within_reach(track, sighting, distance):
        return None
    if read and _contradicts(read, track.evidence):
        return None
    unlikeness = differences(text, known) / max(len(text), len(known)) if text and known else 1
    return 0.1 + distance + unlikeness


def look_alike(one: Track, other: Track) -> bool:
    """Whether two tracks' texts may be two reads of one plate."""
    text, other_text = one.evidence.text, other.evidence.text
    if not text or not other_text:
        return False
    if not (count := differences(text, other_text)):
        return True
    if one.trail.times_s & other.trail.times_s:
        return False  # they were in view together
    return count <= min(len(text) // 3, 2) or either_is_fragment(text, other_text)


def is_same_vehicle(new: Track, known: Track) -> bool:
    """Look-alikes are two vehicles only if both were read clearly, and one after the other."""
    if not look_alike(new, known):
        return False
    text, known_text = new.evidence.text, known.evidence.text
    count = differences(text, known_text)
    if not count or either_is_fragment(text, known_text) or known.last_seen_s > new.first_seen_s:
        return True
    has_not_moved = not new.trail.has_moved and new.trail.box.iou(known.trail.box) > 0.8
    if count == 1 and has_not_moved:
        return True
    least_confidence = 0.98 if count == 1 else 0.8
    is_clear = _is_clear(new.evidence, least_confidence) and new.evidence.agreeing_reads > 1
    return not (is_clear and _is_clear(known.evidence, least_confidence))


def _distance(track: Track, sighting: Sighting) -> float:
    """From where the plate was expected, in plate widths."""
    expected = track.trail.predict(sighting.time_s)
    width = max(math.sqrt(expected.width * sighting.box.width), 1)
    return math.dist(expected.centre, sighting.box.centre) / width


def _is_within_reach(track: Track, sighting: Sighting, distance: float) -> bool:
    trail = track.trail
    elapsed_s = abs(sighting.time_s - trail.time_s)
    if not 0.5 < sighting.box.height / max(trail.box.height, 1) < 2:
        return False
    if trail.stood_s > UNBROKEN_S and track.evidence.confidence < 0.1:
        return sighting.box.iou(trail.box) > 0.5  # clutter must not capture a passing plate
    if elapsed_s > UNBROKEN_S:
        is_still_there = not track.misses or (trail.stood_s > UNBROKEN_S and not track.is_announced)
        return is_still_there and not track.is_resumed and sighting.box.overlap(trail.box) > 0.5
    return distance < 0.6 + elapsed_s * (MOST_SWERVE if trail.knows_speed else MOST_SPEED)


def _contradicts(read: Read, evidence: Evidence) -> bool:
    text, known = read.plate.text, evidence.text
    if not known or either_is_fragment(text, known):
        return False
    count = differences(text, known)
    if count > max(len(text), len(known)) / 2:
        return evidence.confidence > 0.5 and read.plate.confidence > 0.3
    is_comparable = evidence.width_px > 0.75 * min(read.width_px, 2 * CLEAR_WIDTH_PX)
    return count > 1 and read.plate.confidence > 0.8 and _is_clear(evidence, 0.8) and is_comparable


def _is_clear(evidence: Evidence, least_confidence: float) -> bool:
    return evidence.confidence >= least_confidence and evidence.width_px >= CLEAR_WIDTH_PX
