"""What a watcher reports. All of it can be pickled, to cross between processes."""

from dataclasses import dataclass
from enum import StrEnum
from uuid import UUID

from platewatch.pipeline.geometry import Corners, Image
from platewatch.pipeline.plate import Plate


class Direction(StrEnum):
    """A way of travelling, as the displayed picture shows it."""

    APPROACHING = "approaching"
    RECEDING = "receding"
    LEFT = "left"
    RIGHT = "right"
    UP = "up"
    DOWN = "down"


@dataclass(frozen=True, slots=True, eq=False)
class Pass:
    """One vehicle's time in one camera's view. Times are on the clock of the frames."""

    id: UUID
    plate: Plate
    """The text fused from all reads, and the plate's place in the latest `Pictures.frame`."""
    first_seen_s: float
    last_seen_s: float
    reads: int
    direction: Direction | None = None
    zones: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class Pictures:
    plate: Image
    frame: Image


class EventType(StrEnum):
    SEEN = "seen"
    LEFT = "left"
    CHECKPOINT = "checkpoint"
    """The vehicle is still there. For storage only: subscribers are not told."""


@dataclass(frozen=True, slots=True, eq=False)
class PassEvent:
    type: EventType
    pass_: Pass
    pictures: Pictures | None
    """Always there on `seen`. Later, only if they are better than those already given."""


class Reason(StrEnum):
    """Why a plate made no pass."""

    TOO_SMALL = "too_small"
    BLURRED = "blurred"
    CUT_OFF = "cut_off"
    OUTSIDE_ZONES = "outside_zones"
    WRONG_DIRECTION = "wrong_direction"
    MASKED = "masked"
    MIRRORED = "mirrored"
    NO_VEHICLE = "no_vehicle"
    TOO_BRIEF = "too_brief"
    UNSURE = "unsure"


@dataclass(frozen=True, slots=True, eq=False)
class Rejection:
    reason: Reason
    time_s: float
    text: str | None
    """The best guess, if there was one."""
    confidence: float
    width_px: float
    image: Image
    """The plate at its best."""
    corners: Corners
    """Of the plate, in `image`."""
