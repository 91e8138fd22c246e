"""Where a camera's frames come from. Every kind is safe to print."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from os.path import exists, expanduser
from pathlib import Path

from platewatch.app.settings.camera_url import CameraUrl
from platewatch.pipeline.geometry import Image

_LIKE_A_URL = re.compile(
    r"://|^(?:rtsps?|https?)\W|:.*@|\?.*=|^(?:[\w.\[\]:-]+:\d+|\d+(?:\.\d+){3})(?:/|$)",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class VideoFile:
    path: Path

    def __str__(self) -> str:
        return str(self.path)


@dataclass(frozen=True, slots=True)
class Webcam:
    index: int

    def __str__(self) -> str:
        return str(self.index)


@dataclass(frozen=True, slots=True)
class Drawn:
    """An endless generated scene."""

    draw: Callable[[float], Image]
    """A new picture of the scene, so many seconds from its start."""
    fps: float = 25

    def __str__(self) -> str:
        return "generated scene"


Source = CameraUrl | VideoFile | Webcam | Drawn


def parse_source(text: str) -> Source:
    """Raises ValueError, whose message never repeats the text."""
    text = text.strip()
    if not text or "\0" in text:
        raise ValueError("a source is a camera URL, a video file or a webcam's number")
    if webcam := re.fullmatch(r"(?:/dev/video)?([0-9]{1,3})", text):
        return Webcam(int(webcam[1]))
    if is_like_a_url(text):
        return parse_url(text)
    return VideoFile(Path(expanduser(text)))  # noqa: PTH111 (pathlib's raises for `~nobody`)


def parse_url(text: str) -> CameraUrl:
    return CameraUrl.of_bare_address(text) or CameraUrl.parse(text)


def is_like_a_url(text: str) -> bool:
    """A mistyped URL must not pass for a file's name, which is printed in full."""
    return bool(_LIKE_A_URL.search(text)) and not exists(text)  # noqa: PTH110 (never raises)


def default_name(source: Source) -> str:
    match source:
        case CameraUrl():
            return source.host.strip("[]")
        case VideoFile():
            return source.path.stem
        case Webcam():
            return f"webcam{source.index}"
        case Drawn():
            return "demo"
