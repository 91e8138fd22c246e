"""The JSON of cameras. None that is sent holds a password, and none that is taken a file."""

from base64 import b64encode
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, PlainSerializer, PlainValidator

from platewatch.app.cameras.check import CheckReport
from platewatch.app.cameras.messages import (
    CameraState,
    CameraStatus,
    LivePicture,
    PictureFault,
    RejectedPlate,
)
from platewatch.app.service.registry import Camera, Origin
from platewatch.app.settings.camera_url import HIDDEN, CameraUrl
from platewatch.app.settings.cameras import MAX_POLYGONS, CameraConfig, Name, Polygon, ZoneConfig
from platewatch.app.stills.shapes import PlateShape, plate_shape
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.video.passes import Direction, Reason
from platewatch.pipeline.video.view import Rotation

Jpeg = Annotated[
    bytes,
    PlainSerializer(lambda jpeg: f"data:image/jpeg;base64,{b64encode(jpeg).decode()}", str),
    Field(description="A JPEG, as a `data:` URL.", examples=["data:image/jpeg;base64,/9j/4AAQ"]),
]


class CameraEditError(PlatewatchError):
    """The camera can't be set up as asked."""


def _network_stream(value: object) -> CameraUrl:
    return CameraUrl.parse(str(value).strip())


def _check_names_differ(zones: list[ZoneConfig]) -> list[ZoneConfig]:
    if len({zone.name for zone in zones}) < len(zones):
        raise ValueError("two zones have the same name")
    return zones


Stream = Annotated[
    CameraUrl,
    PlainValidator(_network_stream, json_schema_input_type=str),
    Field(description="RTSP(S) or HTTP-MJPEG.", examples=["rtsp://user:secret@camera.invalid/1"]),
]


class _View(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    regions: list[str] = Field(default=[], max_length=100, examples=[["gb"]])
    zones: Annotated[list[ZoneConfig], AfterValidator(_check_names_differ)] = Field(
        default=[], max_length=MAX_POLYGONS
    )
    masks: list[Polygon] = Field(default=[], max_length=MAX_POLYGONS)
    rotation: Rotation = 0
    direction: Direction | None = None

    def applied_to(self, stored: CameraConfig | None) -> CameraConfig:
        """Only the fields that were sent change the stored camera. A null clears `direction`."""
        names = self.model_fields_set & CameraConfig.model_fields.keys()
        sent = {n: v for n, v in self if n in names and (v is not None or n == "direction")}
        if "source" in sent:
            sent["source"] = _with_secrets(sent["source"], stored)
        elif not stored:
            raise CameraEditError("the camera's `source` is missing")
        return CameraConfig.model_validate(dict(stored or {"name": "camera"}) | sent)


class NewCamera(_View, frozen=True):
    name: Name = Field(examples=["gate"])
    source: Stream


class CameraChange(_View, frozen=True):
    name: Name | None = Field(default=None, examples=["gate"])
    source: Stream | None = None


class CameraTrial(_View, frozen=True):
    source: Stream | None = None
    camera_id: str | None = Field(
        default=None, description="The camera that gives all that is not sent, passwords too."
    )


def _with_secrets(url: CameraUrl, stored: CameraConfig | None) -> CameraUrl:
    if stored and isinstance(stored.source, CameraUrl):
        try:
            return url.with_secrets_of(stored.source)
        except ValueError as error:
            raise CameraEditError(str(error)) from None
    if url.typed_login == HIDDEN or url.path.endswith(HIDDEN):
        raise CameraEditError(f"type the password in place of {HIDDEN}")
    return url


class CameraShape(BaseModel, frozen=True):
    id: str = Field(examples=["0b9f6c1e-3f5a-4c57-9d43-7a1f0e2b8c64"])
    name: str = Field(examples=["gate"])
    origin: Origin = Field(description="Where the camera is set up. `stored`: through this API.")
    source: str | None = Field(
        description="With `***` for each secret. Only admins see it.",
        examples=["rtsp://***@192.168.1.20/stream1"],
    )
    state: CameraState
    error: str | None = Field(description="Why it is offline, or can't be analysed.")
    picture_fault: PictureFault | None
    width: int | None = Field(examples=[720])
    height: int | None = Field(examples=[576])
    fps: float = Field(description="Frames received a second, lately.", examples=[25])
    frames_received: int
    frames_analysed: int
    frames_dropped: int = Field(description="Worth analysing, but no worker was free.")
    reconnects: int
    delay_s: float = Field(description="From a frame's capture to the end of its analysis.")
    rejections: dict[Reason, int] = Field(description="Plates that made no pass, by reason.")
    regions: tuple[str, ...]
    zones: tuple[ZoneConfig, ...]
    masks: tuple[Polygon, ...]
    rotation: Rotation
    direction: Direction | None

    @classmethod
    def of(cls, camera: Camera, status: CameraStatus | None, with_source: bool) -> Self:
        health = asdict(status or CameraStatus(camera.config.name))
        source = str(camera.config.source) if with_source else None
        identity = {"id": camera.id, "origin": camera.origin, "source": source}
        return cls.model_validate(health | dict(camera.config) | identity)


class CamerasShape(BaseModel, frozen=True):
    items: list[CameraShape]


class LiveShape(BaseModel, frozen=True):
    time: datetime
    width: int = Field(description="Of the frame, in whose pixels `plates` are.", examples=[720])
    height: int = Field(examples=[576])
    plates: list[PlateShape]
    picture: Jpeg

    @classmethod
    def of(cls, live: LivePicture) -> Self:
        return cls(
            time=datetime.fromtimestamp(live.time_s, UTC),
            width=live.width,
            height=live.height,
            plates=[plate_shape(plate) for plate in live.plates],
            picture=live.jpeg,
        )


class RejectionShape(BaseModel, frozen=True):
    time: datetime
    reason: Reason
    advice: str = Field(description="What to change.")
    text: str | None = Field(description="The best guess, if any.", examples=["AB12CDE"])
    confidence: float = Field(examples=[0.31])
    width_px: float = Field(examples=[44])
    picture: Jpeg

    @classmethod
    def of(cls, rejected: RejectedPlate) -> Self:
        time = datetime.fromtimestamp(rejected.time_s, UTC)
        return cls(time=time, picture=rejected.jpeg, **asdict(rejected))


class RejectionsShape(BaseModel, frozen=True):
    items: list[RejectionShape]


class CheckShape(BaseModel, frozen=True):
    ok: bool = Field(description="Whether pictures arrived without a break.")
    error: str | None
    codec: str | None = Field(examples=["H.264"])
    width: int | None = Field(examples=[720])
    height: int | None = Field(examples=[576])
    fps: float | None = Field(examples=[25])
    plates: tuple[str, ...] = Field(description="Those that were read.", examples=[["AB12CDE"]])
    plate_width_px: float | None = Field(examples=[112])
    advice: tuple[str, ...] = Field(description="Empty if there is nothing to change.")
    picture: Jpeg | None

    @classmethod
    def of(cls, report: CheckReport) -> Self:
        return cls(picture=report.jpeg, **asdict(report))
