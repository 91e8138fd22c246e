"""The cameras, and what to look for in each one's picture."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from os.path import exists
from typing import Annotated, Any, Self
from uuid import UUID

from pydantic import (
    AfterValidator,
    AliasChoices,
    Field,
    PlainSerializer,
    PlainValidator,
    StringConstraints,
    ValidationError,
    model_validator,
)

from platewatch.app.errors import UsageError
from platewatch.app.settings.camera_source import Source, default_name, parse_source
from platewatch.app.settings.camera_url import CameraUrl
from platewatch.app.settings.section import AnyCase, Section, Several
from platewatch.pipeline.video.passes import Direction
from platewatch.pipeline.video.view import Point, Rotation, View, Zone

MAX_NAME_LENGTH = 100
MAX_POLYGONS = 64
MAX_POLYGON_POINTS = 200

_SIDES: dict[Direction | None, Point] = {
    Direction.LEFT: (0, 0.5),
    Direction.RIGHT: (1, 0.5),
    Direction.UP: (0.5, 0),
    Direction.DOWN: (0.5, 1),
}
_NAME_PREFIX = re.compile(r"[^=:/\\?@]+=")


def _as_source(value: object) -> Source:
    if isinstance(value, Source):
        return value
    if not isinstance(value, str | int):
        raise ValueError("a source is text, or a webcam's number")
    return parse_source(str(value))


def _check_name(name: str) -> str:
    if not name.isprintable() or "://" in name:
        raise ValueError("a name is one line of text, and not a URL")
    return name


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME_LENGTH),
    AfterValidator(_check_name),
]
SourceField = Annotated[
    Source,
    PlainValidator(_as_source, json_schema_input_type=str),
    PlainSerializer(str, return_type=str),
]
Share = Annotated[float, Field(ge=0, le=1)]
Polygon = Annotated[
    tuple[tuple[Share, Share], ...], Field(min_length=3, max_length=MAX_POLYGON_POINTS)
]


class ZoneConfig(Section):
    id: UUID | None = Field(default=None, description="Stays the same when the zone is renamed.")
    name: Name = Field(description="Reported in the `zones` of a pass that enters it.")
    polygon: Polygon = Field(description="`[x, y]` points, from 0 to 1 across and down.")


class CameraConfig(Section):
    """One camera. It prints and serialises with its source redacted."""

    name: Name = Field(description="Shown with the camera's passes.")
    source: SourceField = Field(
        description="An RTSP(S) or HTTP-MJPEG URL, a video file or a webcam's number."
    )
    motion_source: SourceField | None = Field(
        default=None,
        description="The camera's small stream. `source` is then decoded only while things move.",
    )
    clips: bool = Field(default=False, description="Keep an MP4 of a few seconds of each pass.")
    min_confidence: Share | None = Field(
        default=None, description="In place of the service's `min_confidence`, for this camera."
    )
    regions: Several[str] = Field(
        default=(),
        validation_alias=AliasChoices("regions", "region"),
        description="In place of the service's `regions`, for this camera.",
    )
    zones: tuple[ZoneConfig, ...] = Field(
        default=(),
        max_length=MAX_POLYGONS,
        description="If there are any, only plates that enter one make a pass.",
    )
    masks: tuple[Polygon, ...] = Field(
        default=(), max_length=MAX_POLYGONS, description="Polygons in which plates are ignored."
    )
    rotation: Rotation = Field(
        default=0, description="Degrees clockwise that make the picture upright."
    )
    flip: bool = Field(default=False, description="Mirror the upright picture, left to right.")
    direction: AnyCase[Direction] | None = Field(
        default=None, description="Vehicles that travel the opposite way make no pass."
    )

    @property
    def view(self) -> View:
        zones = tuple(Zone(zone.name, zone.polygon) for zone in self.zones)
        return View(zones, self.masks, self.rotation, self.direction, self.flip)

    @property
    def small_stream(self) -> Source | None:
        """`motion_source`. With no login of its own, it takes that of `source` to its server."""
        main, small = self.source, self.motion_source
        if isinstance(main, CameraUrl) and isinstance(small, CameraUrl) and not small.typed_login:
            is_same_server = (main.scheme, main.address) == (small.scheme, small.address)
            return replace(small, typed_login=main.typed_login) if is_same_server else small
        return small

    def turned(self, rotation: Rotation, flip: bool) -> Self:
        """Shown another way round, with its zones, masks and direction on the same ground."""

        def turn(point: Point) -> Point:
            x, y = 1 - point[0] if self.flip else point[0], point[1]
            for _ in range((rotation - self.rotation) % 360 // 90):
                x, y = 1 - y, x
            return round(1 - x if flip else x, 6), round(y, 6)

        if (rotation, flip) == (self.rotation, self.flip):
            return self
        zones = [z.model_copy(update={"polygon": tuple(map(turn, z.polygon))}) for z in self.zones]
        ways = {side: way for way, side in _SIDES.items()}
        direction = ways[turn(_SIDES[self.direction])] if self.direction in _SIDES else None
        changes = {
            "rotation": rotation,
            "flip": flip,
            "zones": tuple(zones),
            "masks": tuple(tuple(map(turn, mask)) for mask in self.masks),
            "direction": direction or self.direction,
        }
        return self.model_copy(update=changes)

    def reveal(self) -> dict[str, Any]:
        """As JSON that validates back to this camera, password and all. For storage only."""
        urls = {name: url.reveal() for name, url in self if isinstance(url, CameraUrl)}
        return self.model_dump(mode="json") | urls


class CameraSettings(Section):
    cameras: tuple[CameraConfig, ...] = Field(
        default=(), description="The cameras, each a `[[cameras]]` table."
    )
    ray: str | None = Field(
        default=None, description="The address of a Ray cluster that runs the cameras."
    )
    ray_cpus_per_camera: float = Field(
        default=0.25, ge=0.01, le=1, description="Lowering it lets Ray put more cameras on a node."
    )

    def camera_named(self, name: str) -> CameraConfig | None:
        return next((camera for camera in self.cameras if camera.name == name), None)

    @model_validator(mode="after")
    def _check_names_differ(self) -> Self:
        for name, uses in Counter(camera.name.casefold() for camera in self.cameras).items():
            if uses > 1:
                raise ValueError(f"two cameras are named {name!r}, letter case aside")
        return self


def cameras_from_arguments(
    arguments: Sequence[str], taken: Iterable[str] = ()
) -> list[CameraConfig]:
    """From the command line's `SOURCE` or `NAME=SOURCE`, with names that are not yet `taken`."""
    cameras: list[CameraConfig] = []
    names = set(map(str.casefold, taken))
    for number, argument in enumerate(arguments, start=1):
        try:
            cameras.append(_camera_from_argument(argument, names))
        except ValueError as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            raise UsageError(f"source {number}: {cause}") from None
        names.add(cameras[-1].name.casefold())
    return cameras


def _camera_from_argument(argument: str, taken: set[str]) -> CameraConfig:
    is_named = _NAME_PREFIX.match(argument) and not exists(argument)  # noqa: PTH110 (never raises)
    name, text = argument.split("=", 1) if is_named else (None, argument)
    if name and name.casefold() in taken:
        raise ValueError(f"two cameras are named {name!r}")
    source = parse_source(text)
    return CameraConfig(name=name or _free_name(source, taken), source=source)


def _free_name(source: Source, taken: set[str]) -> str:
    stem = default_name(source)[: MAX_NAME_LENGTH - 10] or "camera"
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if name.casefold() not in taken)
