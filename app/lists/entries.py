"""Lists, their entries, and what a pass says of the entries that have its plate."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from itertools import accumulate, product
from uuid import UUID

from platewatch.app.lists.hours import WeeklyHours
from platewatch.pipeline.alphabet import LETTERS, fold_twins


class ListKind(StrEnum):
    """A plate on a `block` list matches no `allow` list. A `watch` list only takes note."""

    ALLOW = "allow"
    BLOCK = "block"
    WATCH = "watch"


@dataclass(frozen=True, slots=True)
class LastImport:
    at: datetime
    added: int
    changed: int
    removed: int


@dataclass(frozen=True, slots=True)
class PlateList:
    id: str
    name: str
    kind: ListKind
    near_matches: bool
    """Whether a plate one character off matches too."""
    revision: int
    """It rises with each edit."""
    last_import: LastImport | None
    """The one that can be undone."""
    entries: int


@dataclass(frozen=True, slots=True)
class Entry:
    plate: str
    """Normalised, as a plate is reported."""
    label: str = ""
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    """The last second in which the entry matches."""
    cameras: tuple[str, ...] = ()
    """Names of the cameras at which it matches. With none, it matches at all."""
    hours: WeeklyHours | None = None
    uses: int | None = None
    """How many passes it matches in all."""
    spaced: str = ""
    """The plate with a space at each gap that was typed, if any was."""
    used: int = field(default=0, compare=False)
    """How many of its uses are spent."""

    @property
    def key(self) -> str:
        return fold_twins(self.plate)

    @property
    def display_text(self) -> str:
        return self.spaced or self.plate

    def has_plate_of(self, other: "Entry") -> bool:
        """`M-AI 234` is not `M-A 1234`, but `MA1234` may be either."""
        return self.key == other.key and not gaps_differ(self.spaced, other.spaced)


def gaps_of(spaced: str) -> frozenset[int]:
    """How many characters stand before each gap."""
    return frozenset(accumulate(map(len, spaced.split()[:-1])))


def gaps_differ(one: str, other: str) -> bool:
    """Whether letters have moved from one group to the next, as from `B NK 48` to `BN K 48`.

    A gap that a reader or a typist only leaves out, or sets among digits, is no difference.
    """
    pairs = zip(one.replace(" ", ""), other.replace(" ", ""), strict=False)
    is_letter = [ours in LETTERS or theirs in LETTERS for ours, theirs in pairs]
    moves = product(gaps_of(one) - gaps_of(other), gaps_of(other) - gaps_of(one))
    return any(all(is_letter[min(move) : max(move)]) for move in moves)


@dataclass(frozen=True, slots=True)
class ListedEntry:
    """A stored entry, with what matching needs of its list."""

    id: int
    entry: Entry
    list: str
    list_id: str
    kind: ListKind
    near_matches: bool
    camera_keys: frozenset[str]
    """The ids of its cameras or, for those that are not set up, their names in lower case."""
    used_by: frozenset[UUID]
    """The latest passes that spent a use."""


@dataclass(frozen=True, slots=True)
class Match:
    """A copy of the entry as it was, so that editing a list does not rewrite history."""

    list: str
    plate: str
    label: str
    exact: bool
    list_id: str = field(default="", compare=False)
    kind: ListKind = ListKind.ALLOW
    entry_id: int | None = field(default=None, compare=False)


class MissReason(StrEnum):
    """Those that come first say most, where a plate has several entries on one list."""

    BLOCKED = "blocked"
    USED_UP = "used_up"
    UNCOUNTED = "uncounted"
    CLOCK_WRONG = "clock_wrong"
    OUTSIDE_HOURS = "outside_hours"
    NOT_YET_VALID = "not_yet_valid"
    EXPIRED = "expired"
    OTHER_CAMERA = "other_camera"
    LOOK_ALIKE = "look_alike"

    @property
    def words(self) -> str:
        """As they follow "not opened: "."""
        return _WORDS[self]


_WORDS = {
    MissReason.BLOCKED: "on a block list",
    MissReason.USED_UP: "used up",
    MissReason.UNCOUNTED: "its use could not be counted, as the disk is full",
    MissReason.CLOCK_WRONG: "it has dates or hours, and the clock is wrong",
    MissReason.OUTSIDE_HOURS: "outside its hours",
    MissReason.NOT_YET_VALID: "not valid yet",
    MissReason.EXPIRED: "expired",
    MissReason.OTHER_CAMERA: "listed for another camera",
    MissReason.LOOK_ALIKE: "the listed plate only looks like it",
}


@dataclass(frozen=True, slots=True)
class Miss:
    """An entry that has the plate, on a list that the pass did not match."""

    list: str
    plate: str
    label: str
    reason: MissReason
    list_id: str = field(default="", compare=False)
    kind: ListKind = ListKind.ALLOW


@dataclass(frozen=True, slots=True)
class Verdict:
    """At most one match or miss for each list, by the lists' names."""

    matches: tuple[Match, ...] = ()
    misses: tuple[Miss, ...] = ()
