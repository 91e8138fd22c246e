"""Gives each sighting to a track, and reads only those that could teach something."""

from collections.abc import Sequence

from platewatch.pipeline.geometry import Box
from platewatch.pipeline.recognizer import Recognizer
from platewatch.pipeline.video.evidence import Read
from platewatch.pipeline.video.matching import cost_read, cost_unread, pair_up
from platewatch.pipeline.video.schedule import is_worth_reading, needs_read
from platewatch.pipeline.video.sighting import Sighting
from platewatch.pipeline.video.track import Track


def update_tracks(
    tracks: list[Track], sightings: Sequence[Sighting], changes: Sequence[Box], reader: Recognizer
) -> dict[Sighting, Track]:
    """Returns the track of every sighting. New tracks are added to the list."""
    expected = pair_up(tracks, sightings, cost_unread)
    followed = {
        sighting: track
        for sighting, track in expected.items()
        if not needs_read(track, sighting, any(map(sighting.box.shared_area, changes)))
    }
    reads = {
        s: _read(reader, s) if s in expected or is_worth_reading(s, tracks) else None
        for s in sightings
        if s not in followed
    }
    free = [track for track in tracks if track not in followed.values()]
    pairs = pair_up(free, list(reads), lambda track, s: cost_read(track, s, reads[s]))
    for sighting, read in reads.items():
        if sighting not in pairs:
            pairs[sighting] = Track(reader.decoder, sighting.corners, sighting.time_s)
            tracks.append(pairs[sighting])
        pairs[sighting].learn(sighting, read)
    pairs |= followed
    for sighting, track in pairs.items():
        track.follow(sighting)
    return pairs


def _read(recognizer: Recognizer, sighting: Sighting) -> Read | None:
    if sighting.is_cut_off:
        return None
    readings = recognizer.engine.reader.read(sighting.frame, sighting.corners)
    plate = recognizer.decode(sighting.corners, readings)
    return Read.of(plate, readings) if plate else None
