"""All that is known of one plate in view."""

import math
from typing import Self
from uuid import UUID, uuid4

from platewatch.pipeline.formats.decoder import Decoder
from platewatch.pipeline.geometry import Box, Corners
from platewatch.pipeline.plate import Plate
from platewatch.pipeline.video.evidence import AMPLE_WIDTH_PX, Evidence, Read
from platewatch.pipeline.video.passes import Direction, Pass, Pictures
from platewatch.pipeline.video.portrait import Portrait
from platewatch.pipeline.video.sighting import Sighting
from platewatch.pipeline.video.texts import differences, is_fragment
from platewatch.pipeline.video.trail import Trail

GLIMMER = 0.05
LEGIBLE = 0.3
SETTLED = 0.95
"""Three steps of confidence."""
UNVEILING_S = 0.4
NOTABLE_GROWTH = 1.2
NOTABLY_BETTER_PICTURE = 1.5


class Track:
    def __init__(self, decoder: Decoder, corners: Corners, time_s: float) -> None:
        self.id: UUID = uuid4()
        self.evidence = Evidence(decoder)
        self.trail = Trail(Box.around(corners), time_s)
        self.corners = self._pictured_corners = corners
        self.first_seen_s = self.last_seen_s = time_s
        self.reads = 0
        self.zones: dict[str, None] = {}
        self.portrait: Portrait | None = None
        self._pictured: Read | None = None
        self._earlier_direction: Direction | None = None

        self.reported_s: float | None = None
        """The time of its latest event, or None before `seen`."""
        self.is_rejected = False
        self.is_resumed = False
        """It was open before a restart, and has not been seen since."""
        self.unseen_s = 0.0
        """How long the camera has watched without seeing it."""
        self.misses = 0
        """Looks in a row that did not find it."""

        self.sought_s = self.tried_s = self.grew_s = time_s
        self._lengthened_s = -math.inf
        self.is_emerging = False
        """At its latest try it was still coming out from behind something."""
        self.tries_at_size = 0
        self._size_px = 0.0

    @classmethod
    def resumed(cls, decoder: Decoder, pass_: Pass) -> Self:
        track = cls(decoder, pass_.plate.corners, pass_.last_seen_s)
        track.id, track.first_seen_s, track.reads = pass_.id, pass_.first_seen_s, pass_.reads
        track.zones, track._earlier_direction = dict.fromkeys(pass_.zones), pass_.direction
        track._pictured = Read.remembered(pass_.plate)
        track.evidence.add([track._pictured])
        track.reported_s, track.is_resumed = pass_.last_seen_s, True
        return track

    @property
    def is_announced(self) -> bool:
        return self.reported_s is not None

    @property
    def is_settled(self) -> bool:
        is_sure = self.evidence.confidence >= SETTLED and self.evidence.agreeing_reads > 1
        return is_sure and not (self.is_unveiling or self.is_emerging)

    @property
    def is_unveiling(self) -> bool:
        """Its text has just grown longer, so more of the plate may be coming into sight."""
        return 0 <= self.tried_s - self._lengthened_s < UNVEILING_S

    def follow(self, sighting: Sighting) -> None:
        """Note where the plate is now."""
        if self.is_resumed:
            self.trail = Trail(sighting.box, self.last_seen_s)
        if sighting.time_s != self.trail.time_s:
            self.trail.add(sighting.box, sighting.time_s, sighting.is_cut_off)
        if self._looks_whole(sighting):
            self.trail.measure(sighting.box)
        self.sought_s = sighting.time_s
        self.corners, self.last_seen_s = sighting.corners, max(self.last_seen_s, sighting.time_s)
        self.unseen_s, self.misses, self.is_resumed = 0, 0, False

    def has_grown(self, sighting: Sighting) -> bool:
        """Whether it is now whole and so much larger that it may read better."""
        width_px = min(sighting.width_px, AMPLE_WIDTH_PX)
        growth = NOTABLE_GROWTH ** (2 if self.is_announced and self.is_settled else 1)
        return width_px > growth * self._size_px and not sighting.is_cut_off

    def learn(self, sighting: Sighting, read: Read | None) -> None:
        """Take in a try at reading it, which may have failed."""
        if self.has_grown(sighting):
            self._size_px, self.grew_s, self.tries_at_size = sighting.width_px, sighting.time_s, 0
        if self.evidence.confidence < GLIMMER and not self.is_announced:
            self.first_seen_s = sighting.time_s  # until now it may have been following clutter
        self.tried_s = sighting.time_s
        self.tries_at_size += 1
        may_be_emerging = self.is_emerging or self.evidence.confidence < LEGIBLE
        self.is_emerging = may_be_emerging and self.trail.is_drawn_out_to(sighting.box)
        if read:
            self.reads += 1
            before, was_glimpsed = self.evidence.text, self.evidence.confidence >= GLIMMER
            self.evidence.add([read])
            if was_glimpsed and is_fragment(before, self.evidence.text):
                self._lengthened_s = sighting.time_s
        may_be_shown = read and max(read.plate.confidence, self.evidence.confidence) >= GLIMMER
        self._consider(Portrait.of(sighting, read, keep_frame=bool(may_be_shown)))

    def absorb(self, other: "Track") -> None:
        """Take over a track that turned out to be of the same vehicle."""
        self.evidence.add(other.evidence.reads)
        self.reads += other.reads
        self.zones |= other.zones
        if other.portrait:
            self._consider(other.portrait)
        if other.last_seen_s > self.last_seen_s:
            self.trail, self.corners, self.last_seen_s = (
                other.trail,
                other.corners,
                other.last_seen_s,
            )
            self.unseen_s, self.misses, self.is_resumed = other.unseen_s, other.misses, False

    def take_pictures(self) -> Pictures | None:
        """Its pictures, unless those taken before are about as good."""
        best = self.portrait
        if not best or not best.read or best.frame is None or not self._is_better(best.read):
            return None
        self._pictured, self._pictured_corners = best.read, best.read.plate.corners
        return Pictures(best.plate, best.frame)

    def plate_at(self, time_s: float) -> Plate:
        expected, last = self.trail.predict(time_s), self.trail.box
        step = expected.x - last.x, expected.y - last.y
        return Plate(self.corners + step, self.evidence.candidates)

    def as_pass(self) -> Pass:
        plate = Plate(self._pictured_corners, self.evidence.candidates)
        direction = self.trail.direction or self._earlier_direction
        times = self.first_seen_s, self.last_seen_s
        return Pass(self.id, plate, *times, self.reads, direction, tuple(self.zones))

    def _is_better(self, read: Read) -> bool:
        if not (before := self._pictured):
            return True
        text = self.evidence.text
        is_outdated = differences(before.plate.text, text) > differences(read.plate.text, text)
        return is_outdated or read.weight >= NOTABLY_BETTER_PICTURE * before.weight

    def _looks_whole(self, sighting: Sighting) -> bool:
        """Whether it has the shape that the plate had when it read best."""
        if sighting.is_cut_off or self.evidence.confidence < LEGIBLE:
            return False
        return 0.75 < sighting.aspect / self.evidence.reads[0].aspect < 1.33

    def _consider(self, portrait: Portrait) -> None:
        text = self.evidence.text
        is_discarded = portrait.read and portrait.read not in self.evidence.reads
        if is_discarded and self.portrait and self.portrait.frame is not None:
            return
        if not self.portrait or portrait.merit(text) > self.portrait.merit(text):
            self.portrait = portrait
