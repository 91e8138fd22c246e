"""Turns tracks into events and rejections, so that a vehicle is reported once."""

from collections import Counter

from platewatch.pipeline.geometry import Box
from platewatch.pipeline.video import verdict
from platewatch.pipeline.video.matching import is_same_vehicle, look_alike
from platewatch.pipeline.video.passes import EventType, PassEvent, Reason, Rejection
from platewatch.pipeline.video.track import Track
from platewatch.pipeline.video.view import View

CHECKPOINT_INTERVAL_S = 30
REJECT_STANDING_AFTER_S = 4
"""A plate that stays unread is explained while it is still there. It can yet become a pass."""
REJECTIONS_KEPT = 20
MOST_UNANNOUNCED_TRACKS = 48
"""Past this, those unseen for longest end early, and are counted as rejections."""


class Reporter:
    def __init__(self, view: View, min_confidence: float) -> None:
        self._view = view
        self._min_confidence = min_confidence
        self.rejections: tuple[Rejection, ...] = ()
        self.rejection_counts: Counter[Reason] = Counter()

    def review(self, tracks: list[Track], frame: Box | None, time_s: float) -> list[PassEvent]:
        """Announce the tracks that are sure, and remove those that are over."""
        over = {track for track in tracks if verdict.is_over(track, frame, time_s)}
        waiting = sorted((t for t in tracks if not t.is_announced), key=lambda t: t.unseen_s)
        return self._settle(tracks, over.union(waiting[MOST_UNANNOUNCED_TRACKS:]), time_s)

    def end_all(self, tracks: list[Track], time_s: float) -> list[PassEvent]:
        return self._settle(tracks, set(tracks), time_s)

    def _settle(self, tracks: list[Track], over: set[Track], time_s: float) -> list[PassEvent]:
        events = []
        for track in [track for track in tracks if not track.is_announced]:
            events += self._decide(track, tracks, track in over, time_s)
        waiting = [track for track in tracks if not track.is_announced]
        for track in [track for track in tracks if track.is_announced]:
            # A look-alike that is still undecided may yet turn out to be this vehicle.
            if track in over and not any(look_alike(track, other) for other in waiting):
                tracks.remove(track)
                events.append(_report(EventType.LEFT, track))
            elif track.last_seen_s - (track.reported_s or 0) >= CHECKPOINT_INTERVAL_S:
                events.append(_report(EventType.CHECKPOINT, track))
        return events

    def _decide(
        self, track: Track, tracks: list[Track], is_ending: bool, time_s: float
    ) -> list[PassEvent]:
        is_sure = verdict.is_sure(track, time_s, is_ending)
        is_sure &= track.evidence.confidence >= self._min_confidence
        alike = [known for known in tracks if known.is_announced and look_alike(track, known)]
        # One read cannot tell a look-alike from a misread.
        is_sure &= not alike or len(track.evidence.reads) > 1
        stood_s = track.trail.parked_s and track.trail.parked_s + track.unseen_s
        is_overdue = (
            not track.misses and stood_s > REJECT_STANDING_AFTER_S and not track.is_rejected
        )
        if not (is_sure or is_ending or is_overdue):
            return []
        if known := next((known for known in alike if is_same_vehicle(track, known)), None):
            known.absorb(track)
            tracks.remove(track)
            return []
        objection = verdict.objection(track, self._view, is_ending)
        if is_sure and not objection:
            return [_report(EventType.SEEN, track)]
        if is_ending or is_overdue:
            self._reject(track, objection)
            track.is_rejected = True
        if is_ending:
            tracks.remove(track)
        return []

    def _reject(self, track: Track, objection: Reason | None) -> None:
        is_glimpse = not track.trail.knows_speed and track.evidence.confidence < 0.1
        if track.is_rejected or is_glimpse or not track.portrait or verdict.is_clutter(track):
            return
        best, evidence = track.portrait, track.evidence
        reason = objection or verdict.shortcoming(track, best)
        guess = evidence.text or None, evidence.confidence
        rejection = Rejection(reason, best.time_s, *guess, best.width_px, best.plate)
        # Both are replaced, not changed, since other threads read them.
        self.rejections = (rejection, *self.rejections[: REJECTIONS_KEPT - 1])
        self.rejection_counts = self.rejection_counts + Counter([reason])


def _report(type_: EventType, track: Track) -> PassEvent:
    track.reported_s, track.is_rejected = track.last_seen_s, False
    pictures = track.take_pictures()
    return PassEvent(type_, track.as_pass(), pictures)
