"""Recent passes, and their pictures."""

from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field

from app.api.dependencies import StoreDep
from app.api.errors import found, refusals
from app.api.filters import FilterDep, typed_text
from app.api.shapes import PassShape

MAX_PAGE_SIZE = 1000
JPEG = "image/jpeg"
PICTURE: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {JPEG: {}}}} | refusals(404),
}

router = APIRouter(prefix="/v1/plates", tags=["Passes"])


class PageShape(BaseModel, frozen=True):
    items: list[PassShape]
    next: str | None = Field(description="The `cursor` of the next page.", examples=[None])
    seq: int = Field(
        description="Subscribe with this as `after`, and miss nothing newer.", examples=[41]
    )


class DeletionShape(BaseModel, frozen=True):
    deleted: int = Field(description="How many passes there were.", examples=[3])


@router.get("")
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


@router.delete("")
def delete_plate(
    store: StoreDep, text: Annotated[str, typed_text("One whole plate.", "A123BC77")]
) -> DeletionShape:
    """Delete every pass of one plate, with its pictures and events."""
    if {"*", "?"} & set(text):
        raise HTTPException(422, "deleting takes one whole plate, with no wildcards")
    return DeletionShape(deleted=store.passes.delete_plate(text))


@router.get("/{id:uuid}", responses=refusals(404))
def get_pass(store: StoreDep, id: UUID) -> PassShape:
    """One pass."""
    return PassShape.of(found(store.passes.get(id), "pass"))


@router.delete("/{id:uuid}", status_code=204, responses=refusals(404))
def delete_pass(store: StoreDep, id: UUID) -> None:
    """Delete one pass, with its pictures and events."""
    found(store.passes.delete(id) or None, "pass")


@router.get("/{id:uuid}/plate.jpg", **PICTURE)
def get_plate_picture(store: StoreDep, id: UUID) -> Response:
    """The plate at its best."""
    return Response(found(store.passes.picture(id, "plate"), "picture"), media_type=JPEG)


@router.get("/{id:uuid}/frame.jpg", **PICTURE)
def get_frame_picture(store: StoreDep, id: UUID) -> Response:
    """The whole frame, in whose pixels `box` and `corners` are given."""
    return Response(found(store.passes.picture(id, "frame"), "picture"), media_type=JPEG)
