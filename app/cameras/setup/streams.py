"""From an address and a login to a camera's streams: by ONVIF, or else by its maker's habits."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby

from platewatch.app.cameras.capture.connection import (
    NO_LOGIN,
    LoginError,
    explain_failure,
    explain_reply,
    log_in,
)
from platewatch.app.cameras.capture.probe import ProtocolError
from platewatch.app.cameras.capture.video import VideoError
from platewatch.app.cameras.setup.onvif import DEVICE_PATH, NoOnvifError, OnvifDevice, Profile
from platewatch.app.settings.camera_url import CameraUrl, Login

ONVIF_PORTS = (80, 8000, 8080, 2020, 8899)
RTSP_PORTS = (554, 8554)
USUAL_PATHS = (
    ("/Streaming/Channels/101", "/Streaming/Channels/102"),  # Hikvision, Annke
    ("/cam/realmonitor?channel=1&subtype=0", "/cam/realmonitor?channel=1&subtype=1"),  # Dahua
    ("/Preview_01_main", "/Preview_01_sub"),  # Reolink
    ("/h264Preview_01_main", "/h264Preview_01_sub"),
    ("/stream1", "/stream2"),  # TP-Link
    ("/axis-media/media.amp", "/axis-media/media.amp?resolution=640x360"),
    ("/media/video1", "/media/video2"),  # Uniview
    ("/profile2/media.smp", "/profile3/media.smp"),  # Hanwha
    ("/live1s1.sdp", "/live1s2.sdp"),  # Vivotek
    ("/videoMain", "/videoSub"),  # Foscam
    ("/live/ch0", "/live/ch1"),
    ("/11", "/12"),
    ("/", ""),
)
LEAST_SMALL_SIDE_PX = 180
NOT_FOUND = "no stream was found: switch ONVIF or RTSP on in the camera, or type its stream's URL"
OWN_ONVIF_USER = "some cameras have separate users for ONVIF"


@dataclass(frozen=True, slots=True)
class Channel:
    """One picture of a camera or a recorder. Its URLs have the login that was given."""

    name: str
    source: CameraUrl
    motion_source: CameraUrl | None = None


def parse_address(text: str) -> tuple[CameraUrl, bool]:
    """A host, `HOST:PORT` or URL, and whether it named its protocol. Raises ValueError."""
    has_scheme = bool(re.match(r"\s*\w+://", text))
    return CameraUrl.parse(text.strip() if has_scheme else f"rtsp://{text.strip()}"), has_scheme


def find_streams(url: CameraUrl, has_scheme: bool) -> list[Channel]:
    """Raises VideoError with the cause. A wrong password is tried at most four times."""
    is_service = not url.is_rtsp and "onvif" in url.path.lower()
    if url.path.strip("/") and not is_service:
        return [Channel("", url)]
    refusal = None
    try:
        if not (has_scheme and url.is_rtsp) and (channels := _by_onvif(url, has_scheme)):
            return channels
    except LoginError as error:
        refusal = LoginError(f"{error} ({OWN_ONVIF_USER})" if url.logins else NO_LOGIN)
    try:
        return [_by_usual_paths(url)]
    except LoginError:
        raise
    except VideoError as error:
        raise refusal or error from None


def _by_onvif(url: CameraUrl, has_scheme: bool) -> list[Channel]:
    services = [url]
    if not has_scheme:
        ports = [url.port] if url.port else ONVIF_PORTS
        services = [replace(url, scheme="http", port=port, path=DEVICE_PATH) for port in ports]
    login = next(iter(url.logins), None)
    with ThreadPoolExecutor(len(services), "onvif") as threads:
        greeted = [*filter(None, threads.map(lambda each: _greeted(each, login), services))]
    try:
        for device in greeted:
            with suppress(NoOnvifError):
                return list(_channels(device, url))
    finally:
        for device in greeted:
            device.close()
    return []


def _greeted(url: CameraUrl, login: Login | None) -> OnvifDevice | None:
    device = OnvifDevice(url, login)
    try:
        device.greet()
    except NoOnvifError:
        device.close()
        return None
    return device


def _channels(device: OnvifDevice, url: CameraUrl) -> Iterator[Channel]:
    def stream(profile: Profile) -> CameraUrl:
        return replace(device.stream(profile), host=url.host, typed_login=url.typed_login)

    profiles = device.profiles()
    order = list(dict.fromkeys(profile.channel for profile in profiles))
    profiles.sort(key=lambda p: (order.index(p.channel), -p.width * p.height))
    name = device.name()
    for number, (_, group) in enumerate(groupby(profiles, lambda p: p.channel), start=1):
        main, *others = group
        smaller = [p for p in others if LEAST_SMALL_SIDE_PX <= p.height < 0.75 * main.height]
        label = f"{name} {number}".strip() if len(order) > 1 else name
        yield Channel(label, stream(main), stream(smaller[-1]) if smaller else None)


def _by_usual_paths(url: CameraUrl) -> Channel:
    """The first refused login ends the search."""
    causes: list[str] = []
    scheme = url.scheme if url.is_rtsp else "rtsp"
    for port in [url.port] if url.is_rtsp and (url.port or scheme == "rtsps") else RTSP_PORTS:
        server = replace(url, scheme=scheme, port=port)
        try:
            for main, small in USUAL_PATHS:
                if _exists(source := replace(server, path=main)):
                    other = replace(server, path=small)
                    return Channel("", source, other if small and _exists(other) else None)
            causes.insert(0, NOT_FOUND)
        except OSError as error:
            is_there = isinstance(error, ProtocolError | ConnectionError)
            causes.append(NOT_FOUND if is_there else explain_failure(server, error))
    raise VideoError(causes[0])


def _exists(url: CameraUrl) -> bool:
    reply = log_in(url, insists=True)[1]
    if reply.status in (429, 453, 503):
        raise VideoError(explain_reply(reply))
    return reply.status == 200
