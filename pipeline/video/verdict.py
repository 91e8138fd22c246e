"""When a track is sure enough to be a pass, why it is not, and when it is over."""

import math

from platewatch.pipeline.geometry import Box
from platewatch.pipeline.video.passes import Reason
from platewatch.pipeline.video.portrait import Portrait
from platewatch.pipeline.video.search import LIKELY_PLATE
from platewatch.pipeline.video.track import GLIMMER, SETTLED, Track
from platewatch.pipeline.video.trail import LEAST_TRAVEL, STANDING_S
from platewatch.pipeline.video.view import View

# The longer a plate has gone without coming nearer, the less is gained by waiting for better.
SURE_UNCONFIRMED = 0.98
SURE_AT_ONCE = 0.9
SURE_AFTER_WAITING = 0.85
SURE_AT_LAST = 0.65
WAITING_S = 0.5
LAST_CHANCE_S = 2.0
LOST_S = 1.2

READABLE_WIDTH_PX = 64
LEAST_PLATE_LENGTH = 3
LEAST_USUAL_LENGTH = 5
LEAST_SHARPNESS = 0.35
LEVEL_SLOPE = 0.04
OVERLAY_BAND = 0.13
"""The share of the height, at the top and the bottom, in which cameras print their captions."""

LINGER_AFTER_EXIT_S = 2.0
LINGER_S = 4.0
LINGER_STANDING_S = (15.0, 60.0)


def is_sure(track: Track, time_s: float, is_ending: bool) -> bool:
    return track.evidence.confidence >= _confidence_needed(track, time_s, is_ending)


def _confidence_needed(track: Track, time_s: float, is_ending: bool) -> float:
    evidence, waited_s = track.evidence, time_s - track.grew_s
    has_waited, is_confirmed = waited_s > WAITING_S, evidence.agreeing_reads > 1
    if len(evidence.text) < LEAST_USUAL_LENGTH:  # more often a fragment or a sign than a plate
        return SETTLED if is_confirmed and (has_waited or is_ending) else math.inf
    if is_ending or track.unseen_s > LOST_S or (waited_s > LAST_CHANCE_S and not track.misses):
        return SURE_AT_LAST if len(evidence.reads) > 1 else SURE_AT_ONCE
    if track.is_unveiling or track.is_emerging:
        return math.inf
    if evidence.width_px < READABLE_WIDTH_PX:
        return SETTLED if is_confirmed and has_waited else math.inf
    if not is_confirmed:
        return SURE_UNCONFIRMED
    return SURE_AFTER_WAITING if has_waited else SURE_AT_ONCE


def objection(track: Track, view: View, is_ending: bool) -> Reason | None:
    """What keeps a track from being a pass, however well it reads."""
    if is_overlay(track):
        return Reason.OVERLAY
    if view.zones and not track.zones:
        return Reason.OUTSIDE_ZONES
    if view.direction:
        progress = track.trail.progress(view.direction)
        has_had_time = is_ending or track.trail.stood_s > STANDING_S
        if progress < (-LEAST_TRAVEL if has_had_time else LEAST_TRAVEL):
            return Reason.WRONG_DIRECTION
    return None


def is_overlay(track: Track) -> bool:
    """A caption never moves, is dead level, and hugs the top or the bottom of the picture."""
    if track.trail.has_moved or not track.portrait:
        return False
    is_in_band = abs(track.portrait.place[1] - 0.5) > 0.5 - OVERLAY_BAND
    return is_in_band and abs(track.portrait.slope) < LEVEL_SLOPE


def is_clutter(track: Track) -> bool:
    """Whether it is probably no plate at all."""
    if len(track.evidence.text) >= LEAST_PLATE_LENGTH and track.evidence.confidence >= GLIMMER:
        return False
    score = track.portrait.score if track.portrait else 0
    return score < LIKELY_PLATE or is_overlay(track)


def shortcoming(track: Track, best: Portrait) -> Reason:
    """Why a plate could not be read for sure."""
    if best.is_cut_off:
        return Reason.CUT_OFF
    if best.width_px < READABLE_WIDTH_PX:
        return Reason.TOO_SMALL
    if best.sharpness < LEAST_SHARPNESS:
        return Reason.BLURRED
    return Reason.TOO_BRIEF if track.reads == 1 else Reason.UNSURE


def is_over(track: Track, frame: Box | None, time_s: float) -> bool:
    """A standing plate that vanishes is probably hidden, the more so the longer it has stood."""
    if track.is_resumed:
        return track.unseen_s > LINGER_S
    if track.trail.parked_s:
        least_s, most_s = LINGER_STANDING_S
        return track.unseen_s > min(max(track.trail.parked_s, least_s), most_s)
    if time_s - track.last_seen_s > LINGER_STANDING_S[0]:
        return True  # the camera was away for so long that a moving vehicle has gone
    expected = track.trail.predict(time_s)
    has_exited = frame is not None and expected.shared_area(frame) < 0.9 * expected.area
    return track.unseen_s > (LINGER_AFTER_EXIT_S if has_exited else LINGER_S)
