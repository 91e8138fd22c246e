"""Finding passes: as pages, as a spreadsheet and as counts."""

from datetime import UTC, datetime, timedelta
from itertools import chain, islice
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from platewatch.app.api.dependencies import StoreDep
from platewatch.app.api.errors import found, refusals
from platewatch.app.passes.filter import MAX_TYPED_LENGTH, PassFilter, singular
from platewatch.app.passes.records import MediaKind
from platewatch.app.passes.shapes import PassShape
from platewatch.app.spreadsheet import csv_chunks

MAX_PAGE_SIZE = 1000
HOUR = timedelta(hours=1)
DEFAULT_SPAN = 24 * HOUR
JPEG = "image/jpeg"
CSV: dict[str, Any] = {"content": {"text/csv": {}}}
PICTURE: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {JPEG: {}}}} | refusals(404),
}

router = APIRouter(prefix="/v1", tags=["Passes"])


class Search(PassFilter, frozen=True, alias_generator=singular):
    pass


class PageSearch(Search, frozen=True):
    limit: int = Field(default=50, ge=1, le=MAX_PAGE_SIZE)
    cursor: str | None = Field(default=None, description="A page's `next`.", max_length=200)


class Export(Search, frozen=True):
    limit: int | None = Field(default=None, ge=1, le=10**9, description="By default, all.")


@router.get("/plates.csv", response_class=StreamingResponse, responses={200: CSV})
def export_passes(store: StoreDep, search: Annotated[Export, Query()]) -> StreamingResponse:
    """The passes that match, newest first, streamed as CSV."""
    passes = islice(store.passes.stream(search), search.limit)
    first = list(islice(passes, 1))  # while a failure can still set the status
    rows = (list(PassShape.of(pass_).flat().values()) for pass_ in chain(first, passes))
    headers = {"Content-Disposition": 'attachment; filename="plates.csv"'}
    return StreamingResponse(
        csv_chunks(list(PassShape.flat_names()), rows), 200, headers, "text/csv"
    )


class PageShape(BaseModel, frozen=True):
    items: list[PassShape]
    next: str | None = Field(description="The `cursor` of the next page.", examples=[None])
    seq: int = Field(
        description="Subscribe with this as `after`, and miss nothing newer.", examples=[41]
    )


class DeletionShape(BaseModel, frozen=True):
    deleted: int = Field(description="How many passes there were.", examples=[3])


@router.get("/plates")
def list_passes(store: StoreDep, search: Annotated[PageSearch, Query()]) -> PageShape:
    """Recent passes, newest first."""
    seq = store.log.newest_seq()
    page = store.passes.search(search, search.limit, search.cursor)
    return PageShape(items=[PassShape.of(item) for item in page.items], next=page.next, seq=seq)


@router.delete("/plates")
def delete_plate(
    store: StoreDep,
    text: Annotated[str, Query(description="One whole plate.", max_length=MAX_TYPED_LENGTH)],
) -> DeletionShape:
    """Delete every pass of one plate, with its pictures and events."""
    if {"*", "?"} & set(text):
        raise HTTPException(422, "deleting takes one whole plate, with no wildcards")
    return DeletionShape(deleted=store.passes.delete_plate(text))


@router.get("/plates/{id:uuid}", responses=refusals(404))
def get_pass(store: StoreDep, id: UUID) -> PassShape:
    """One pass."""
    return PassShape.of(found(store.passes.get(id), "pass"))


@router.delete("/plates/{id:uuid}", status_code=204, responses=refusals(404))
def delete_pass(store: StoreDep, id: UUID) -> None:
    """Delete one pass, with its pictures and events."""
    found(store.passes.delete(id) or None, "pass")


@router.get("/plates/{id:uuid}/plate.jpg", **PICTURE)
def get_plate_picture(store: StoreDep, id: UUID) -> Response:
    """The plate at its best."""
    return Response(found(store.passes.media(id, MediaKind.PLATE), "picture"), media_type=JPEG)


@router.get("/plates/{id:uuid}/frame.jpg", **PICTURE)
def get_frame_picture(store: StoreDep, id: UUID) -> Response:
    """The whole frame, in whose pixels `box` and `corners` are given."""
    return Response(found(store.passes.media(id, MediaKind.FRAME), "picture"), media_type=JPEG)


class HourShape(BaseModel, frozen=True):
    start: datetime
    passes: int = Field(examples=[42])


class HoursShape(BaseModel, frozen=True):
    items: list[HourShape]


@router.get("/statistics/hours")
def passes_by_hour(filter: Annotated[Search, Query()], store: StoreDep) -> HoursShape:
    """The passes in each hour from `since` to `until`, by default the last 24."""
    try:
        until = filter.until or datetime.now(UTC).replace(minute=0, second=0, microsecond=0) + HOUR
        since = (filter.since or until - DEFAULT_SPAN).astimezone(UTC)
        counts = store.passes.count(filter.changed(since=since, until=until), HOUR)
        hours = [HourShape(start=since + i * HOUR, passes=n) for i, n in enumerate(counts)]
    except OverflowError:
        raise HTTPException(422, "the period runs off the calendar") from None
    return HoursShape(items=hours)
