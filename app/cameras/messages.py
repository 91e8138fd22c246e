"""All that leaves a camera worker. It can be pickled, so the worker can run on another machine."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from pipeline.plate import Plate
from pipeline.video.passes import EventType, Pass, Reason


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


Send = Callable[[PassMessage], None]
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
    """Why the camera is offline, or why its frames can't be analysed. Never holds a secret."""
    picture_fault: PictureFault | None = None
    width: int | None = None
    """Of the picture as it is displayed."""
    height: int | None = None
    fps: float = 0
    """Frames received a second, lately."""
    frames_received: int = 0
    frames_analysed: int = 0
    frames_dropped: int = 0
    """Worth analysing, but replaced by a newer frame before a worker was free."""
    reconnects: int = 0
    delay_s: float = 0
    """From the capture of the latest analysed frame to the end of its analysis."""
    analysis_s: float = 0
    """The time that workers have spent on this camera, in all."""
    rejections: Mapping[Reason, int] = field(default_factory=dict)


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
