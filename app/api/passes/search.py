"""Finding passes: as pages, as a spreadsheet, and one at a time with its pictures."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Annotated, Any, Self
from uuid import UUID
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field, model_validator

from platewatch.app.api.access.audit import Audit
from platewatch.app.api.access.roles import VIEWER
from platewatch.app.api.dependencies import StoreDep
from platewatch.app.api.errors import found, refusals
from platewatch.app.lists.hours import named_zone
from platewatch.app.passes.filter import AnyOf, PassFilter, singular
from platewatch.app.passes.records import Facet, MediaKind, StoredPass
from platewatch.app.passes.shapes import PassShape
from platewatch.app.settings.section import AnyCase
from platewatch.app.spreadsheet import csv_chunks
from platewatch.app.storage.names import Directory
from platewatch.pipeline.vehicle import VehicleType

MAX_PAGE_SIZE = 1000
JPEG = "image/jpeg"
LOCAL_COLUMNS = ("first_seen_local", "last_seen_local", "time_zone")

_SINGLE_VALUED = ("text", "label", "since", "until", "min_confidence")

ZoneName = Annotated[str | None, Field(max_length=64, examples=["Europe/Berlin"])]


async def _refuse_repeats(request: Request) -> None:
    """Otherwise all but the last would be ignored."""
    for name in _SINGLE_VALUED:
        if len(set(request.query_params.getlist(name))) > 1:
            raise HTTPException(422, f"`{name}` can be given only once")


NO_REPEATS = Depends(_refuse_repeats)

router = APIRouter(prefix="/v1", tags=["Passes"], dependencies=[VIEWER, NO_REPEATS])


def file_of(media_type: str, *statuses: int) -> dict[str, Any]:
    """What a route that answers with a file declares."""
    content: dict[str, object] = {media_type: {}}
    responses = refusals(*statuses) | {200: {"content": content}}
    return {"response_class": Response, "responses": responses}


class Search(PassFilter, frozen=True, alias_generator=singular):
    types: AnyOf[AnyCase[VehicleType]] = Field(
        default=(), description="The same as `vehicle_type`.", exclude=True
    )

    @model_validator(mode="after")
    def _take_types(self) -> Self:
        if not self.types:
            return self
        return self.changed(vehicle_types=self.vehicle_types + self.types, types=())


class PageSearch(Search, frozen=True):
    limit: int = Field(default=50, ge=1, le=MAX_PAGE_SIZE)
    cursor: str | None = Field(default=None, description="A page's `next`.", max_length=200)


class Export(Search, frozen=True):
    limit: int | None = Field(default=None, ge=1, le=10**9, description="By default, all.")
    time_zone: ZoneName = Field(default=None, description="Adds the times in this zone.")


class PageShape(BaseModel, frozen=True):
    items: list[PassShape]
    next: str | None = Field(description="The `cursor` of the next page.", examples=[None])
    seq: int = Field(
        description="Subscribe with this as `after`, and miss nothing newer.", examples=[41]
    )


@router.get("/plates")
def list_passes(store: StoreDep, search: Annotated[PageSearch, Query()], audit: Audit) -> PageShape:
    """Recent passes, newest first."""
    seq = store.log.newest_seq()
    page = store.passes.search(search, search.limit, search.cursor)
    if search.text and not search.cursor:
        audit("plate.searched", search.text)
    return PageShape(items=[PassShape.of(item) for item in page.items], next=page.next, seq=seq)


@router.get("/plates.csv", **file_of("text/csv"))
def export_passes(store: StoreDep, search: Annotated[Export, Query()], audit: Audit) -> Response:
    """The passes that match, newest first, streamed as CSV."""
    zone = named_zone(search.time_zone) if search.time_zone else None
    passes = islice(store.passes.stream(search), search.limit)
    first = list(islice(passes, 1))  # while a failure can still set the status
    asked = search.model_dump(mode="json", exclude_defaults=True, exclude={"text"})
    audit("passes.exported", search.text or "", after=asked)
    headings = [*PassShape.flat_names(), *(LOCAL_COLUMNS if zone else ())]
    rows = (list(_cells(pass_, zone)) for pass_ in chain(first, passes))
    headers = {"Content-Disposition": 'attachment; filename="plates.csv"'}
    return StreamingResponse(csv_chunks(headings, rows), 200, headers, "text/csv")


def _cells(pass_: StoredPass, zone: ZoneInfo | None) -> Iterator[object]:
    yield from PassShape.of(pass_).flat().values()
    if zone:
        for time in (pass_.first_seen, pass_.last_seen):
            yield f"{time.astimezone(zone):%Y-%m-%d %H:%M:%S}"  # as spreadsheets know a time
        yield zone.key


class NamedShape(BaseModel, frozen=True):
    id: str
    name: str = Field(description="Its present name, or its last.", examples=["gate"])
    former_names: list[str] = Field(examples=[["camera 1"]])
    removed: bool


class NamesShape(BaseModel, frozen=True):
    cameras: list[NamedShape]
    zones: list[NamedShape]
    lists: list[NamedShape]
    seq: int = Field(description="The newest event.", examples=[41])


@router.get("/names")
def list_names(store: StoreDep) -> NamesShape:
    """The cameras, zones and lists that a search can ask for, with renamed and removed ones."""
    directory = store.names.directory()
    return NamesShape(
        cameras=_named(directory, Facet.CAMERA),
        zones=_named(directory, Facet.ZONE),
        lists=_named(directory, Facet.LIST),
        seq=store.log.newest_seq(),
    )


def _named(directory: Directory, facet: Facet) -> list[NamedShape]:
    present = {named.id for named in directory.current[facet]}
    names: dict[str, list[str]] = {}
    for named in directory.current[facet] + directory.former[facet]:
        names.setdefault(named.id, []).append(named.name)
    shapes = (
        NamedShape(id=id, name=name, former_names=former, removed=id not in present)
        for id, (name, *former) in names.items()
    )
    return sorted(shapes, key=lambda shape: (shape.removed, shape.name.casefold()))


@router.get("/plates/{id:uuid}", responses=refusals(404))
def get_pass(store: StoreDep, id: UUID) -> PassShape:
    """One pass."""
    return PassShape.of(found(store.passes.get(id), "pass"))


@router.get("/plates/{id:uuid}/plate.jpg", **file_of(JPEG, 404))
def get_plate_picture(store: StoreDep, id: UUID) -> Response:
    """The plate at its best."""
    return Response(found(store.passes.media(id, MediaKind.PLATE), "picture"), media_type=JPEG)


@router.get("/plates/{id:uuid}/frame.jpg", **file_of(JPEG, 404))
def get_frame_picture(store: StoreDep, id: UUID) -> Response:
    """The whole frame, in whose pixels `box` and `corners` are given."""
    return Response(found(store.passes.media(id, MediaKind.FRAME), "picture"), media_type=JPEG)
