"""Finding passes: as pages, as a spreadsheet and as counts."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import chain, islice
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from platewatch.app.api.dependencies import StoreDep
from platewatch.app.api.errors import found, refusals
from platewatch.app.passes.records import StoredPass
from platewatch.app.passes.shapes import PassShape
from platewatch.app.spreadsheet import csv_chunks
from platewatch.app.stills.shapes import CONFIDENCE_DIGITS
from platewatch.app.storage.search.filter import PassFilter

MAX_TYPED_LENGTH = 200
CSV: dict[str, Any] = {"content": {"text/csv": {}}}

MAX_PAGE_SIZE = 1000
JPEG = "image/jpeg"
PICTURE: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {JPEG: {}}}} | refusals(404),
}
HOUR = timedelta(hours=1)
DEFAULT_SPAN = 24 * HOUR

router = APIRouter(prefix="/v1", tags=["Passes"])


def _restore_plus(value: object) -> object:
    """The plus of a time zone arrives as a space, unless the caller thought to encode it."""
    if not isinstance(value, str):
        return value
    return re.sub(r"(:[\d.]+) (\d\d:?\d\d)$", r"\1+\2", value[:MAX_TYPED_LENGTH]) or None


def _utc_unless_said(time: datetime | None) -> datetime | None:
    return time.replace(tzinfo=time.tzinfo or UTC) if time else None


Time = Annotated[datetime | None, BeforeValidator(_restore_plus), AfterValidator(_utc_unless_said)]


def typed_text(description: str, example: str) -> object:
    return Query(description=description, examples=[example], max_length=MAX_TYPED_LENGTH)


async def _pass_filter(
    text: Annotated[
        str | None, typed_text("As typed. `*` is any run of characters, `?` any one.", "A12*")
    ] = None,
    fuzzy: Annotated[
        bool, Query(description="The text may have one character wrong, missing or extra.")
    ] = False,
    camera: Annotated[str | None, typed_text("A camera's name.", "gate")] = None,
    since: Annotated[
        Time, Query(description="First seen at or after this. UTC, unless it has an offset.")
    ] = None,
    until: Annotated[Time, Query(description="First seen before this.")] = None,
    min_confidence: Annotated[float | None, Query(ge=0, le=1)] = None,
    list: Annotated[str | None, typed_text("A list that the pass matched.", "residents")] = None,
) -> PassFilter:
    return PassFilter(text, fuzzy, camera, since, until, min_confidence, list)


FilterDep = Annotated[PassFilter, Depends(_pass_filter)]


def _iso(time: datetime) -> str:
    return time.isoformat(timespec="microseconds").replace("+00:00", "Z")


COLUMNS: dict[str, Callable[[StoredPass], object]] = {
    "id": lambda pass_: pass_.id,
    "text": lambda pass_: pass_.plate.text,
    "confidence": lambda pass_: round(pass_.plate.confidence, CONFIDENCE_DIGITS),
    "region": lambda pass_: pass_.plate.region,
    "camera": lambda pass_: pass_.camera,
    "first_seen": lambda pass_: _iso(pass_.first_seen),
    "last_seen": lambda pass_: _iso(pass_.last_seen),
    "reads": lambda pass_: pass_.reads,
    "direction": lambda pass_: pass_.direction,
    "zones": lambda pass_: " | ".join(pass_.zones),
    "lists": lambda pass_: " | ".join(match.list for match in pass_.lists),
    "labels": lambda pass_: " | ".join(match.label for match in pass_.lists),
    "original_text": lambda pass_: pass_.original_text,
}


@router.get("/plates.csv", response_class=StreamingResponse, responses={200: CSV})
def export_passes(
    store: StoreDep,
    filter: FilterDep,
    limit: Annotated[int | None, Query(ge=1, le=10**9, description="By default, all.")] = None,
) -> StreamingResponse:
    """The passes that match, newest first, streamed as CSV."""
    passes = islice(store.passes.stream(filter), limit)
    first = list(islice(passes, 1))  # while a failure can still set the status
    rows = ([cell(pass_) for cell in COLUMNS.values()] for pass_ in chain(first, passes))
    headers = {"Content-Disposition": 'attachment; filename="plates.csv"'}
    return StreamingResponse(csv_chunks(list(COLUMNS), rows), 200, headers, "text/csv")


class PageShape(BaseModel, frozen=True):
    items: list[PassShape]
    next: str | None = Field(description="The `cursor` of the next page.", examples=[None])
    seq: int = Field(
        description="Subscribe with this as `after`, and miss nothing newer.", examples=[41]
    )


class DeletionShape(BaseModel, frozen=True):
    deleted: int = Field(description="How many passes there were.", examples=[3])


@router.get("/plates")
def list_passes(
    store: StoreDep,
    filter: FilterDep,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE_SIZE)] = 50,
    cursor: Annotated[str | None, Query(description="A page's `next`.", max_length=200)] = None,
) -> PageShape:
    """Recent passes, newest first."""
    seq = store.log.newest_seq()
    page = store.passes.search(filter, limit, cursor)
    return PageShape(items=[PassShape.of(item) for item in page.items], next=page.next, seq=seq)


@router.delete("/plates")
def delete_plate(
    store: StoreDep, text: Annotated[str, typed_text("One whole plate.", "A123BC77")]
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
    return Response(found(store.passes.picture(id, "plate"), "picture"), media_type=JPEG)


@router.get("/plates/{id:uuid}/frame.jpg", **PICTURE)
def get_frame_picture(store: StoreDep, id: UUID) -> Response:
    """The whole frame, in whose pixels `box` and `corners` are given."""
    return Response(found(store.passes.picture(id, "frame"), "picture"), media_type=JPEG)


class HourShape(BaseModel, frozen=True):
    start: datetime
    passes: int = Field(examples=[42])


class HoursShape(BaseModel, frozen=True):
    items: list[HourShape]


@router.get("/statistics/hours")
def passes_by_hour(filter: FilterDep, store: StoreDep) -> HoursShape:
    """The passes in each hour from `since` to `until`, by default the last 24."""
    try:
        until = filter.until or datetime.now(UTC).replace(minute=0, second=0, microsecond=0) + HOUR
        since = (filter.since or until - DEFAULT_SPAN).astimezone(UTC)
        counts = store.passes.count_by_hour(replace(filter, since=since, until=until))
        hours = [HourShape(start=since + i * HOUR, passes=n) for i, n in enumerate(counts)]
    except OverflowError:
        raise HTTPException(422, "the period runs off the calendar") from None
    return HoursShape(items=hours)
