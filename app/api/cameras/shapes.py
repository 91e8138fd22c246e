"""The JSON of cameras. None that is sent holds a password, and none that is taken a file."""

from base64 import b64encode
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, PlainSerializer, PlainValidator, SecretStr

from platewatch.app.cameras.messages import (
    CameraState,
    CameraStatus,
    LivePicture,
    PictureFault,
    RejectedPlate,
)
from platewatch.app.service.registry import Camera, Origin
from platewatch.app.settings.camera_source import Source, parse_url
from platewatch.app.settings.camera_url import HIDDEN, CameraUrl
from platewatch.app.settings.cameras import (
    MAX_POLYGONS,
    CameraConfig,
    Name,
    Polygon,
    Share,
    ZoneConfig,
)
from platewatch.app.stills.shapes import PlateShape, plate_shape
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.video.passes import Direction, Reason
from platewatch.pipeline.video.view import Rotation

CLEARED_BY_NULL = ("direction", "min_confidence", "motion_source")
TURNING = ("zones", "masks", "direction")

Jpeg = Annotated[
    bytes,
    PlainSerializer(lambda jpeg: f"data:image/jpeg;base64,{b64encode(jpeg).decode()}", str),
    Field(description="A JPEG, as a `data:` URL.", examples=["data:image/jpeg;base64,/9j/4AAQ"]),
]


class CameraEditError(PlatewatchError):
    """The camera can't be set up as asked."""


def _network_stream(value: object) -> CameraUrl:
    return parse_url(str(value).strip())


def _check_names_differ(zones: list[ZoneConfig]) -> list[ZoneConfig]:
    if len({zone.name for zone in zones}) < len(zones):
        raise ValueError("two zones have the same name")
    return zones


Stream = Annotated[
    CameraUrl,
    PlainValidator(_network_stream, json_schema_input_type=str),
    Field(description="RTSP(S) or HTTP-MJPEG.", examples=["rtsp://user:secret@camera.invalid/1"]),
]


class Login(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    user: str | None = Field(
        default=None,
        max_length=100,
        pattern=r"^[^:\x00-\x1f]*$",
        description="For an address with no login of its own. Empty for no login.",
    )
    password: SecretStr | None = Field(
        default=None,
        max_length=100,
        description="As it is, not encoded. A camera keeps its own while its host and port stay.",
    )


class _Fields(Login, frozen=True):
    motion_source: Stream | None = None
    clips: bool = False
    min_confidence: Share | None = None
    regions: list[str] = Field(default=[], max_length=100, examples=[["gb"]])
    zones: Annotated[list[ZoneConfig], AfterValidator(_check_names_differ)] = Field(
        default=[], max_length=MAX_POLYGONS
    )
    masks: list[Polygon] = Field(default=[], max_length=MAX_POLYGONS)
    rotation: Rotation = 0
    flip: bool = False
    direction: Direction | None = None

    def applied_to(self, stored: CameraConfig | None) -> CameraConfig:
        """Only the fields that were sent change the stored camera.

        When its picture is turned, so are the zones, masks and direction that are not changed.
        """
        names = self.model_fields_set & CameraConfig.model_fields.keys()
        sent = {n: v for n, v in self if n in names and (v is not None or n in CLEARED_BY_NULL)}
        main, small = (stored.source, stored.motion_source) if stored else (None, None)
        if not (source := sent.get("source", main)):
            raise CameraEditError("the camera's `source` is missing")
        if "source" in sent or self.user is not None or self.password is not None:
            sent["source"] = self._with_login(source, "source" in sent, main)
        if self.motion_source:
            sent["motion_source"] = _filled(self.motion_source, small)
        config = CameraConfig.model_validate(dict(stored or {"name": "camera"}) | sent)
        if not stored:
            return config
        turned = stored.turned(config.rotation, config.flip)
        kept = (n for n in TURNING if getattr(config, n) == getattr(stored, n))
        return config.model_copy(update={name: getattr(turned, name) for name in kept})

    def _with_login(self, url: Source, is_new: bool, stored: Source | None) -> CameraUrl:
        if not isinstance(url, CameraUrl):
            raise CameraEditError("only a network stream has a login")
        password = None if self.password is None else self.password.get_secret_value()
        has_own = is_new and url.typed_login not in ("", HIDDEN)
        if (self.user is not None or password is not None) and not (has_own and password is None):
            known = url if has_own or not isinstance(stored, CameraUrl) else stored
            user = known.user if self.user is None else self.user
            if password and user in ("", HIDDEN):
                raise CameraEditError("a password needs a user name")
            url = url.with_login(user, password)
        return _filled(url, stored)


class NewCamera(_Fields, frozen=True):
    name: Name = Field(examples=["gate"])
    source: Stream


class CameraChange(_Fields, frozen=True):
    name: Name | None = Field(default=None, examples=["gate"])
    source: Stream | None = None
    version: str | None = Field(
        default=None, description="As it was read. If the camera has changed since, 409."
    )


class CameraTrial(_Fields, frozen=True):
    source: Stream | None = None
    camera_id: str | None = Field(
        default=None, description="The camera that gives all that is not sent, passwords too."
    )


def _filled(url: CameraUrl, stored: Source | None) -> CameraUrl:
    try:
        return url.with_secrets_of(stored if isinstance(stored, CameraUrl) else None)
    except ValueError as error:
        raise CameraEditError(str(error)) from None


class CameraShape(BaseModel, frozen=True):
    id: str = Field(examples=["0b9f6c1e-3f5a-4c57-9d43-7a1f0e2b8c64"])
    name: str = Field(examples=["gate"])
    origin: Origin = Field(description="Where the camera is set up. `stored`: through this API.")
    source: str | None = Field(
        description="With `***` for each secret. Only admins see it.",
        examples=["rtsp://***@192.168.1.20/stream1"],
    )
    motion_source: str | None = Field(description="Likewise.", examples=[None])
    user: str | None = Field(description="Of its login. Only admins see it.", examples=["admin"])
    version: str | None = Field(description="Changes with its settings. Only admins see it.")
    state: CameraState
    error: str | None = Field(description="Why it is offline, or can't be analysed.")
    picture_fault: PictureFault | None
    problems: list[str] = Field(description="All that is wrong with it, in words.", examples=[[]])
    width: int | None = Field(examples=[720])
    height: int | None = Field(examples=[576])
    fps: float = Field(description="Frames received a second, lately.", examples=[25])
    frames_received: int
    frames_decoded: int
    frames_analysed: int
    frames_dropped: int = Field(description="Worth analysing, but no worker was free.")
    reconnects: int
    delay_s: float = Field(description="From a frame's capture to the end of its analysis.")
    rejections: dict[Reason, int] = Field(description="Plates that made no pass, by reason.")
    regions: tuple[str, ...]
    zones: tuple[ZoneConfig, ...]
    masks: tuple[Polygon, ...]
    rotation: Rotation
    flip: bool
    clips: bool
    min_confidence: float | None
    direction: Direction | None

    @classmethod
    def of(cls, camera: Camera, status: CameraStatus | None, is_admin: bool) -> Self:
        config, status = camera.config, status or CameraStatus(camera.config.name)
        private = {
            "source": str(config.source),
            "motion_source": config.motion_source and str(config.motion_source),
            "user": config.source.user if isinstance(config.source, CameraUrl) else None,
            "version": camera.version,
        }
        public = {"id": camera.id, "origin": camera.origin, "problems": status.problems}
        shown = private if is_admin else dict.fromkeys(private)
        return cls.model_validate(asdict(status) | dict(config) | public | shown)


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
