"""The public shapes of a pass and an event, for the API, CSV, `scan` and every delivery."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, Literal, Self
from uuid import UUID

from pydantic import BaseModel, Field

from platewatch.app.lists.entries import Match, Miss
from platewatch.app.passes.records import Event, EventKind, Gap, Review, StoredPass
from platewatch.app.stills.shapes import PlateShape, plate_shape
from platewatch.pipeline.vehicle import Vehicle
from platewatch.pipeline.video.passes import Direction, Pass

_PATH = "/v1/plates/0b9f6c1e-5d0a-4c55-9f0e-3a1d7c2b8e44"
_CSV_COLUMNS = (
    *("id", "text", "confidence", "region", "camera", "first_seen", "last_seen", "reads"),
    *("direction", "zones", "lists", "labels", "original_text"),
)
"""These keep their places. Any other plain field follows them."""
_NOT_IN_CSV = {
    "box",
    "corners",
    "candidates",
    "plate_image",
    "frame_image",
    "clip",
    "camera_id",
    "misses",
}


class TrackedShape(PlateShape, frozen=True):
    """What following a plate tells, in a file or at a camera."""

    id: UUID = Field(examples=[_PATH.rpartition("/")[2]])
    reads: int = Field(description="The frames whose reads were fused.", examples=[17])
    direction: Direction | None = Field(examples=["approaching"])
    zones: tuple[str, ...] = Field(description="Those that it entered.", examples=[["entry"]])

    @classmethod
    def fields_of(cls, pass_: Pass | StoredPass) -> dict[str, Any]:
        """The plate's, and all others that the pass has under the same name."""
        plate = vars(plate_shape(pass_.plate)) | {"vehicle": pass_.plate.vehicle or Vehicle()}
        return plate | {
            name: getattr(pass_, name) for name in cls.model_fields if hasattr(pass_, name)
        }


class PassShape(TrackedShape, frozen=True):
    """One vehicle's time in one camera's view."""

    camera: str = Field(description="Its name when the pass began.", examples=["gate"])
    camera_id: str = Field(examples=["7d0c1c0e-2b1f-5c0a-9d55-0f3f6f2a9b11"])
    first_seen: datetime = Field(examples=["2026-03-14T08:15:02.120000Z"])
    last_seen: datetime = Field(examples=["2026-03-14T08:15:05.480000Z"])
    lists: tuple[Match, ...] = Field(
        examples=[[{"list": "residents", "plate": "A123BC77", "label": "Flat 4", "exact": True}]]
    )
    misses: tuple[Miss, ...] = Field(
        description="Lists that have the plate and did not match, and why.", examples=[[]]
    )
    in_view: bool = Field(description="The vehicle has not left yet.", examples=[False])
    original_text: str | None = Field(
        description="The text as it was read, if it has been corrected.", examples=[None]
    )
    review: Review | None = Field(
        description="Null for a sure read that nobody has looked at.", examples=[None]
    )
    plate_image: str | None = Field(
        description="Null if the picture is not kept.", examples=[f"{_PATH}/plate.jpg"]
    )
    frame_image: str | None = Field(examples=[f"{_PATH}/frame.jpg"])
    clip: str | None = Field(description="An MP4, if one is kept.", examples=[f"{_PATH}/clip.mp4"])

    @classmethod
    def of(cls, stored: StoredPass) -> Self:  # type: ignore[override]
        path = f"/v1/plates/{stored.id}"
        return cls(
            **cls.fields_of(stored),
            in_view=stored.is_open,
            plate_image=f"{path}/plate.jpg" if stored.has_pictures else None,
            frame_image=f"{path}/frame.jpg" if stored.has_pictures else None,
            clip=f"{path}/clip.mp4" if stored.has_clip else None,
        )

    def flat(self) -> dict[str, object]:
        """One plain value for each of `flat_names`, as a spreadsheet or a template wants them."""
        fields = self.model_dump(mode="json", exclude=_NOT_IN_CSV)
        vehicle = {f"vehicle_{name}": value for name, value in fields.pop("vehicle").items()}
        return (
            dict.fromkeys(_CSV_COLUMNS)
            | fields
            | vehicle
            | {
                "first_seen": _to_the_microsecond(self.first_seen),
                "last_seen": _to_the_microsecond(self.last_seen),
                "zones": " | ".join(self.zones),
                "lists": " | ".join(match.list for match in self.lists),
                "labels": " | ".join(match.label for match in self.lists),
            }
        )

    @classmethod
    def flat_names(cls) -> Iterator[str]:
        yield from _CSV_COLUMNS
        named = {*_CSV_COLUMNS, *_NOT_IN_CSV, "vehicle"}
        yield from (name for name in cls.model_fields if name not in named)
        yield from (f"vehicle_{name}" for name in Vehicle.__dataclass_fields__)


def _to_the_microsecond(time: datetime) -> str:
    return time.isoformat(timespec="microseconds").replace("+00:00", "Z")


class EventShape(BaseModel, frozen=True, extra="allow"):
    """`replayed` appears only when it is true, and `stored` only when it is false.

    Kinds other than `seen`, `left` and `corrected` have further fields.
    """

    seq: int | None = Field(description="Null if the event could not be stored.", examples=[41])
    type: EventKind
    plate: PassShape | None = Field(
        default=None,
        description="The pass as it was then. Absent if the event concerns none.",
        exclude_if=lambda plate: plate is None,
    )
    replayed: bool = Field(default=False, exclude_if=lambda replayed: not replayed)
    stored: bool = Field(default=True, exclude_if=bool)

    @classmethod
    def of(cls, event: Event, *, replayed: bool = False) -> Self:
        return cls(
            seq=event.seq,
            type=event.type,
            plate=PassShape.of(event.pass_) if event.pass_ else None,
            replayed=replayed,
            stored=event.seq is not None,
            **event.facts,
        )


class GapShape(BaseModel, frozen=True):
    """Tells a subscriber that events which it asked for are gone."""

    seq: int = Field(description="The stream goes on after this.")
    type: Literal["gap"] = "gap"
    detail: str

    @classmethod
    def of(cls, gap: Gap) -> Self:
        cause = "were deleted with their passes, or are missing from a restored backup"
        return cls(seq=gap.seq, detail=f"events {gap.first_seq} to {gap.seq} {cause}")
