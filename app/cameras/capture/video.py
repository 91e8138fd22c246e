"""Opens and reads videos with OpenCV, whose defaults hang, lag and print passwords."""

import ctypes
import io
import math
import os
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass

import cv2

from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.geometry import Image

OPEN_TIMEOUT_S = 8
READ_TIMEOUT_S = 12
"""A link that stalls for less than this still delivers its frames."""
MAX_BAD_PACKETS = 500
MAX_PIXELS = 40_000_000
ASSUMED_FPS = 25

_FFMPEG_OPTIONS = {
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
    "fpsprobesize": "0",  # the first frame comes half a second sooner
    "http_proxy": "none",  # one in the environment would be sent the camera's password
    "tls_verify": "0",  # cameras sign their own certificates
}
_ENVIRONMENT = {
    "OPENCV_FFMPEG_LOGLEVEL": "-8",  # any other level prints passwords, and to stdout
    "OPENCV_FFMPEG_IS_THREAD_SAFE": "1",  # or one dead camera holds up every other open
    "OPENCV_FFMPEG_CAPTURE_OPTIONS": "|".join(map(";".join, _FFMPEG_OPTIONS.items())),
}


class VideoError(PlatewatchError):
    """A camera or a video file could not be read. The message holds no secret."""


@dataclass(frozen=True, slots=True)
class VideoFormat:
    codec: str
    width: int
    height: int
    fps: float
    pixel_aspect: float = 1


def open_url(url: str) -> cv2.VideoCapture | None:
    return _open_with_ffmpeg(url, open_timeout_s=OPEN_TIMEOUT_S, read_timeout_s=READ_TIMEOUT_S)


def open_file(path: str, threads: int) -> cv2.VideoCapture | None:
    return _open_with_ffmpeg(path, threads)


def open_reader(reader: io.BufferedIOBase) -> cv2.VideoCapture | None:
    return _open_with_ffmpeg(reader)


def open_webcam(index: int) -> cv2.VideoCapture | None:
    configure_libraries()
    video = cv2.VideoCapture(index)
    if not video.isOpened():
        return None
    video.set(cv2.CAP_PROP_FRAME_WIDTH, 1280)  # the default of 640x480 is too coarse for plates
    video.set(cv2.CAP_PROP_FRAME_HEIGHT, 720)
    return video


def _open_with_ffmpeg(
    source: str | io.BufferedIOBase,
    threads: int = 1,
    open_timeout_s: int = 0,
    read_timeout_s: int = 0,
) -> cv2.VideoCapture | None:
    """Other back ends print the URL when they fail. Each further thread holds a frame back."""
    configure_libraries()
    parameters = [cv2.CAP_PROP_N_THREADS, threads]
    parameters += cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, open_timeout_s * 1000
    parameters += cv2.CAP_PROP_READ_TIMEOUT_MSEC, read_timeout_s * 1000
    video = cv2.VideoCapture(source, cv2.CAP_FFMPEG, parameters)  # type: ignore[arg-type]
    return video if video.isOpened() else None


def configure_libraries() -> None:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    # Written only once: other threads may be reading the environment.
    os.environ.update({name: v for name, v in _ENVIRONMENT.items() if os.environ.get(name) != v})
    if sys.platform == "win32":
        # OpenCV's FFmpeg plug-in reads the old C runtime's copy, which Python never changes.
        for name, value in _ENVIRONMENT.items():
            ctypes.cdll.msvcrt._putenv(f"{name}={value}".encode())


class Capture:
    """An open video. Iterating decodes each frame in turn, and gives its seconds from the start."""

    def __init__(self, video: cv2.VideoCapture, patience_s: float = math.inf) -> None:
        self._video = video
        self._patience_s = patience_s
        self.format = _format_of(video)
        self.stated_frames = max(0, int(video.get(cv2.CAP_PROP_FRAME_COUNT)))
        self.is_turned = video.get(cv2.CAP_PROP_ORIENTATION_META) > 0
        if self.format.width * self.format.height > MAX_PIXELS:
            self.close()
            raise VideoError(f"the picture has more than {MAX_PIXELS // 10**6} megapixels")

    def __iter__(self) -> Iterator[float]:
        position_s, last_stamp_s = 0.0, None
        for stamp_s in self.stamps():
            if last_stamp_s is not None:
                step_s = stamp_s - last_stamp_s
                position_s += step_s if step_s > 0 else 1 / self.format.fps
            last_stamp_s = stamp_s
            yield position_s

    def stamps(self) -> Iterator[float]:
        """As iterating, but with the video's own timestamps, which may stand still or jump."""
        while self._grab():
            yield self._video.get(cv2.CAP_PROP_POS_MSEC) / 1000

    def picture(self) -> Image | None:
        """The current frame as a new array. A frame that is never asked for is never converted."""
        is_converted, image = self._video.retrieve()
        return image if is_converted else None

    def stop_decoding(self) -> bytes:
        """Give packets in place of frames. Returns the parameter sets that were sent apart."""
        self._video.set(cv2.CAP_PROP_FORMAT, -1)
        index = int(self._video.get(cv2.CAP_PROP_CODEC_EXTRADATA_INDEX))
        extra = self._video.retrieve(flag=index)[1]
        parameters = b"" if extra is None else extra.tobytes()
        return parameters if parameters.startswith(b"\0\0") else b""  # OpenCV inserts MP4's

    def packet(self) -> tuple[bytes, bool]:
        """The current one, and whether it is a key frame."""
        data = self._video.retrieve()[1]
        is_key = self._video.get(cv2.CAP_PROP_LRF_HAS_KEY_FRAME) > 0
        return b"" if data is None else data.tobytes(), is_key

    def close(self) -> None:
        self._video.release()

    def _grab(self) -> bool:
        """A damaged packet fails just as the end does, so only a run of failures is the end."""
        start_s = time.monotonic()
        for _ in range(MAX_BAD_PACKETS):
            is_grabbed = self._video.grab()
            # A read that timed out may claim success, with a stale frame.
            if time.monotonic() - start_s >= self._patience_s:
                raise VideoError(f"no picture for {self._patience_s} s")
            if is_grabbed:
                return True
        return False


def _format_of(video: cv2.VideoCapture) -> VideoFormat:
    tag = (int(video.get(cv2.CAP_PROP_FOURCC)) % 2**32).to_bytes(4, "little")
    fps = video.get(cv2.CAP_PROP_FPS)
    across, down = video.get(cv2.CAP_PROP_SAR_NUM), video.get(cv2.CAP_PROP_SAR_DEN)
    aspect = across / down if across > 0 and down > 0 else 1
    if video.get(cv2.CAP_PROP_ORIENTATION_META) in (90, 270):  # OpenCV turns the picture
        aspect = 1 / aspect
    return VideoFormat(
        codec="".join(filter(str.isalnum, tag.decode("ascii", "ignore"))).lower() or "unknown",
        width=int(video.get(cv2.CAP_PROP_FRAME_WIDTH)),
        height=int(video.get(cv2.CAP_PROP_FRAME_HEIGHT)),
        fps=fps if 0 < fps <= 1000 else ASSUMED_FPS,
        pixel_aspect=aspect if 1 / 4 <= aspect <= 4 else 1,
    )
