"""Opens a network camera, or says why it won't open: to OpenCV all failures look the same."""

import socket
import ssl
from collections import deque
from functools import lru_cache
from threading import Lock

from platewatch.app.cameras.capture import video
from platewatch.app.cameras.capture.probe import ProtocolError, Reply, SilenceError, describe
from platewatch.app.cameras.capture.video import Capture, VideoError
from platewatch.app.clock import uptime_s
from platewatch.app.settings.camera_url import CameraUrl, Login

MAX_REFUSALS = 3
"""Of one login in `REFUSALS_COUNT_S`. Cameras lock an account at five."""
REFUSALS_COUNT_S = 30 * 60
LONGEST_FRAGMENT_S = 60
"""A live MP4 states the length of its first fragment."""
WRONG_LOGIN = "wrong user name or password"
NO_LOGIN = "the camera needs a user name and password, or the URL has wrong ones"
NEEDS_MD5 = (
    "the password is right, but the camera asks for it by SHA-256: "
    "set its RTSP and web digest algorithm to MD5"
)


class LoginError(VideoError):
    """The camera refused the user name or password."""


class _Account:
    """What a server has made of one typed login. All of its streams share this."""

    def __init__(self) -> None:
        self._accepted: list[Login] = []
        self._refusals_s: deque[float] = deque(maxlen=MAX_REFUSALS)
        self._trying = Lock()

    def log_in(self, url: CameraUrl, insists: bool) -> tuple[Login | None, Reply]:
        # Asked outside the lock, so that a server that hangs does not keep its streams queuing.
        if url.logins and not (reply := describe(url, None)).is_refusal:
            return (self._accepted or url.logins)[0], reply
        with self._trying:
            spellings: list[Login | None] = [*(self._accepted or url.logins)] or [None]
            recent = sum(uptime_s() - time_s < REFUSALS_COUNT_S for time_s in self._refusals_s)
            for login in spellings if insists or recent + len(spellings) <= MAX_REFUSALS else ():
                if not (reply := self._try(url, login)).is_refusal:
                    return login, reply
        raise LoginError(WRONG_LOGIN if url.logins else NO_LOGIN)

    def _try(self, url: CameraUrl, login: Login | None) -> Reply:
        reply = describe(url, login)
        if reply.is_refusal:
            self._refusals_s.append(uptime_s())
        elif reply.status == 200:
            self._accepted = [login] if login else []
            self._refusals_s.clear()
        return reply


@lru_cache(maxsize=4096)
def _account(address: tuple[str, int], secret: str) -> _Account:
    return _Account()


def log_in(url: CameraUrl, *, insists: bool = False) -> tuple[Login | None, Reply]:
    """The spelling of the login that was not refused, and the reply to it. Raises OSError too.

    A login that was refused too often is not sent again, unless a person `insists`.
    """
    return _account(url.address, url.typed_login or url.path).log_in(url, insists)


def connect(url: CameraUrl) -> Capture:
    """Raises VideoError with the cause. No word of the server's is repeated: it may echo a URL.

    We ask first, since FFmpeg counts no wrong logins and its waits can't be cut short.
    """
    reply = None
    try:
        login, reply = log_in(url)
        cause = explain_reply(reply)
    except (ProtocolError, ConnectionResetError) as error:  # FFmpeg may be more lenient
        login, cause = next(iter(url.logins), None), explain_failure(url, error)
    except OSError as error:
        raise VideoError(explain_failure(url, error)) from None
    if not (opened := video.open_url(url.encode(login))):
        raise VideoError(cause)
    capture = Capture(opened, video.READ_TIMEOUT_S)
    if not url.is_rtsp and _is_recording(capture, reply):
        capture.close()  # each reconnection would report its vehicles again
        raise VideoError("this is a recording, not a live stream: download it and scan it")
    return capture


def _is_recording(capture: Capture, reply: Reply | None) -> bool:
    has_end = not reply or reply.status != 200 or "Content-Length" in reply.headers
    is_long = capture.stated_frames > LONGEST_FRAGMENT_S * capture.format.fps
    return capture.stated_frames > 1 and (has_end or is_long)


def explain_reply(reply: Reply) -> str:
    if reply.status in (400, 404, 451, 454):
        return f"wrong path: the server has no stream there (status {reply.status})"
    if reply.status in (429, 453, 503):
        return f"the camera is busy: it may have too many viewers (status {reply.status})"
    if reply.status != 200:
        return f"the server refused the stream (status {reply.status})"
    if reply.headers.get_content_type() == "text/html":
        return "wrong path: this is a web page, not a video stream"
    if reply.offers_sha256:
        return NEEDS_MD5
    return "the server answers, but sends no video that can be decoded"


def explain_failure(url: CameraUrl, error: OSError) -> str:
    """It names no host or port, as people who may not know those see it too."""
    match error:
        case socket.gaierror():
            return "unreachable: no host has that name"
        case ConnectionRefusedError():
            return "unreachable: the host refused the connection on that port"
        case TimeoutError():
            return "unreachable: the host does not answer on that port"
        case SilenceError():
            return "the host accepts the connection but does not answer: it may have hung"
        case ssl.SSLError():
            return f"that port does not answer in TLS: try {url.scheme[:-1]}://"
        case ProtocolError() | ConnectionResetError():
            return f"that port does not speak {url.scheme.upper()}"
    return f"unreachable: {error.strerror}"
