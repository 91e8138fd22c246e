"""The JSON of lists and their entries."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field

from platewatch.app.lists.dates import DateReader
from platewatch.app.lists.entries import Entry, ListedEntry
from platewatch.app.lists.fields import MAX_LABEL_LENGTH, entry_of
from platewatch.app.settings.cameras import Name

_NEAR_MATCHES = "Also match a plate that is one character off. Never for a list that opens a gate."
_CAMERAS = "Names of the cameras at which it matches. With none, it matches at all."


def _check_fits_a_url(name: str) -> str:
    if "/" in name or name in (".", ".."):
        raise ValueError("a list's name is part of a URL, so it can't hold a slash or be only dots")
    return name


class ListChange(BaseModel, frozen=True, extra="forbid"):
    near_matches: bool = Field(description=_NEAR_MATCHES)


class NewList(BaseModel, frozen=True, extra="forbid"):
    name: Annotated[Name, AfterValidator(_check_fits_a_url)] = Field(examples=["residents"])
    near_matches: bool = Field(default=False, description=_NEAR_MATCHES)


class ListShape(BaseModel, frozen=True, from_attributes=True):
    name: str = Field(examples=["residents"])
    near_matches: bool = Field(description=_NEAR_MATCHES)
    entries: int = Field(description="How many it has.", examples=[240])


class ListsShape(BaseModel, frozen=True):
    items: list[ListShape]


class NewEntry(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    plate: str = Field(max_length=100, description="As typed.", examples=["ab-12 cde"])
    label: str = Field(default="", max_length=MAX_LABEL_LENGTH, examples=["Flat 4"])
    valid_from: str | None = Field(
        default=None, max_length=40, description="A day or a time.", examples=["2030-01-01"]
    )
    valid_until: str | None = Field(
        default=None,
        max_length=40,
        description="A day, which counts to its end, or a time.",
        examples=["2030-12-31"],
    )
    cameras: list[Name] = Field(default=[], max_length=1000, description=_CAMERAS)

    def entry(self, dates: DateReader) -> Entry:
        start, end = dates.start(self.valid_from or ""), dates.end(self.valid_until or "")
        return entry_of(self.plate, self.label, start, end, self.cameras)


class EntryShape(BaseModel, frozen=True):
    id: int = Field(examples=[17])
    plate: str = Field(examples=["AB12CDE"])
    label: str = Field(examples=["Flat 4"])
    valid_from: datetime | None
    valid_until: datetime | None = Field(description="The last second in which it matches.")
    cameras: tuple[str, ...] = Field(description=_CAMERAS)

    @classmethod
    def of(cls, listed: ListedEntry) -> Self:
        entry = listed.entry
        return cls(
            id=listed.id,
            plate=entry.plate,
            label=entry.label,
            valid_from=entry.valid_from,
            valid_until=entry.valid_until,
            cameras=entry.cameras,
        )


class EntriesShape(BaseModel, frozen=True):
    items: list[EntryShape]
    next: int | None = Field(description="The `cursor` of the following page, if there is one.")


class ImportShape(BaseModel, frozen=True):
    imported: int = Field(description="Entries, a repeated row counting once.", examples=[240])
    ignored_columns: list[str] = Field(description="Headings that were not understood.")
    unknown_cameras: list[str] = Field(description="Named in the file, but not set up.")
