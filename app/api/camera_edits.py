"""What an admin may say of a camera over HTTP: never a local file or a webcam."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, PlainValidator

from app.cameras.url import HIDDEN, CameraUrl
from app.settings.cameras import MAX_POLYGONS, CameraConfig, Name, Polygon, ZoneConfig
from pipeline.errors import PlatewatchError
from pipeline.video.passes import Direction
from pipeline.video.view import Rotation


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
