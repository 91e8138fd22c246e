"""Video files, and telling a whole one from one that was cut short."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

from app.cameras.backend import count_packets, open_file
from app.cameras.capture import Capture, VideoError

MAX_THREADS = 8
MAX_SHORTFALL_S = 1
MAX_SHORTFALL_SHARE = 0.2


class FileCapture(Capture):
    """Raises VideoError after the last frame if the file promised more."""

    def __init__(self, path: Path, threads: int = 1) -> None:
        self._location = _checked_location(path)
        video = open_file(self._location, min(threads, MAX_THREADS))
        if video is None:
            raise VideoError("not a video, or truncated before its index")
        super().__init__(video)
        if self.format.codec == "ansi":  # FFmpeg plays text files
            self.close()
            raise VideoError("not a video")
        self.duration_s = self.stated_frames / self.format.fps

    def __iter__(self) -> Iterator[float]:
        position_s = None
        for position_s in super().__iter__():
            yield position_s
        if position_s is None:
            raise VideoError("no frame can be decoded: the video is truncated or damaged")
        end_s = position_s + 1 / self.format.fps
        if self._is_truncated(end_s):
            raise VideoError(f"truncated: it ends at {end_s:.1f} s of {self.duration_s:.1f} s")

    def _patience_s(self, is_first: bool) -> float:
        return math.inf  # a slow disk or a suspended process is no fault of the file

    def _is_truncated(self, end_s: float) -> bool:
        slack_s = min(MAX_SHORTFALL_S, MAX_SHORTFALL_SHARE * self.duration_s)
        if end_s >= self.duration_s - slack_s:
            return False
        # A clip that was trimmed without re-encoding also counts frames that it never shows.
        return count_packets(self._location) < self.stated_frames - 1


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
