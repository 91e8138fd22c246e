"""Putting a wrong read right, and exporting what was corrected as a labelled folder."""

import io
import json
from collections.abc import Iterator
from dataclasses import astuple, replace
from typing import Any
from uuid import UUID
from zipfile import ZIP_DEFLATED, ZipFile

from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from platewatch.app.api.dependencies import ServiceDep, StoreDep
from platewatch.app.api.errors import found, refusals
from platewatch.app.lists.fields import plate_of
from platewatch.app.passes.filter import PassFilter
from platewatch.app.passes.records import MediaKind, Review
from platewatch.app.passes.shapes import PassShape
from platewatch.app.storage.passes.table import Passes
from platewatch.pipeline.labels import LABELS_FILE, LabelledPlate
from platewatch.pipeline.plate import Plate

router = APIRouter(prefix="/v1", tags=["Corrections"])


class _Pipe(io.RawIOBase):
    """It can't seek, so `zipfile` never goes back to what has been taken from it."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: Any) -> int:
        self._written += data
        return len(data)

    def take(self) -> bytes:
        taken, self._written = self._written, bytearray()
        return bytes(taken)


def zipped_corrections(passes: Passes) -> Iterator[bytes]:
    """Holds one picture at a time. A pass whose picture is gone is left out."""
    pipe, lines = _Pipe(), []
    with ZipFile(pipe, "w", ZIP_DEFLATED, compresslevel=0) as archive:
        for pass_ in passes.stream(PassFilter(reviews=(Review.CORRECTED, Review.CONFIRMED))):
            if jpeg := passes.media(pass_.id, MediaKind.FRAME):
                name = f"images/{pass_.id}.jpg"
                archive.writestr(name, jpeg)
                lines.append(_label_line(name, pass_.plate))
                yield pipe.take()
        archive.writestr(LABELS_FILE, "".join(lines))
    yield pipe.take()


def _label_line(image: str, plate: Plate) -> str:
    label = LabelledPlate(box=astuple(plate.box), corners=plate.corners.tolist(), text=plate.text)
    return json.dumps({"image": image, "plates": [label.model_dump()]}, ensure_ascii=False) + "\n"


class Correction(BaseModel, frozen=True, extra="forbid"):
    text: str = Field(max_length=100, description="As typed.", examples=["AB12 CDE"])


@router.patch("/plates/{id:uuid}", responses=refusals(404))
def correct_pass(id: UUID, correction: Correction, service: ServiceDep) -> PassShape:
    """Correct a pass's text, which is then matched against the lists again.

    The text as read stays in `original_text`, and sending it undoes the correction. Its event,
    `corrected`, goes only to those who ask for it, so a correction opens no gate.
    """
    text, passes = plate_of(correction.text), service.store.passes
    pass_ = found(passes.get(id), "pass")
    corrected = replace(pass_, correction=text)
    matches = service.matcher.judge(corrected, at=pass_.first_seen, spend=False).matches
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
