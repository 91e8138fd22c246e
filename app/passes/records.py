"""A pass and an event, as they are stored. The public shapes and the filter derive from these."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from functools import cached_property
from typing import Self
from uuid import UUID

from pydantic import JsonValue

from platewatch.app.clock import Instant
from platewatch.app.lists.entries import Match, Miss
from platewatch.pipeline.plate import Candidate, Plate
from platewatch.pipeline.video.passes import Direction, Pass

GATE_MAX_AGE_S = 30
SURE_CONFIDENCE = 0.9


class MediaKind(StrEnum):
    PLATE = "plate"
    FRAME = "frame"
    CLIP = "clip"


class Review(StrEnum):
    """What a person has said of a read, or that nobody has looked at a doubtful one."""

    DOUBTFUL = "doubtful"
    CONFIRMED = "confirmed"
    CORRECTED = "corrected"


class Facet(StrEnum):
    """What a filter can ask for. Each fact of such a kind is a tag, such as `color:white`."""

    CAMERA = "camera"
    ZONE = "zone"
    LIST = "list"
    SITE = "site"
    LABEL = "label"
    DIRECTION = "direction"
    COLOR = "color"
    VEHICLE_TYPE = "vehicle_type"
    VIEW = "view"
    REVIEW = "review"

    def tags(self, *values: str | None) -> frozenset[str]:
        """These are part of the stored format."""
        return frozenset(f"{self}:{value.casefold()}" for value in values if value)


def words_of(label: str) -> list[str]:
    return re.findall(r"\w+", label)


@dataclass(frozen=True, eq=False)
class StoredPass:
    """One vehicle's time in one camera's view. Names are as they were at the time."""

    id: UUID
    camera_id: str
    camera: str
    as_read: Plate
    first_seen: datetime
    last_seen: datetime
    reads: int
    direction: Direction | None = None
    zones: tuple[str, ...] = ()
    zone_ids: tuple[str, ...] = ()
    lists_as_read: tuple[Match, ...] = ()
    misses: tuple[Miss, ...] = ()
    """Entries that had the plate as it was read, and did not match."""
    correction: str | None = None
    lists_as_corrected: tuple[Match, ...] = ()
    is_confirmed: bool = False
    is_open: bool = False
    """The vehicle has not left yet."""
    has_pictures: bool = False
    has_clip: bool = False

    @classmethod
    def of(cls, pass_: Pass, camera_id: str, camera: str) -> Self:
        return cls(
            id=pass_.id,
            camera_id=camera_id,
            camera=camera,
            as_read=pass_.plate,
            first_seen=datetime.fromtimestamp(pass_.first_seen_s, UTC),
            last_seen=datetime.fromtimestamp(pass_.last_seen_s, UTC),
            reads=pass_.reads,
            direction=pass_.direction,
            zones=pass_.zones,
        )

    def as_pass(self) -> Pass:
        """For a watcher to resume."""
        return Pass(
            id=self.id,
            plate=self.as_read,
            first_seen_s=self.first_seen.timestamp(),
            last_seen_s=self.last_seen.timestamp(),
            reads=self.reads,
            direction=self.direction,
            zones=self.zones,
        )

    @property
    def plate(self) -> Plate:
        """As it was read, but for a correction, which comes first and is certain."""
        if self.correction is None:
            return self.as_read
        others = (read for read in self.as_read.candidates if read.text != self.correction)
        corrected = Candidate(self.correction, 1.0, self.as_read.region)
        return Plate(self.as_read.corners, (corrected, *others), self.as_read.vehicle)

    @property
    def lists(self) -> tuple[Match, ...]:
        return self.lists_as_read if self.correction is None else self.lists_as_corrected

    @property
    def original_text(self) -> str | None:
        """The text as it was read, if it has been corrected."""
        return None if self.correction is None else self.as_read.text

    @property
    def review(self) -> Review | None:
        if self.correction is not None:
            return Review.CORRECTED
        if self.is_confirmed:
            return Review.CONFIRMED
        return Review.DOUBTFUL if self.as_read.confidence < SURE_CONFIDENCE else None

    @cached_property
    def tags(self) -> frozenset[str]:
        return frozenset().union(*self._tags())

    def _tags(self) -> Iterator[frozenset[str]]:
        yield Facet.CAMERA.tags(self.camera, self.camera_id)
        yield Facet.ZONE.tags(*self.zones, *self.zone_ids)
        yield Facet.DIRECTION.tags(self.direction)
        yield Facet.REVIEW.tags(self.review)
        for match in self.lists:
            yield Facet.LIST.tags(match.list, match.list_id)
            yield Facet.LABEL.tags(*words_of(match.label))
        if vehicle := self.as_read.vehicle:
            facets = Facet.COLOR, Facet.VEHICLE_TYPE, Facet.VIEW
            yield from map(Facet.tags, facets, astuple(vehicle))


@dataclass(frozen=True, slots=True)
class Page:
    items: list[StoredPass]
    next: str | None
    """The cursor of the following page, if there is one."""


class EventKind(StrEnum):
    SEEN = "seen"
    LEFT = "left"
    CORRECTED = "corrected"
    DELETED = "deleted"
    PROBLEM = "problem"
    RECOVERED = "recovered"
    ENTERED = "entered"
    EXITED = "exited"
    OVERSTAYED = "overstayed"
    FULL = "full"


@dataclass(frozen=True, slots=True, eq=False)
class Event:
    type: EventKind
    pass_: StoredPass | None = None
    """As it was at the time. An event is deleted with its pass."""
    facts: Mapping[str, JsonValue] = field(default_factory=dict)
    """What else it tells. They stand beside `type` in its JSON."""
    own_tags: frozenset[str] = frozenset()
    """What it concerns, besides its pass."""
    happened: Instant = field(default_factory=Instant.now)
    """For a `seen`, when its frame was captured, so that a wait for the database counts too."""
    seq: int | None = None
    """None until it is stored, and if it could not be."""

    @property
    def tags(self) -> frozenset[str]:
        return self.own_tags | self.pass_.tags if self.pass_ else self.own_tags

    @property
    def age_s(self) -> float:
        return self.happened.age_s

    @property
    def is_stale(self) -> bool:
        """Too old to open a gate, so it is marked as replayed."""
        return self.age_s > GATE_MAX_AGE_S


@dataclass(frozen=True, slots=True)
class Gap:
    """There are no events from `first_seq` to `seq`."""

    first_seq: int
    seq: int
