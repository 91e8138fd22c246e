"""Gives each sighting to a track, and turns tracks into passes, so that a vehicle makes one."""

from collections.abc import Callable, Iterable, Sequence

from platewatch.pipeline.recognizer import Recognizer
from platewatch.pipeline.video.evidence import Read, Spelling, chance_different
from platewatch.pipeline.video.motion import MotionDetector
from platewatch.pipeline.video.search import Sighting
from platewatch.pipeline.video.thresholds import (
    CERTAIN,
    LEGIBLE,
    LIKELY,
    SAME_PLACE,
    SURE,
)
from platewatch.pipeline.video.track import Link, Track
from platewatch.pipeline.video.view import View

Cost = Callable[[Track, Sighting], float | None]


def assign(
    tracks: list[Track],
    sightings: Sequence[Sighting],
    recognizer: Recognizer,
    view: View,
    motion: MotionDetector,
) -> set[Track]:
    """Returns the tracks that were sighted. New ones are added to the list."""
    masked = {s for s in sightings if view.is_masked(s.centre)}
    expected = _pair_up(tracks, sightings, _cost_unread)
    pairs = {s: track for s, track in expected.items() if not track.needs_read(s)}
    reads: dict[Sighting, Read | None] = {}
    for s in sightings:
        settled = [other for other, read in reads.items() if _confidence(read) >= CERTAIN]
        if not _overlaps(s, [*pairs, *settled]):
            # A faint detection is nearly always clutter, so it is read only where a plate was.
            is_known = any(s.box.overlap(track.trajectory.box) for track in tracks)
            is_worth_it = s not in masked and (s.score >= LEGIBLE or is_known)
            reads[s] = _read(recognizer, s) if is_worth_it else None
    surest: list[Sighting] = []
    for s in sorted(reads, key=lambda s: -_confidence(reads[s])):
        surest += [] if _overlaps(s, surest) else [s]

    free = [track for track in tracks if track not in pairs.values()]
    pairs |= _pair_up(free, surest, lambda track, s: _cost(track, s, reads[s]))
    for s in surest:
        if s not in pairs:
            pairs[s] = Track(s.corners, s.frame.time_s, s.frame.stamp_s)
            tracks.append(pairs[s])
    for s, track in pairs.items():
        track.is_disturbed |= motion.has_changed(s.frame.share(s.box))
        track.follow(s, motion)
        if s in reads:
            track.learn(s, reads[s], recognizer.decoder)
        track.is_masked = s in masked
        track.zones |= dict.fromkeys(() if s in masked else view.zones_at(s.centre))
    return set(pairs.values())


def _read(recognizer: Recognizer, sighting: Sighting) -> Read | None:
    readings = recognizer.engine.reader.read(sighting.frame.image, sighting.corners)
    needed = CERTAIN if sighting.touches_edge else SURE if sighting.is_at_edge else 0
    if sum(reading.likelihood for reading in readings) < needed:
        return None  # it may go on beyond the picture
    plate = recognizer.decode(sighting.corners, readings)
    return Read.of(plate, readings) if plate and plate.confidence else None


def _confidence(read: Read | None) -> float:
    return read.plate.confidence if read else 0


def _overlaps(sighting: Sighting, others: Iterable[Sighting]) -> bool:
    return any(sighting.box.overlap(other.box) > SAME_PLACE for other in others)


def _pair_up(
    tracks: Sequence[Track], sightings: Sequence[Sighting], cost: Cost
) -> dict[Sighting, Track]:
    """The cheapest pair first: a sure match is never given up to make room for a doubtful one."""
    offers = [(c, s, t) for s in sightings for t in tracks if (c := cost(t, s)) is not None]
    pairs: dict[Sighting, Track] = {}
    for _, sighting, track in sorted(offers, key=lambda offer: offer[0]):
        if track not in pairs.values() and not _overlaps(sighting, pairs):
            pairs[sighting] = track
    return pairs


def _cost_unread(track: Track, sighting: Sighting) -> float | None:
    """For a plate so exactly where it was expected that it may need no reading."""
    box, time_s = sighting.box, sighting.frame.time_s
    is_expected = track.link(box, time_s) is Link.UNBROKEN
    return track.trajectory.distance(box, time_s) if is_expected else None


def _cost(track: Track, sighting: Sighting, read: Read | None) -> float | None:
    """The looser the path, the better the texts must agree."""
    box, time_s = sighting.box, sighting.frame.time_s
    link = track.link(box, time_s)
    doubt = chance_different(read.spelling if read else Spelling(), track.evidence.spelling)
    if doubt is None:
        doubt = LIKELY if link.value >= Link.NEAR.value else 1
    needed = {Link.POSSIBLE: LEGIBLE, Link.APART: CERTAIN}.get(link, 0)
    if doubt >= link.value or _confidence(read) < needed:
        return None
    distance = track.trajectory.distance(box, time_s)
    return doubt + distance / (1 + distance)
