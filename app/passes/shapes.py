"""The public JSON of a pass and of an event, shared by the API and the deliveries."""

from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from pydantic import BaseModel, Field

from platewatch.app.lists.entries import Match
from platewatch.app.passes.records import Event, Gap, StoredPass
from platewatch.app.stills.shapes import PlateShape, plate_shape
from platewatch.pipeline.video.passes import Direction, EventType

_PATH = "/v1/plates/0b9f6c1e-5d0a-4c55-9f0e-3a1d7c2b8e44"


class PassShape(PlateShape, frozen=True):
    """One vehicle's time in one camera's view."""

    id: UUID = Field(examples=[_PATH.rpartition("/")[2]])
    camera: str = Field(examples=["gate"])
    first_seen: datetime = Field(examples=["2026-03-14T08:15:02.120000Z"])
    last_seen: datetime = Field(examples=["2026-03-14T08:15:05.480000Z"])
    reads: int = Field(description="The frames whose reads were fused.", examples=[17])
    direction: Direction | None = Field(examples=["approaching"])
    zones: tuple[str, ...] = Field(description="Those that it entered.", examples=[["entry"]])
    lists: tuple[Match, ...] = Field(
        examples=[[{"list": "residents", "plate": "A123BC77", "label": "Flat 4", "exact": True}]]
    )
    in_view: bool = Field(description="The vehicle has not left yet.", examples=[False])
    original_text: str | None = Field(
        description="The text as it was read, if it has been corrected.", examples=[None]
    )
    plate_image: str | None = Field(
        description="Null if the picture is not kept.", examples=[f"{_PATH}/plate.jpg"]
    )
    frame_image: str | None = Field(examples=[f"{_PATH}/frame.jpg"])

    @classmethod
    def of(cls, stored: StoredPass) -> Self:  # type: ignore[override]
        path = f"/v1/plates/{stored.id}"
        return cls(
            **vars(plate_shape(stored.plate)),
            id=stored.id,
            camera=stored.camera,
            first_seen=stored.first_seen,
            last_seen=stored.last_seen,
            reads=stored.reads,
            direction=stored.direction,
            zones=stored.zones,
            lists=stored.lists,
            in_view=stored.is_open,
            original_text=stored.original_text,
            plate_image=f"{path}/plate.jpg" if stored.has_pictures else None,
            frame_image=f"{path}/frame.jpg" if stored.has_pictures else None,
        )


class EventShape(BaseModel, frozen=True):
    """`replayed` appears only when it is true, and `stored` only when it is false."""

    seq: int | None = Field(description="Null if the event could not be stored.", examples=[41])
    type: Literal["seen", "left"]
    plate: PassShape
    replayed: bool = Field(default=False, exclude_if=lambda replayed: not replayed)
    stored: bool = Field(default=True, exclude_if=bool)

    @classmethod
    def of(cls, event: Event, *, replayed: bool = False) -> Self:
        return cls(
            seq=event.seq,
            type="seen" if event.type == EventType.SEEN else "left",
            plate=PassShape.of(event.pass_),
            replayed=replayed,
            stored=event.seq is not None,
        )


class GapShape(BaseModel, frozen=True):
    """Tells a subscriber that events which it asked for are gone."""

    seq: int = Field(description="The stream goes on after this.")
    type: Literal["gap"] = "gap"
    detail: str

    @classmethod
    def of(cls, gap: Gap) -> Self:
        detail = f"events {gap.first_seq} to {gap.seq} were deleted with their passes"
        return cls(seq=gap.seq, detail=detail)
