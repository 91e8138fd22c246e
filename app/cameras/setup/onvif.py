"""ONVIF: which cameras are on the local networks, and what streams one of them has."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote

import httpx
import ifaddr
from onveef import envelopes, parsers, wsdiscovery

from platewatch.app.cameras.capture.connection import WRONG_LOGIN, LoginError
from platewatch.app.settings.camera_url import CameraUrl, Login

DEVICE_PATH = "/onvif/device_service"
TIMEOUT_S = 4
MAX_REPLY_BYTES = 2**21
MAX_PROFILES = 256


class NoOnvifError(Exception):
    """There is no ONVIF service there, or not one that answers as it should."""


@dataclass(frozen=True, slots=True)
class FoundCamera:
    address: str
    """The URL of its ONVIF service."""
    host: str
    name: str
    model: str


@dataclass(frozen=True, slots=True)
class Profile:
    """One way in which a camera encodes one of its pictures."""

    token: str
    channel: str
    width: int
    height: int


def discover(timeout_s: float, interfaces: list[str] | None = None) -> list[FoundCamera]:
    """By one multicast probe from each of these IPv4 addresses, or of this machine's."""

    def probe(ip: str) -> list[wsdiscovery.DiscoveredDevice]:
        kind = "dn:NetworkVideoTransmitter"
        return wsdiscovery.discover(timeout_s=timeout_s, types=kind, interface_ip=ip, ttl=1)

    interfaces = interfaces or _own_addresses()
    with ThreadPoolExecutor(max(1, len(interfaces)), "discover") as threads:
        devices = [device for found in threads.map(probe, interfaces) for device in found]
    cameras = {camera.address: camera for camera in map(_camera_of, devices) if camera}
    return sorted(cameras.values(), key=lambda camera: (len(camera.host), camera.host))


def _own_addresses() -> list[str]:
    ips = (ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips)
    return [ip for ip in ips if isinstance(ip, str) and not ip.startswith("127.")]


def _camera_of(device: wsdiscovery.DiscoveredDevice) -> FoundCamera | None:
    """It may list several addresses, of which the link-local ones seldom work."""
    for address in sorted(device.xaddrs, key=lambda url: "[" in url or "//169.254." in url):
        with suppress(ValueError):
            url = CameraUrl.parse(address)
            names = (
                "".join(filter(str.isprintable, unquote(n))) for n in (device.name, device.hardware)
            )
            return FoundCamera(url.encode(), url.host, *names)
    return None


class OnvifDevice:
    """Asks one camera. Raises NoOnvifError, or LoginError after at most two wrong logins.

    The library's own client tries a refused login again in ways that would lock the account.
    """

    def __init__(self, url: CameraUrl, login: Login | None) -> None:
        self._url = httpx.URL(url.encode()).copy_with(
            path=url.encoded_path.rstrip("/") or DEVICE_PATH
        )
        self._login = login
        self._clock_offset_s = 0.0
        self._media_url, self._is_media2 = self._url, False
        self._http = httpx.Client(timeout=TIMEOUT_S, verify=False, trust_env=False)

    def close(self) -> None:
        self._http.close()

    def greet(self) -> None:
        """With no login. A login is signed with the time, and a camera's clock is often wrong."""
        with suppress(LoginError):
            reply = self._call(self._url, envelopes.device_get_system_date_time(), None)
            with suppress(KeyError, TypeError, ValueError):
                now = datetime(**parsers.parse_system_datetime(reply)["UTCDateTime"], tzinfo=UTC)
                self._clock_offset_s = (now - datetime.now(UTC)).total_seconds()

    def profiles(self) -> list[Profile]:
        self._find_media()
        request = envelopes.media_get_profiles(use_media2=self._is_media2)
        found = parsers.parse_profiles(self._call(self._media_url, request, self._login))
        return [_profile(each) for each in found[:MAX_PROFILES] if "video_encoder" in each]

    def name(self) -> str:
        with suppress(NoOnvifError):
            reply = self._call(self._url, envelopes.device_get_information(), self._login)
            facts = parsers.parse_device_information(reply)
            return " ".join(filter(None, (facts.get("Manufacturer"), facts.get("Model"))))
        return ""

    def stream(self, profile: Profile) -> CameraUrl:
        """As the camera states it, which behind a router is with a host that can't be reached."""
        request = envelopes.media_get_stream_uri(
            profile_token=profile.token, use_media2=self._is_media2, protocol2="RTSP"
        )
        reply = self._call(self._media_url, request, self._login)
        try:
            return CameraUrl.parse(parsers.parse_stream_uri(reply))
        except ValueError:
            raise NoOnvifError from None

    def _find_media(self) -> None:
        """Only the second media service lists H.265 for certain."""
        try:
            request = envelopes.device_get_services(include_capability=False)
            services = parsers.parse_services(self._call(self._url, request, self._login))
        except NoOnvifError:
            request = envelopes.device_get_capabilities()
            services = parsers.parse_capabilities(self._call(self._url, request, self._login))
        self._is_media2 = "media2" in services
        with suppress(KeyError, httpx.InvalidURL):  # the login goes to no other host
            path = httpx.URL(services["media2" if self._is_media2 else "media"]).raw_path
            self._media_url = self._url.copy_with(raw_path=path)

    def _call(self, url: httpx.URL, body: str, login: Login | None) -> str:
        user, password = (login.user, login.password) if login else ("", "")
        envelope = envelopes.build_envelope(
            body, username=user, password=password, clock_offset_s=self._clock_offset_s
        )
        auth = httpx.DigestAuth(user, password) if login else None
        headers, content = {"Content-Type": "application/soap+xml; charset=utf-8"}, b""
        try:
            with self._http.stream(
                "POST", url, content=envelope, headers=headers, auth=auth
            ) as reply:
                for piece in reply.iter_bytes():
                    if len(content := content + piece) > MAX_REPLY_BYTES:
                        raise NoOnvifError
        except httpx.HTTPError:
            raise NoOnvifError from None
        text = content.decode(errors="replace")
        fault = parsers.parse_fault(text) if parsers.has_soap_fault(text) else None
        if reply.status_code == 401 or "notauthorized" in (fault or "").replace(" ", "").lower():
            raise LoginError(WRONG_LOGIN)
        if reply.status_code != 200 or fault or "Envelope" not in text:
            raise NoOnvifError
        return text


def _profile(found: dict[str, Any]) -> Profile:
    encoder, channel = found["video_encoder"], found.get("video_source", {}).get("source_token", "")
    return Profile(found["token"], channel, encoder.get("width", 0), encoder.get("height", 0))
