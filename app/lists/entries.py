"""Lists, their entries, and what a pass says of the entries that it matched."""

from dataclasses import dataclass
from datetime import datetime

from platewatch.pipeline.alphabet import fold_twins


@dataclass(frozen=True, slots=True)
class PlateList:
    name: str
    near_matches: bool
    """Whether a plate one character off matches too."""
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

    @property
    def key(self) -> str:
        return fold_twins(self.plate)

    def applies(self, camera: str, at: datetime) -> bool:
        if self.cameras and camera.casefold() not in map(str.casefold, self.cameras):
            return False
        second = at.replace(microsecond=0)
        return (self.valid_from or second) <= second <= (self.valid_until or second)


@dataclass(frozen=True, slots=True)
class ListedEntry:
    id: int
    list: str
    near_matches: bool
    """That of its list."""
    entry: Entry


@dataclass(frozen=True, slots=True)
class Match:
    """A copy of the entry as it was, so that editing a list does not rewrite history."""

    list: str
    plate: str
    label: str
    exact: bool
    list_id: str = ""
