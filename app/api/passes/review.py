"""Teaching the reader: what waits for a person's eye, and what they have labelled, as a folder."""

import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Annotated, Any, NamedTuple
from uuid import NAMESPACE_OID, UUID, uuid5
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from platewatch.app.api.access.audit import Audit
from platewatch.app.api.access.roles import OPERATOR, VIEWER
from platewatch.app.api.cameras.shapes import Jpeg
from platewatch.app.api.dependencies import ServiceDep, StoreDep
from platewatch.app.api.errors import found, refusals
from platewatch.app.api.passes.search import file_of
from platewatch.app.cameras.messages import RejectedPlate
from platewatch.app.lists.fields import plate_of
from platewatch.app.passes.filter import PassFilter
from platewatch.app.passes.records import MediaKind, Review, StoredPass
from platewatch.app.passes.shapes import PassShape
from platewatch.app.service.service import Service
from platewatch.app.storage.passes.labelled import LabelledCrop
from platewatch.app.storage.passes.table import Passes
from platewatch.app.storage.store import Store
from platewatch.pipeline.geometry import Box, Corners
from platewatch.pipeline.labels import LABELS_FILE, LabelledPlate
from platewatch.pipeline.video.passes import Reason

PASSES_CONSIDERED = 1000
"""The newest. Older ones move up as these are dealt with."""
UNREAD = {Reason.TOO_SMALL, Reason.BLURRED, Reason.CUT_OFF, Reason.TOO_BRIEF, Reason.UNSURE}
"""Plates with any other reason were turned down on purpose."""

router = APIRouter(prefix="/v1", tags=["Corrections"])


class UnreadShape(BaseModel, frozen=True):
    """A plate that a camera found, and that made no pass."""

    id: UUID
    text: str | None = Field(description="The best guess, if any.", examples=["AB12CDE"])
    confidence: float = Field(examples=[0.31])
    camera: str = Field(examples=["gate"])
    first_seen: datetime
    reason: Reason
    plate_image: Jpeg


class ReviewShape(BaseModel, frozen=True):
    items: list[PassShape | UnreadShape] = Field(
        description="Least sure first. One with a `reason` made no pass."
    )
    waiting: int = Field(description="How many there are, with those past the limit.")
    seq: int = Field(description="The newest event.", examples=[41])


@router.get("/review", dependencies=[OPERATOR])
def list_for_review(
    service: ServiceDep,
    sure: Annotated[bool, Query(description="Also passes that are not doubtful.")] = False,
    limit: Annotated[int, Query(ge=1, le=PASSES_CONSIDERED)] = 50,
) -> ReviewShape:
    """The doubtful passes that nobody has looked at, and the plates that made no pass."""
    store, seq = service.store, service.store.log.newest_seq()
    candidates: list[StoredPass | UnreadShape] = [
        *_unreviewed(store.passes, sure),
        *(plate.shape(id) for id, plate in _unread_plates(service).items()),
    ]
    dealt_with = store.labelled.known([each.id for each in candidates])
    waiting = [each for each in candidates if each.id not in dealt_with]
    waiting.sort(key=lambda each: (each.plate if isinstance(each, StoredPass) else each).confidence)
    items = [PassShape.of(e) if isinstance(e, StoredPass) else e for e in waiting[:limit]]
    return ReviewShape(items=items, waiting=len(waiting), seq=seq)


def _unreviewed(passes: Passes, with_sure: bool) -> Iterator[StoredPass]:
    """Those that a person can judge: they have a picture, and their read is final."""
    doubtful = passes.search(PassFilter(reviews=(Review.DOUBTFUL,)), PASSES_CONSIDERED).items
    sure = (pass_ for pass_ in passes.stream(PassFilter()) if pass_.review is None)
    newest = chain(doubtful, islice(sure, PASSES_CONSIDERED if with_sure else 0))
    return (pass_ for pass_ in newest if pass_.has_pictures and not pass_.is_open)


class _Unread(NamedTuple):
    camera: str
    plate: RejectedPlate

    def shape(self, id: UUID) -> UnreadShape:
        return UnreadShape(
            id=id,
            text=self.plate.text,
            confidence=self.plate.confidence,
            camera=self.camera,
            first_seen=datetime.fromtimestamp(self.plate.time_s, UTC),
            reason=self.plate.reason,
            plate_image=self.plate.jpeg,
        )


