"""A site with its lanes, and a visit to it."""

from dataclasses import dataclass, field
from enum import StrEnum
from itertools import product
from typing import Annotated, Self
from uuid import UUID, uuid4

from pydantic import AfterValidator, BaseModel, Field, model_validator

from platewatch.app.lists.hours import named_zone
from platewatch.app.passes.filter import Typed
from platewatch.app.passes.records import StoredPass
from platewatch.app.settings.cameras import Name
from platewatch.app.settings.section import AnyCase
from platewatch.pipeline.video.passes import Direction

SECOND_US = 1_000_000
HOUR_US = 3600 * SECOND_US
DAY_US = 24 * HOUR_US

MAX_LANES = 100
MAX_CAPACITY = 1_000_000
MAX_SPAN_S = 366 * 86_400


class Side(StrEnum):
    ENTRY = "entry"
    EXIT = "exit"


class Lane(BaseModel, frozen=True, extra="forbid"):
    """A camera, or one way past a camera that sees both."""

    camera: Typed = Field(description="Its name or id.", examples=["in"])
    direction: AnyCase[Direction] | None = Field(default=None, description="Only this way.")
    zone: Typed | None = Field(default=None, description="Only this zone of the camera.")

    def turn(self, pass_: StoredPass) -> int | None:
        """None if the pass is not in this lane. Of two zones, the one entered first counts."""
        if pass_.camera_id != self.camera or self.direction not in (None, pass_.direction):
            return None
        if not self.zone:
            return 0
        return pass_.zone_ids.index(self.zone) if self.zone in pass_.zone_ids else None

    def overlaps(self, other: Self) -> bool:
        ours, theirs = ((lane.direction, lane.zone) for lane in (self, other))
        is_apart = any(a and b and a != b for a, b in zip(ours, theirs, strict=True))
        return self.camera == other.camera and not is_apart


def _check_fits_a_url(name: str) -> str:
    if "/" in name or not name.strip("."):
        raise ValueError("a site's name is part of a URL, so it can't hold a slash or be only dots")
    return name


Lanes = Annotated[tuple[Lane, ...], Field(min_length=1, max_length=MAX_LANES)]
Span = Annotated[float, Field(ge=1, le=MAX_SPAN_S)]


class SiteConfig(BaseModel, frozen=True, extra="forbid"):
    """In the store it holds the ids of cameras, zones and lists, and so outlasts a rename."""

    name: Annotated[Name, AfterValidator(_check_fits_a_url)] = Field(examples=["park"])
    entries: Lanes
    exits: Lanes = Field(examples=[[{"camera": "out"}]])
    capacity: int | None = Field(default=None, ge=1, le=MAX_CAPACITY, examples=[120])
    max_stay_s: Span | None = Field(default=None, description="A longer stay is an overstay.")
    exempt_lists: tuple[Typed, ...] = Field(
        default=(), max_length=MAX_LANES, description="Plates on these may stay for longer."
    )
    expire_after_s: Span | None = Field(
        default=None,
        description="A visit with no exit ends after this. Unset, it is learnt from past stays.",
    )
    time_zone: Typed | None = Field(
        default=None, description="Of the report's days. Unset, the service's own."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        named_zone(self.time_zone or "UTC")
        if self.fault:
            raise ValueError(self.fault)
        return self

    @property
    def fault(self) -> str | None:
        if any(entry.overlaps(exit) for entry, exit in product(self.entries, self.exits)):
            return "one camera is both an entry and an exit: give each lane a direction or a zone"
        if self.expire_after_s and self.expire_after_s <= (self.max_stay_s or 0):
            return "visits would expire before they overstay: raise expire_after_s"
        return None

    @property
    def limit_us(self) -> int | None:
        return round(self.max_stay_s * SECOND_US) if self.max_stay_s else None

    def side_of(self, pass_: StoredPass) -> Side | None:
        turns = [
            (turn, side)
            for side, lanes in ((Side.ENTRY, self.entries), (Side.EXIT, self.exits))
            for lane in lanes
            if (turn := lane.turn(pass_)) is not None
        ]
        return min(turns)[1] if turns else None

    def may_be_entered_by(self, pass_: StoredPass) -> bool:
        """Also one that has not yet shown which way it goes."""
        is_at_an_entry = any(lane.camera == pass_.camera_id for lane in self.entries)
        is_unknown = pass_.direction is None and any(lane.direction for lane in self.entries)
        side = self.side_of(pass_)
        return side == Side.ENTRY or (side is None and is_at_an_entry and is_unknown)

    def has_camera(self, camera_id: str) -> bool:
        return any(lane.camera == camera_id for lane in self.entries + self.exits)


@dataclass(frozen=True, slots=True)
class Site:
    id: str
    config: SiteConfig
    seq: int
    """The last event that its visits take account of."""
    inside: int = 0
    unidentified: int = 0
    """Of those inside, how many a person counted that have no visit."""

    @property
    def name(self) -> str:
        return self.config.name

    @property
    def capacity(self) -> int | None:
        return self.config.capacity

    @property
    def free(self) -> int | None:
        return self.capacity and max(0, self.capacity - self.inside)

    @property
    def is_full(self) -> bool:
        return self.free == 0


class Status(StrEnum):
    INSIDE = "inside"
    COMPLETE = "complete"
    """It has both passes."""
    DOUBTFUL = "doubtful"
    """An exit that waits for a person, or for the other vehicles to leave."""
    NO_ENTRY = "no_entry"
    REENTERED = "reentered"
    """The vehicle came again, so its exit was missed."""
    EXPIRED = "expired"
    CLOSED = "closed"
    """By a person."""
    REFUSED = "refused"
    """A rule kept the gate shut, as the site was full or the plate already inside."""
    REPEAT = "repeat"
    """A second camera's view of an entry or exit that is already counted."""


@dataclass(slots=True, eq=False)
class Visit:
    """An entry, an exit or both. It holds no text, so that erasing its passes leaves none."""

    site_id: str
    status: Status
    entry_number: int | None = None
    exit_number: int | None = None
    entered_us: int | None = None
    exited_us: int | None = None
    id: UUID = field(default_factory=uuid4)

    ending: Status | None = None
    """Why it stopped being inside without an exit. It is that again if it loses its exit."""
    ended_us: int | None = None
    ended_by: UUID | None = None
    """The same vehicle's next visit."""
    odds: float = 0
    """That its exit is its own, and not a stranger's. One with far better odds takes its place."""
    is_pinned: bool = False
    """A person has paired its exit, or said that it has no entry."""
    was_full: bool = False
    was_inside: bool = False
    is_undated: bool = False
    """It began while the clock was wrong."""
    is_exempt: bool = False
    is_overstay: bool = False
    is_overstay_told: bool = False

    @property
    def at_us(self) -> int:
        """Visits are listed and reported by this."""
        return self.entered_us or self.exited_us or 0

    @property
    def stay_us(self) -> int | None:
        return self.exited_us - self.entered_us if self.entered_us and self.exited_us else None

    @property
    def stay_s(self) -> int | None:
        return self.stay_us and round(self.stay_us / SECOND_US)
