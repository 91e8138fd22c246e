"""Putting a wrong read right, and learning from it."""

from uuid import UUID

from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from app.api.dependencies import ServiceDep, StoreDep
from app.api.errors import found, refusals
from app.api.shapes import PassShape
from app.corrections import zipped_corrections
from app.lists.fields import plate_of

router = APIRouter(prefix="/v1", tags=["Corrections"])


class Correction(BaseModel, frozen=True, extra="forbid"):
    text: str = Field(max_length=100, description="As typed.", examples=["AB12 CDE"])


@router.patch("/plates/{id:uuid}", responses=refusals(404))
def correct_pass(id: UUID, correction: Correction, service: ServiceDep) -> PassShape:
    """Correct a pass's text, which is then matched against the lists again.

    The text as read stays in `original_text`, and sending it undoes the correction. No event is
    made, so a correction opens no gate.
    """
    text, passes = plate_of(correction.text), service.store.passes
    pass_ = found(passes.get(id), "pass")
    matches = service.matcher.match(text, pass_.camera, pass_.first_seen)
    return PassShape.of(found(passes.correct(id, text, matches), "pass"))


@router.get(
    "/corrections.zip",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/zip": {}}}},
)
def export_corrections(store: StoreDep) -> StreamingResponse:
    """The corrected passes, as a labelled folder for `platewatch train` and `evaluate`."""
    headers = {"Content-Disposition": 'attachment; filename="corrections.zip"'}
    chunks = zipped_corrections(store.passes)
    return StreamingResponse(chunks, media_type="application/zip", headers=headers)
