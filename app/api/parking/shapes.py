"""The JSON of sites and visits."""

from datetime import date, datetime
from typing import Any, Self
from uuid import UUID

from pydantic import BaseModel, Field, create_model

from platewatch.app.parking.records import MAX_CAPACITY, Site, SiteConfig, Status
from platewatch.app.passes.filter import MAX_PATTERN_LENGTH, Time, Typed
from platewatch.app.passes.shapes import PassShape
from platewatch.app.settings.section import AnyCase
from platewatch.app.storage.database.columns import from_microseconds
from platewatch.app.storage.parking.reports import Band, Day, Quarter
from platewatch.app.storage.parking.sites import ShownVisit

_FIELDS: dict[str, Any] = {
    name: (field.rebuild_annotation(), Field(default=None, description=field.description))
    for name, field in SiteConfig.model_fields.items()
}
SiteChange = create_model(
    "SiteChange",
    __config__={"extra": "forbid", "frozen": True},
    __doc__="Any of a site's fields.",
    **_FIELDS,
)


class SiteShape(SiteConfig, frozen=True):
    id: str = Field(examples=["3f0c7c52-8a53-4d0b-b7a1-52f3d1f7c9aa"])
    inside: int = Field(description="How many vehicles.", examples=[87])
    free: int | None = Field(description="Null with no capacity.", examples=[33])
    unidentified: int = Field(description="Of those inside, how many only a person has counted.")
    seq: int = Field(description="The last event that its visits take account of.")
    problems: list[str] = Field(description="Its cameras, zones and lists that are gone.")

    @classmethod
    def of(cls, site: Site, spelled: SiteConfig, problems: list[str]) -> Self:
        told = {
            name: getattr(site, name) for name in ("id", "inside", "free", "unidentified", "seq")
        }
        return cls.model_construct(**dict(spelled), **told, problems=problems)


class SitesShape(BaseModel, frozen=True):
    items: list[SiteShape]


class Count(BaseModel, frozen=True, extra="forbid"):
    inside: int = Field(ge=0, le=MAX_CAPACITY, examples=[87])


class Pairing(BaseModel, frozen=True, extra="forbid"):
    entry: UUID | None = Field(description="The visit whose entry it is, or null for none.")


class VisitQuery(BaseModel, frozen=True, extra="forbid"):
    site: Typed | None = Field(default=None, description="Its name or id. Unset, all sites.")
    text: str | None = Field(
        default=None,
        max_length=MAX_PATTERN_LENGTH,
        description="As typed. `*` is any run of characters, `?` any one.",
    )
    status: AnyCase[Status] | None = None
    overstayed: bool = Field(default=False, description="Only the overstays.")
    since: Time = Field(default=None, description="Began at or after this.")
    until: Time = Field(default=None, description="Began before this.")
    limit: int = Field(default=100, ge=1, le=1000)
    cursor: Typed | None = Field(default=None, description="The `next` of the page before.")


class VisitShape(BaseModel, frozen=True):
    id: UUID
    site: str = Field(examples=["park"])
    site_id: str
    text: str = Field(description="The surer of its two reads.", examples=["AB12CDE"])
    display_text: str = Field(examples=["AB12 CDE"])
    status: Status
    entered: datetime | None = Field(description="Null if the entry was missed.")
    exited: datetime | None = Field(description="Null while inside, or if the exit was missed.")
    stay_s: int | None = Field(description="Null unless it has both times.", examples=[5400])
    overstayed: bool
    entry: PassShape | None
    exit: PassShape | None
    options: list["OptionShape"] = Field(description="The entries that a doubtful exit may have.")

    @classmethod
    def of(cls, shown: ShownVisit, site_names: dict[str, str]) -> Self:
        visit, entry, exit = shown.visit, shown.entry, shown.exit
        plates = (pass_.plate for pass_ in (entry, exit) if pass_)
        plate = max(plates, key=lambda plate: plate.confidence)
        return cls(
            id=visit.id,
            site=site_names.get(visit.site_id, ""),
            site_id=visit.site_id,
            text=plate.text,
            display_text=plate.display_text,
            status=visit.status,
            entered=from_microseconds(visit.entered_us) if visit.entered_us else None,
            exited=from_microseconds(visit.exited_us) if visit.exited_us else None,
            stay_s=visit.stay_s,
            overstayed=visit.is_overstay,
            entry=PassShape.of(entry) if entry else None,
            exit=PassShape.of(exit) if exit else None,
            options=[
                OptionShape(visit=VisitShape.of(option, site_names), chance=round(chance, 3))
                for option, chance in shown.options
            ],
        )


class OptionShape(BaseModel, frozen=True):
    visit: VisitShape
    chance: float = Field(examples=[0.62])


class VisitsShape(BaseModel, frozen=True):
    items: list[VisitShape]
    next: str | None = Field(description="The cursor of the following page, if there is one.")


class ReportShape(BaseModel, frozen=True):
    time_zone: str = Field(examples=["Europe/London"])
    items: list[Day]


class DayShape(BaseModel, frozen=True):
    day: date
    time_zone: str = Field(examples=["Europe/London"])
    occupancy: list[Quarter] = Field(description="For each quarter of an hour so far.")
    stays: list[Band] = Field(description="Of the complete visits that began that day.")
