"""The steps before a camera is added: finding it, finding its streams, and trying them."""

from collections.abc import AsyncIterator
from dataclasses import asdict, replace
from typing import Self

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, Field

from platewatch.app.api.access.roles import ADMIN
from platewatch.app.api.cameras.shapes import CameraEditError, CameraTrial, Jpeg, Login
from platewatch.app.api.dependencies import ServiceDep
from platewatch.app.api.errors import found, refusals
from platewatch.app.cameras.fleet import recognizer_for
from platewatch.app.cameras.setup.check import CheckReport, check_camera
from platewatch.app.cameras.setup.onvif import discover
from platewatch.app.cameras.setup.streams import Channel, find_streams, parse_address
from platewatch.app.settings.camera_url import CameraUrl


async def _admit(request: Request) -> AsyncIterator[None]:
    """Each step holds a thread for seconds."""
    with request.app.state.checks.admitted():
        yield


router = APIRouter(
    prefix="/v1/cameras",
    tags=["Cameras"],
    dependencies=[ADMIN, Depends(_admit)],
    responses=refusals(429),
)


class Discovery(BaseModel, frozen=True, extra="forbid"):
    seconds: float = Field(ge=1, le=10, description="How long to wait for answers.", examples=[3])


class DiscoveredShape(BaseModel, frozen=True):
    address: str = Field(examples=["http://192.0.2.10/onvif/device_service"])
    host: str = Field(examples=["192.0.2.10"])
    name: str
    model: str
    camera: str | None = Field(description="The name under which it has been added, if it has.")


class DiscoveriesShape(BaseModel, frozen=True):
    items: list[DiscoveredShape]


@router.post("/discover")
def discover_cameras(discovery: Discovery, service: ServiceDep) -> DiscoveriesShape:
    """Ask the service's local networks for ONVIF cameras. Nothing else ever does."""
    configs = [camera.config for camera in service.cameras.all()]
    added = {c.source.host: c.name for c in configs if isinstance(c.source, CameraUrl)}
    cameras = discover(discovery.seconds)
    items = [DiscoveredShape(camera=added.get(each.host), **asdict(each)) for each in cameras]
    return DiscoveriesShape(items=items)


class StreamSearch(Login, frozen=True):
    address: str = Field(
        description="A host, `HOST:PORT`, or the URL of an ONVIF service.",
        examples=["camera.invalid"],
    )


class ChannelShape(BaseModel, frozen=True):
    """Its URLs have no login. Some makes put a secret of their own in the path."""

    name: str
    source: str = Field(examples=["rtsp://192.0.2.10/stream1"])
    motion_source: str | None = Field(examples=["rtsp://192.0.2.10/stream2"])

    @classmethod
    def of(cls, channel: Channel) -> Self:
        def bare(url: CameraUrl) -> str:
            return replace(url, typed_login="").reveal()

        small = bare(channel.motion_source) if channel.motion_source else None
        return cls(name=channel.name, source=bare(channel.source), motion_source=small)


class ChannelsShape(BaseModel, frozen=True):
    items: list[ChannelShape] = Field(description="One for a camera, and several for a recorder.")


@router.post("/streams")
def find_camera_streams(search: StreamSearch) -> ChannelsShape:
    """A camera's main and small stream, by ONVIF or else by the common makes' paths."""
    try:
        url, has_scheme = parse_address(search.address)
    except ValueError as error:
        raise CameraEditError(str(error)) from None
    if search.user:
        password = search.password.get_secret_value() if search.password else ""
        url = url.with_login(search.user, password)
    return ChannelsShape(items=[ChannelShape.of(each) for each in find_streams(url, has_scheme)])


class CheckShape(BaseModel, frozen=True):
    ok: bool = Field(description="Whether pictures arrived without a break.")
    error: str | None
    codec: str | None = Field(examples=["h264"])
    width: int | None = Field(examples=[720])
    height: int | None = Field(examples=[576])
    fps: float | None = Field(examples=[25])
    plates: tuple[str, ...] = Field(description="Those that were read.", examples=[["AB12CDE"]])
    plate_width_px: float | None = Field(examples=[112])
    cores: float | None = Field(description="The CPU that its main stream took.", examples=[0.06])
    cores_at_rest: float | None = Field(description="That of its small stream.", examples=[0.01])
    machine_cores: int = Field(examples=[4])
    advice: tuple[str, ...] = Field(description="Empty if there is nothing to change.")
    picture: Jpeg | None

    @classmethod
    def of(cls, report: CheckReport) -> Self:
        return cls(picture=report.jpeg, **asdict(report))


@router.post("/check", responses=refusals(404))
def check(trial: CameraTrial, service: ServiceDep) -> CheckShape:
    """Watch a network camera for five seconds, as `platewatch check` does. Nothing is stored."""
    stored = found(service.cameras.get(trial.camera_id), "camera") if trial.camera_id else None
    config = trial.applied_to(stored.config if stored else None)
    if not isinstance(config.source, CameraUrl):
        raise CameraEditError("only a network stream can be checked here")
    recognizer = recognizer_for(config, service.recognizer, service.settings.formats)
    return CheckShape.of(check_camera(config, recognizer, run=service.pool.submit))
