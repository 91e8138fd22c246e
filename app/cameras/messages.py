"""All that leaves a camera worker. It can be pickled, so the worker can run on another node."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from uuid import UUID

import cv2

from platewatch.pipeline.geometry import Image
from platewatch.pipeline.plate import Plate
from platewatch.pipeline.video.passes import EventType, Pass, Pictures, Reason

PLATE_QUALITY = 92
FRAME_QUALITY = 80
PREVIEW_QUALITY = 75
MAX_PREVIEW_WIDTH = 1280


@dataclass(frozen=True, slots=True)
class Jpegs:
    plate: bytes = field(repr=False)
    frame: bytes = field(repr=False)


@dataclass(frozen=True, slots=True)
class PassMessage:
    camera_id: str
    camera: str
    """The camera's name at the time."""
    type: EventType
    pass_: Pass
    """Its times are Unix times of capture."""
    pictures: Jpegs | None
    """Always there on `seen`. Later, None means that the earlier ones stand."""


@dataclass(frozen=True, slots=True)
class ClipMessage:
    """It follows its pass's `seen`, and replaces any earlier clip of that pass."""

    pass_id: UUID
    mp4: bytes = field(repr=False)


Message = PassMessage | ClipMessage

Send = Callable[[Message], None]
"""Takes each camera's messages in order, from any thread. It must not block for long."""


class CameraState(StrEnum):
    CONNECTING = "connecting"
    LIVE = "live"
    OFFLINE = "offline"
    ENDED = "ended"


class PictureFault(StrEnum):
    BLACK = "black"
    FROZEN = "frozen"


@dataclass(frozen=True, slots=True)
class CameraStatus:
    name: str
    state: CameraState = CameraState.CONNECTING
    error: str | None = None
    """Why the camera is offline, or its frames can't be analysed. It names no secret or address."""
    picture_fault: PictureFault | None = None
    warnings: tuple[str, ...] = ()
    """What is wrong with a camera that is read all the same."""
    width: int | None = None
    """Of the picture as it is displayed."""
    height: int | None = None
    fps: float = 0
    """Frames received a second, lately."""
    frames_received: int = 0
    frames_decoded: int = 0
    frames_analysed: int = 0
    frames_dropped: int = 0
    """Worth analysing, but replaced by a newer frame before a worker was free."""
    reconnects: int = 0
    delay_s: float = 0
    """From the capture of the latest frame to its arrival, or to the end of its analysis."""
    analysis_s: float = 0
    """The time that workers have spent on this camera, in all."""
    rejections: Mapping[Reason, int] = field(default_factory=dict)

    @property
    def problems(self) -> list[str]:
        """In words that follow the camera's name, and that any signed-in role may see."""
        fault = self.picture_fault and f"the picture is {self.picture_fault}"
        return [problem for problem in (self.error, fault, *self.warnings) if problem]


@dataclass(frozen=True, slots=True)
class LivePicture:
    jpeg: bytes = field(repr=False)
    """Nothing is drawn on it. A large picture is scaled down."""
    time_s: float
    width: int
    """Of the full-size picture, in whose pixels the plates are given."""
    height: int
    plates: tuple[Plate, ...]


@dataclass(frozen=True, slots=True)
class RejectedPlate:
    reason: Reason
    advice: str
    time_s: float
    text: str | None
    confidence: float
    width_px: float
    jpeg: bytes = field(repr=False)
    corners: tuple[tuple[float, float], ...] = ()
    """Of the plate, in `jpeg`."""


def encode_pictures(pictures: Pictures) -> Jpegs:
    return Jpegs(encode_plate(pictures.plate), _encode(pictures.frame, FRAME_QUALITY))


def encode_plate(image: Image) -> bytes:
    return _encode(image, PLATE_QUALITY)


def encode_preview(image: Image) -> bytes:
    # Averaging by a whole factor is several times quicker than by any other.
    factor = -(-image.shape[1] // MAX_PREVIEW_WIDTH)
    if factor > 1:
        image = cv2.resize(image, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    return _encode(image, PREVIEW_QUALITY)


def _encode(image: Image, quality: int) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
