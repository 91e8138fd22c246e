"""Video files, and the ways in which they can be unreadable."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

from app.cameras.backend import open_file
from app.cameras.capture import Capture, VideoError
from app.cameras.truncation import is_truncated

MAX_THREADS = 8
NO_VIDEO = "not a video, or one that was never finished"


class FileCapture(Capture):
    """Raises VideoError after the last frame of a truncated file."""

    def __init__(self, path: Path, threads: int = 1) -> None:
        location = _checked_location(path)
        self._is_truncated = path.is_file() and is_truncated(path)
        video = open_file(location, min(threads, MAX_THREADS))
        if video is None:
            raise VideoError("truncated before its index" if self._is_truncated else NO_VIDEO)
        super().__init__(video)
        if self.format.codec == "ansi":  # FFmpeg plays text files
            self.close()
            raise VideoError(NO_VIDEO)
        self.duration_s = self.stated_frames / self.format.fps

    def __iter__(self) -> Iterator[float]:
        position_s = None
        for position_s in super().__iter__():
            yield position_s
        if position_s is None:
            raise VideoError("no frame can be decoded: the video is truncated or damaged")
        if self._is_truncated:
            raise VideoError(f"truncated: it breaks off at {position_s:.1f} s")

    def _patience_s(self, is_first: bool) -> float:
        return math.inf  # a slow disk or a suspended process is no fault of the file


def _checked_location(path: Path) -> str:
    try:
        if path.is_file() or path.is_dir() or not path.exists():  # a pipe can be read only once
            with path.open("rb") as file:
                if not file.read(1):
                    raise VideoError("the file is empty")
        # Absolute, so that FFmpeg takes no part of a name for a protocol.
        return os.fspath(path.absolute()).encode().decode()
    except OSError as error:
        raise VideoError(error.strerror) from None
    except UnicodeError:
        raise VideoError("its name is not valid UTF-8: rename it") from None
