"""Follows the plates in one camera's frames: motion, detection, tracking, events."""

import math
from collections.abc import Iterable, Mapping

from platewatch.pipeline.geometry import Box, Image
from platewatch.pipeline.plate import Plate
from platewatch.pipeline.recognizer import Recognizer
from platewatch.pipeline.video.interlace import deinterlace
from platewatch.pipeline.video.motion import Motion
from platewatch.pipeline.video.passes import Pass, PassEvent, Reason, Rejection
from platewatch.pipeline.video.reporter import Reporter
from platewatch.pipeline.video.schedule import Schedule, next_look_s, window
from platewatch.pipeline.video.search import search
from platewatch.pipeline.video.sighting import Sighting
from platewatch.pipeline.video.track import Track
from platewatch.pipeline.video.tracker import update_tracks
from platewatch.pipeline.video.view import View

LONGEST_STEP_S = 1.0
"""Of a longer gap between frames, the rest does not count as time spent watching."""


class Watcher:
    """One thread at a time may feed it. Any thread may call `wants_frame` and read properties.

    `resumed` are the passes that were open when the camera was last watched. Each goes on if
    its plate is still there, and otherwise ends a few seconds after frames arrive.
    """

    def __init__(
        self, recognizer: Recognizer, view: View | None = None, resumed: Iterable[Pass] = ()
    ) -> None:
        self.view = view or View()
        self.plates: tuple[Plate, ...] = ()
        """The plates in the latest frame."""
        self._recognizer = recognizer
        self._tracks = [Track.resumed(recognizer.decoder, pass_) for pass_ in resumed]
        self._motion = Motion(self.view)
        self._schedule = Schedule()
        self._reporter = Reporter(self.view, recognizer.min_confidence)
        self._frame_box: Box | None = None
        self._time_s = self._due_s = -math.inf

    @property
    def rejections(self) -> tuple[Rejection, ...]:
        """The latest plates that made no pass, newest first."""
        return self._reporter.rejections

    @property
    def rejection_counts(self) -> Mapping[Reason, int]:
        return self._reporter.rejection_counts

    def wants_frame(self, time_s: float) -> bool:
        """Whether a frame is worth converting and analysing."""
        return not self._time_s <= time_s < self._due_s

    def analyse(self, image: Image, time_s: float, pixel_aspect: float = 1) -> list[PassEvent]:
        """Take in a frame as it was decoded. It may be kept, so it must not be changed later."""
        self._advance(time_s)
        is_thorough = time_s >= self._schedule.thorough_s
        changes = self._changes(image, time_s, is_thorough)
        due = [track for track in self._tracks if time_s >= next_look_s(track)]
        if changes or due or time_s >= self._schedule.sweep_s:
            frame = self.view.display(deinterlace(image), pixel_aspect)
            self._look(frame, time_s, changes, due, is_thorough)
        events = self._reporter.review(self._tracks, self._frame_box, time_s)
        self._due_s = min([self._schedule.search_s, *map(next_look_s, self._tracks)])
        self.plates = tuple(t.plate_at(time_s) for t in self._tracks if self._is_shown(t))
        return events

    def wait(self, time_s: float) -> list[PassEvent]:
        """Let time pass with the camera offline. Moving vehicles leave, and parked ones stay."""
        self.plates = ()
        return self._reporter.review(self._tracks, self._frame_box, time_s)

    def finish(self) -> list[PassEvent]:
        """End every pass, since no more frames will come."""
        self.plates = ()
        return self._reporter.end_all(self._tracks, self._time_s)

    def open_passes(self) -> list[Pass]:
        return [track.as_pass() for track in self._tracks if track.is_announced]

    def _is_shown(self, track: Track) -> bool:
        is_read = track.evidence.confidence > self._recognizer.min_confidence
        return is_read and not (track.misses or track.is_resumed)

    def _advance(self, time_s: float) -> None:
        step_s, self._time_s = time_s - self._time_s, time_s
        if step_s < 0:
            self._schedule = Schedule()
            for track in self._tracks:
                track.tried_s = track.grew_s = track.sought_s = time_s
        for track in self._tracks:
            track.unseen_s += min(max(step_s, 0), LONGEST_STEP_S)

    def _changes(self, image: Image, time_s: float, is_thorough: bool) -> list[Box]:
        if time_s < self._schedule.search_s:
            return []
        changes = self._motion.changes(image, everywhere=is_thorough)
        self._schedule.searched(time_s, changes, self._tracks)
        return changes

    def _look(
        self, frame: Image, time_s: float, changes: list[Box], due: list[Track], is_thorough: bool
    ) -> None:
        whole = self._frame_box = Box.of_image(frame)
        moved = [_scaled(box, whole) for box in changes]
        windows, quick = [window(track, time_s) for track in due], moved
        if time_s >= self._schedule.sweep_s:
            self._schedule.swept(time_s)
            windows, quick = [whole], []
        elif is_thorough:
            windows, quick = windows + moved, []
        detections = search(self._recognizer.engine.detector, frame, windows, quick)
        found = [Sighting.of(frame, time_s, detection) for detection in detections]
        sightings = [s for s in found if not self.view.is_masked(s.place)]
        pairs = update_tracks(self._tracks, sightings, moved, self._recognizer)
        for sighting, track in pairs.items():
            track.zones |= dict.fromkeys(self.view.zones_at(sighting.place))
        searched = [*windows, *quick, *(sighting.box for sighting in sightings)]
        for track in set(self._tracks).difference(pairs.values()):
            expected = track.trail.predict(time_s).centre
            track.misses += track in due or any(box.contains(expected) for box in searched)
        for track in due:
            track.sought_s = time_s


def _scaled(box: Box, frame: Box) -> Box:
    width, height = frame.width, frame.height
    return Box(box.x * width, box.y * height, box.width * width, box.height * height)
