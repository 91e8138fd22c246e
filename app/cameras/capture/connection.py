"""Opens a network camera, or says why it won't open: to OpenCV all failures look the same."""

import socket
import ssl
from contextlib import suppress

from platewatch.app.cameras.capture.probe import ProtocolError, Reply, SilenceError, describe, knock
from platewatch.app.cameras.capture.video import Capture, VideoError, open_url
from platewatch.app.settings.camera_url import CameraUrl, Login


class LoginError(VideoError):
    """The camera refused the user name or password."""


def connect(url: CameraUrl) -> Capture:
    """Raises VideoError with the cause. No word of the server's is repeated: it may echo a URL."""
    try:
        if url.is_rtsp:
            # A thread that waits inside OpenCV can't be stopped, so it waits here instead.
            with suppress(ProtocolError, ConnectionResetError):
                knock(url)
        return _try_logins(url)
    except OSError as error:
        raise VideoError(_explain_failure(url, error)) from None


def _try_logins(url: CameraUrl) -> Capture:
    for login in url.logins[:-1]:
        with suppress(LoginError):
            return _open(url, login)
    return _open(url, url.logins[-1] if url.logins else None)


def _open(url: CameraUrl, login: Login | None) -> Capture:
    if video := open_url(url.encode(login)):
        return Capture(video)
    reply = describe(url, login)
    if reply.status in (401, 403):
        needed = "the camera needs a user name and password, or the URL has wrong ones"
        raise LoginError("wrong user name or password" if login else needed)
    raise VideoError(_explain_reply(reply))


def _explain_reply(reply: Reply) -> str:
    if reply.status in (400, 404, 451, 454):
        return f"wrong path: the server has no stream there (status {reply.status})"
    if reply.status in (429, 453, 503):
        return f"the camera is busy: it may have too many viewers (status {reply.status})"
    if reply.status != 200:
        return f"the server refused the stream (status {reply.status})"
    if reply.headers.get_content_type() == "text/html":
        return "wrong path: this is a web page, not a video stream"
    return "the server answers, but sends no video that can be decoded"


def _explain_failure(url: CameraUrl, error: OSError) -> str:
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
