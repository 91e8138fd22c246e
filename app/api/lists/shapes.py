"""The JSON of lists and their entries."""

from collections.abc import Iterable
from datetime import datetime
from itertools import islice
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field

from platewatch.app.lists.dates import DateReader
from platewatch.app.lists.entries import Entry, LastImport, ListedEntry, ListKind
from platewatch.app.lists.fields import MAX_LABEL_LENGTH, MAX_USES, entry_of
from platewatch.app.lists.hours import MAX_SPANS, WeeklyHours, named_zone
from platewatch.app.settings.cameras import Name
from platewatch.app.settings.section import AnyCase

MAX_OTHERS = 20

_KIND = "A plate on a `block` list matches no `allow` list. A `watch` list only takes note."
_NEAR_MATCHES = "Also match a plate that is one character off. Never for a list that opens a gate."
_CAMERAS = "Names of the cameras at which it matches. With none, it matches at all."
_HOURS = "The times of the week in which it matches. With none, it matches at any."
_USES = "How many passes it matches in all. With null, any number."


def _check_fits_a_url(name: str) -> str:
    if "/" in name or name in (".", ".."):
        raise ValueError("a list's name is part of a URL, so it can't hold a slash or be only dots")
    return name


ListName = Annotated[Name, AfterValidator(_check_fits_a_url)]


class ListChange(BaseModel, frozen=True, extra="forbid"):
    name: ListName | None = Field(default=None, examples=["tenants"])
    kind: AnyCase[ListKind] | None = Field(default=None, description=_KIND)
    near_matches: bool | None = Field(default=None, description=_NEAR_MATCHES)


class NewList(BaseModel, frozen=True, extra="forbid"):
    name: ListName = Field(examples=["residents"])
    kind: AnyCase[ListKind] = Field(default=ListKind.ALLOW, description=_KIND)
    near_matches: bool = Field(default=False, description=_NEAR_MATCHES)


class ListShape(BaseModel, frozen=True, from_attributes=True):
    id: str = Field(examples=["e4c2bb71-b3cc-4be9-8c19-431b1f053b7a"])
    name: str = Field(examples=["residents"])
    kind: ListKind = Field(description=_KIND)
    near_matches: bool = Field(description=_NEAR_MATCHES)
    entries: int = Field(description="How many it has.", examples=[240])
    last_import: LastImport | None = Field(description="The import that can be undone, if any.")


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
    hours: list[Annotated[str, Field(max_length=200)]] = Field(
        default=[], max_length=MAX_SPANS, description=_HOURS, examples=[["Mon-Fri 08:00-18:00"]]
    )
    time_zone: str | None = Field(
        default=None,
        max_length=64,
        description="Of its hours and days. By default, that of the query.",
        examples=["Europe/London"],
    )
    uses: int | None = Field(default=None, ge=0, le=MAX_USES, description=_USES, examples=[None])

    def entry(self, time_zone: str | None) -> Entry:
        zone = self.time_zone or time_zone
        dates = DateReader(named_zone(zone) if zone else None)
        start, end = dates.start(self.valid_from or ""), dates.end(self.valid_until or "")
        hours = WeeklyHours.parse(self.hours, zone)
        return entry_of(self.plate, self.label, start, end, self.cameras, hours, self.uses)


class EntryFields(BaseModel, frozen=True):
    plate: str = Field(examples=["AB12CDE"])
    display_text: str = Field(description="With the gaps that were typed.", examples=["AB12 CDE"])
    label: str = Field(examples=["Flat 4"])
    valid_from: datetime | None
    valid_until: datetime | None = Field(description="The last second in which it matches.")
    cameras: tuple[str, ...] = Field(description=_CAMERAS)
    hours: tuple[str, ...] = Field(description=_HOURS, examples=[["Mon-Fri 08:00-18:00"]])
    time_zone: str | None = Field(description="Of its hours.", examples=["Europe/London"])
    uses: int | None = Field(description=_USES, examples=[3])
    used: int = Field(description="How many of its uses are spent.", examples=[1])

    @classmethod
    def of(cls, entry: Entry, **more: Any) -> Self:
        same = {name: getattr(entry, name) for name in cls.model_fields if hasattr(entry, name)}
        hours = entry.hours
        own = {"hours": hours.texts if hours else (), "time_zone": hours and hours.time_zone}
        return cls.model_validate(same | own | more)


class OtherEntry(BaseModel, frozen=True):
    id: int = Field(examples=[12])
    list: str = Field(examples=["residents"])
    kind: ListKind
    label: str = Field(examples=["Flat 9"])


class EntryShape(EntryFields, frozen=True):
    id: int = Field(examples=[17])
    others: list[OtherEntry] = Field(
        description=f"Up to {MAX_OTHERS} other entries of this plate, on any list."
    )
    warning: str | None = Field(description="That the plate is on this list more than once.")

    @classmethod
    def among(cls, listed: ListedEntry, alike: Iterable[ListedEntry]) -> Self:
        same = (o for o in alike if o.id != listed.id and o.entry.has_plate_of(listed.entry))
        others = [
            OtherEntry(id=other.id, list=other.list, kind=other.kind, label=other.entry.label)
            for other in islice(same, MAX_OTHERS)
        ]
        is_repeated = any(other.list == listed.list for other in others)
        warning = "this plate is already on the list, and matches while any of its entries does"
        return cls.of(
            listed.entry, id=listed.id, others=others, warning=warning if is_repeated else None
        )


class EntriesShape(BaseModel, frozen=True):
    items: list[EntryShape]
    next: int | None = Field(description="The `cursor` of the following page, if there is one.")
