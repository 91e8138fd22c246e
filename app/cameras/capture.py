"""OpenCV's video capture, with its traps closed."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import cv2

from pipeline.errors import PlatewatchError
from pipeline.geometry import Image

OPEN_TIMEOUT_S = 8
RTSP_OPEN_TIMEOUT_S = 20
"""A stream opens only at a key frame, and "smart" codecs send those seldom."""
READ_TIMEOUT_S = 5
MAX_BAD_PACKETS = 500
MAX_PIXELS = 40_000_000
ASSUMED_FPS = 25

_FFMPEG_OPTIONS = {
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
    "analyzeduration": str(RTSP_OPEN_TIMEOUT_S * 10**6),
    "fpsprobesize": "0",  # the first frame comes half a second sooner
    "tls_verify": "0",  # cameras sign their own certificates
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


class Capture:
    """An open video. Iterating decodes each frame in turn, and gives its seconds from the start."""

    def __init__(self, video: cv2.VideoCapture) -> None:
        self._video = video
        self.format = _format_of(video)
        self.stated_frames = max(0, int(video.get(cv2.CAP_PROP_FRAME_COUNT)))
        if self.format.width * self.format.height > MAX_PIXELS:
            self.close()
            raise VideoError(f"the picture has more than {MAX_PIXELS // 10**6} megapixels")

    def __iter__(self) -> Iterator[float]:
        position_s, last_stamp_ms = 0.0, None
        while self._grab():
            stamp_ms = self._video.get(cv2.CAP_PROP_POS_MSEC)
            if last_stamp_ms is not None:
                step_s = (stamp_ms - last_stamp_ms) / 1000
                position_s += step_s if step_s > 0 else 1 / self.format.fps
            last_stamp_ms = stamp_ms
            yield position_s

    def picture(self) -> Image | None:
        """The current frame as a new array. A frame that is never asked for is never converted."""
        is_converted, image = self._video.retrieve()
        return image if is_converted else None

    def is_key_frame(self) -> bool:
        return self._video.get(cv2.CAP_PROP_FRAME_TYPE) == ord("I")

    def close(self) -> None:
        self._video.release()

    def _grab(self) -> bool:
        """A damaged packet fails just as the end does, so only a run of failures is the end."""
        start_s = time.monotonic()
        for _ in range(MAX_BAD_PACKETS):
            is_grabbed = self._video.grab()
            # A read that timed out may claim success, with a stale frame.
            if self._has_stalled(start_s):
                raise VideoError(f"no picture for {READ_TIMEOUT_S} s")
            if is_grabbed:
                return True
        return False

    def _has_stalled(self, start_s: float) -> bool:
        return time.monotonic() - start_s >= READ_TIMEOUT_S


def open_video(location: str, threads: int = 1, decodes: bool = True) -> cv2.VideoCapture | None:
    """A file or a URL. Only FFmpeg is tried: other back ends print the URL when they fail."""
    _configure_libraries()
    timeout_s = RTSP_OPEN_TIMEOUT_S if location.startswith("rtsp") else OPEN_TIMEOUT_S
    parameters = {
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: timeout_s * 1000,
        cv2.CAP_PROP_READ_TIMEOUT_MSEC: READ_TIMEOUT_S * 1000,
        cv2.CAP_PROP_N_THREADS: threads,  # each further thread holds a frame back
    } | ({} if decodes else {cv2.CAP_PROP_FORMAT: -1})
    video = cv2.VideoCapture(location, cv2.CAP_FFMPEG, list(chain(*parameters.items())))
    return video if video.isOpened() else None


def open_webcam(index: int) -> cv2.VideoCapture | None:
    _configure_libraries()
    video = cv2.VideoCapture(index)
    if not video.isOpened():
        return None
    video.set(cv2.CAP_PROP_FRAME_WIDTH, 1280)  # the default of 640x480 is too coarse for plates
    video.set(cv2.CAP_PROP_FRAME_HEIGHT, 720)
    return video


def _configure_libraries() -> None:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    wanted = {
        "OPENCV_FFMPEG_LOGLEVEL": "-8",  # any other level prints passwords, and to stdout
        "OPENCV_FFMPEG_IS_THREAD_SAFE": "1",  # or one dead camera holds up every other open
        "OPENCV_FFMPEG_CAPTURE_OPTIONS": "|".join(map(";".join, _FFMPEG_OPTIONS.items())),
    }
    # Written only once: other threads may be reading the environment.
    os.environ.update({name: v for name, v in wanted.items() if os.environ.get(name) != v})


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