def _unread_plates(service: Service) -> dict[UUID, _Unread]:
    return {
        uuid5(NAMESPACE_OID, f"{camera.id} {plate.time_s} {plate.width_px}"): _Unread(
            camera.config.name, plate
        )
        for camera in service.cameras.all()
        for plate in service.fleet.rejections(camera.id)
        if plate.reason in UNREAD
    }


class Label(BaseModel, frozen=True, extra="forbid"):
    text: str | None = Field(
        max_length=100,
        description="Null if it is no plate, or can't be read.",
        examples=["AB12CDE"],
    )


@router.put("/review/{id:uuid}", dependencies=[OPERATOR], responses=refusals(404))
def label_plate(id: UUID, label: Label, service: ServiceDep, audit: Audit) -> Label:
    """Keep a plate that made no pass, with its right text, for training. It makes no pass.

    With no text, such a plate, or a pass, is only taken out of the queue.
    """
    store, unread = service.store, _unread_plates(service).get(id)
    if label.text is None and (unread or store.passes.get(id)):
        crop = LabelledCrop(id)
    elif label.text is not None and unread:
        crop = LabelledCrop(id, plate_of(label.text), unread.plate.corners, unread.plate.jpeg)
    else:
        raise HTTPException(404, "no such plate: a camera keeps only its latest that made no pass")
    store.labelled.put(crop)
    audit("plate.labelled", str(id), after={"text": crop.text})
    return Label(text=crop.text or None)


@router.delete(
    "/review/{id:uuid}", status_code=204, dependencies=[OPERATOR], responses=refusals(404)
)
def delete_label(id: UUID, store: StoreDep, audit: Audit) -> None:
    """Take a label back, so that the plate is offered again."""
    found(store.labelled.delete(id) or None, "label")
    audit("plate.unlabelled", str(id))


class _Example(NamedTuple):
    id: UUID
    jpeg: bytes
    label: LabelledPlate


@router.get("/corrections.zip", dependencies=[VIEWER], **file_of("application/zip", 404))
def export_corrections(store: StoreDep, audit: Audit) -> Response:
    """All that was corrected, confirmed or labelled, for `platewatch train` and `evaluate`."""
    examples = _examples(store)
    if not (first := next(examples, None)):
        raise HTTPException(404, "no pass that has a picture is corrected or confirmed yet")
    audit("corrections.exported")
    headers = {"Content-Disposition": 'attachment; filename="corrections.zip"'}
    return StreamingResponse(_zipped(chain([first], examples)), 200, headers, "application/zip")


def _examples(store: Store) -> Iterator[_Example]:
    """A pass whose picture is gone is left out."""
    for pass_ in store.passes.stream(PassFilter(reviews=(Review.CORRECTED, Review.CONFIRMED))):
        if jpeg := store.passes.media(pass_.id, MediaKind.FRAME):
            yield _Example(pass_.id, jpeg, _label(pass_.plate.text, pass_.plate.corners))
    for crop in store.labelled.with_text():
        yield _Example(crop.id, crop.picture, _label(crop.text, np.array(crop.corners, np.float32)))


def _label(text: str, corners: Corners) -> LabelledPlate:
    if not corners.size:
        return LabelledPlate(text=text)
    return LabelledPlate(box=astuple(Box.around(corners)), corners=corners.tolist(), text=text)


def _zipped(examples: Iterable[_Example]) -> Iterator[bytes]:
    """Holds one picture at a time."""
    pipe, lines = _Pipe(), []
    with ZipFile(pipe, "w", ZIP_DEFLATED, compresslevel=0) as archive:
        for id, jpeg, label in examples:
            archive.writestr(name := f"images/{id}.jpg", jpeg)
            line = {"image": name, "plates": [label.model_dump()]}
            lines.append(json.dumps(line, ensure_ascii=False) + "\n")
            yield pipe.take()
        archive.writestr(LABELS_FILE, "".join(lines))
    yield pipe.take()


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
