"""What the store gives back."""

from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import UUID

from platewatch.app.lists.entries import Match
from platewatch.app.settings.delivery import GATE_MAX_AGE_S
from platewatch.pipeline.plate import Candidate, Plate
from platewatch.pipeline.video.passes import Direction, EventType, Pass


@dataclass(frozen=True, slots=True, eq=False)
class StoredPass:
    id: UUID
    camera_id: str
    camera: str
    """The camera's name at the time."""
    as_read: Plate
    first_seen: datetime
    last_seen: datetime
    reads: int
    direction: Direction | None = None
    zones: tuple[str, ...] = ()
    lists: tuple[Match, ...] = ()
    correction: str | None = None
    is_open: bool = False
    """The vehicle has not left yet."""
    has_pictures: bool = False

    @property
    def plate(self) -> Plate:
        """As it was read, but for a correction, which comes first and is certain."""
        if self.correction is None:
            return self.as_read
        others = (read for read in self.as_read.candidates if read.text != self.correction)
        corrected = Candidate(self.correction, 1.0, self.as_read.region)
        return Plate(self.as_read.corners, (corrected, *others))

    @property
    def original_text(self) -> str | None:
        """The text as it was read, if it has been corrected."""
        return None if self.correction is None else self.as_read.text

    def as_pass(self) -> Pass:
        """For a watcher to resume."""
        times_s = self.first_seen.timestamp(), self.last_seen.timestamp()
        return Pass(self.id, self.as_read, *times_s, self.reads, self.direction, self.zones)


@dataclass(frozen=True, slots=True)
class Page:
    items: list[StoredPass]
    next: str | None
    """The cursor of the following page, if there is one."""


@dataclass(frozen=True, slots=True, eq=False)
class Event:
    seq: int | None
    """None if it could not be stored."""
    type: EventType
    pass_: StoredPass
    """As it was at the time."""
    stored_at: datetime

    @property
    def age_s(self) -> float:
        """A `seen` ages from its frame's capture, so that a wait for the database counts too."""
        happened = self.pass_.last_seen if self.type == EventType.SEEN else self.stored_at
        return (datetime.now(UTC) - happened).total_seconds()

    @property
    def is_stale(self) -> bool:
        """Too old to open a gate, so it is marked as replayed."""
        return self.age_s > GATE_MAX_AGE_S


@dataclass(frozen=True, slots=True)
class Gap:
    """The events from `first_seq` to `seq` were deleted with their passes."""

    first_seq: int
    seq: int
