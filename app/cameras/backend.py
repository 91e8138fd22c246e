"""Opens videos with OpenCV, whose defaults hang, lag and print passwords."""

import os

import cv2

OPEN_TIMEOUT_S = 8
READ_TIMEOUT_S = 5

_FFMPEG_OPTIONS = {
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
    "fpsprobesize": "0",  # the first frame comes half a second sooner
    "http_proxy": "none",  # one in the environment would be sent the camera's password
    "tls_verify": "0",  # cameras sign their own certificates
}


def open_url(url: str) -> cv2.VideoCapture | None:
    threads = 1  # each further one holds a frame back
    return _open_with_ffmpeg(url, OPEN_TIMEOUT_S, READ_TIMEOUT_S, threads)


def open_file(path: str, threads: int) -> cv2.VideoCapture | None:
    return _open_with_ffmpeg(path, 0, 0, threads)


def open_webcam(index: int) -> cv2.VideoCapture | None:
    _configure_libraries()
    video = cv2.VideoCapture(index)
    if not video.isOpened():
        return None
    video.set(cv2.CAP_PROP_FRAME_WIDTH, 1280)  # the default of 640x480 is too coarse for plates
    video.set(cv2.CAP_PROP_FRAME_HEIGHT, 720)
    return video


def _open_with_ffmpeg(
    location: str, open_timeout_s: int, read_timeout_s: int, threads: int
) -> cv2.VideoCapture | None:
    """Other back ends print the URL when they fail. A timeout of 0 is none."""
    _configure_libraries()
    parameters = [cv2.CAP_PROP_N_THREADS, threads]
    parameters += cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, open_timeout_s * 1000
    parameters += cv2.CAP_PROP_READ_TIMEOUT_MSEC, read_timeout_s * 1000
    video = cv2.VideoCapture(location, cv2.CAP_FFMPEG, parameters)
    return video if video.isOpened() else None


def _configure_libraries() -> None:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    wanted = {
        "OPENCV_FFMPEG_LOGLEVEL": "-8",  # any other level prints passwords, and to stdout
        "OPENCV_FFMPEG_IS_THREAD_SAFE": "1",  # or one dead camera holds up every other open
        "OPENCV_FFMPEG_CAPTURE_OPTIONS": "|".join(map(";".join, _FFMPEG_OPTIONS.items())),
    }
    # Written only once: other threads may be reading the environment.
    os.environ.update({name: v for name, v in wanted.items() if os.environ.get(name) != v})
