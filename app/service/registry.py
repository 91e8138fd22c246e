"""Which cameras there are: those of the command line, the settings file and the database."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256
from operator import attrgetter
from uuid import UUID, uuid4, uuid5

from platewatch.app.errors import UsageError
from platewatch.app.passes.records import Facet
from platewatch.app.settings.cameras import CameraConfig
from platewatch.app.settings.root import Settings
from platewatch.app.storage.errors import NameTakenError, StoreFullError
from platewatch.app.storage.names import Named
from platewatch.app.storage.store import Store
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.formats.catalogue import select_formats

ID_SPACE = UUID("5c1d3f0e-6a52-4b7e-9d0b-2f8f1c7a4e31")
TYPED_FIELDS = {"name", "source"}
"""All that a command line says of a camera."""
REPORT_LIFETIME_S = 10


class CameraFixedError(PlatewatchError):
    """The camera is set up in a place that the API can't change."""


class Origin(StrEnum):
    STORED = "stored"
    COMMAND_LINE = "command_line"
    SETTINGS = "settings"
    ELSEWHERE = "elsewhere"
    """The command line or settings of another process on the same database."""


@dataclass(frozen=True, slots=True)
class Camera:
    id: str
    origin: Origin
    config: CameraConfig

    @property
    def version(self) -> str:
        """It changes with the camera's settings."""
        return sha256(self.config.model_dump_json().encode()).hexdigest()[:16]

    @property
    def zones(self) -> list[Named]:
        """One that was given no id has one that follows from its name."""
        return [
            Named(str(zone.id or uuid5(ID_SPACE, f"{self.id} {zone.name}")), zone.name, self.id)
            for zone in self.config.zones
        ]


class CameraRegistry:
    def __init__(self, settings: Settings, store: Store, given: Sequence[CameraConfig]) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self._store = store
        self._formats = settings.formats
        self._fixed = [
            *(_named(Origin.SETTINGS, config) for config in settings.cameras),
            *(_named(Origin.COMMAND_LINE, config) for config in given),
        ]
        for camera in self._fixed:
            self._check_regions(camera.config)
        with suppress(StoreFullError):  # the supervisor tries again
            self.note_names()

    def own(self) -> list[Camera]:
        """Those that this process is able to run."""
        views, stored = self._store.cameras.views(), self._store.cameras.all()
        return [
            *(_with_view(camera, views.get(camera.id)) for camera in self._fixed),
            *(Camera(id, Origin.STORED, config) for id, config in stored.items()),
        ]

    def all(self) -> list[Camera]:
        cameras = {camera.id: camera for camera in self.own()}
        for id, report in self._store.cameras.reports(REPORT_LIFETIME_S).items():
            if id not in cameras and report["origin"] != Origin.STORED:
                cameras[id] = Camera(id, Origin.ELSEWHERE, CameraConfig(**report["config"]))
        return list(cameras.values())

    def note_names(self) -> None:
        cameras, names = self.all(), self._store.names
        names.note(Facet.CAMERA, (Named(camera.id, camera.config.name) for camera in cameras))
        names.note(Facet.ZONE, (zone for camera in cameras for zone in camera.zones))

    def get(self, id: str) -> Camera | None:
        return next((camera for camera in self.all() if camera.id == id), None)

    def add(self, config: CameraConfig) -> Camera:
        self.check_stored(config)
        id = self._store.cameras.add(config)
        self._changed()
        return Camera(id, Origin.STORED, config)

    def change(self, id: str, config: CameraConfig) -> Camera | None:
        """A command line can't hold zones, so its cameras take theirs from the database."""
        if not (camera := self.get(id)):
            return None
        config = _with_zone_ids(config, camera)
        if camera.origin == Origin.COMMAND_LINE:
            self._check_regions(config)
            view = {name: v for name, v in config.reveal().items() if name not in TYPED_FIELDS}
            self._store.cameras.set_view(id, view)
        else:
            _check_is_stored(camera)
            self.check_stored(config)
            self._store.cameras.update(id, config)
        self._changed()
        return self.get(id)

    def remove(self, id: str) -> bool:
        if camera := self.get(id):
            _check_is_stored(camera)
            self._store.cameras.remove(id)
            self._changed()
        return camera is not None

    def check_stored(self, config: CameraConfig) -> None:
        self._check_regions(config)
        if any(camera.config.name.casefold() == config.name.casefold() for camera in self._fixed):
            where = "in the settings or on the command line"
            raise NameTakenError(f"there is already a camera named {config.name!r} {where}")

    def _changed(self) -> None:
        self.note_names()
        self.on_change()

    def _check_regions(self, config: CameraConfig) -> None:
        try:
            select_formats(config.regions, self._formats)
        except (PlatewatchError, ValueError) as error:
            raise UsageError(f"camera {config.name!r}: {error}") from error


def _named(origin: Origin, config: CameraConfig) -> Camera:
    """Its id follows from its name, and so is the same after a restart and in every process."""
    return Camera(str(uuid5(ID_SPACE, config.name)), origin, config)


def _with_zone_ids(config: CameraConfig, old: Camera) -> CameraConfig:
    """A zone that comes with no id is the old one of its name, or else of its outline."""
    old_zones = zip((UUID(named.id) for named in old.zones), old.config.zones, strict=True)
    unclaimed = {id: was for id, was in old_zones if all(id != zone.id for zone in config.zones)}
    zones = list(config.zones)
    for trait in (attrgetter("name"), attrgetter("polygon")):
        for place, zone in enumerate(zones):
            alike = (id for id, was in unclaimed.items() if trait(was) == trait(zone))
            if not zone.id and (id := next(alike, None)):
                zones[place] = zone.model_copy(update={"id": id})
                del unclaimed[id]
    named = tuple(zone.model_copy(update={"id": zone.id or uuid4()}) for zone in zones)
    return config.model_copy(update={"zones": named})


def _with_view(camera: Camera, view: dict[str, object] | None) -> Camera:
    if not view or camera.origin != Origin.COMMAND_LINE:
        return camera
    config = CameraConfig.model_validate(dict(camera.config) | view)
    return Camera(camera.id, camera.origin, config)


def _check_is_stored(camera: Camera) -> None:
    places = {
        Origin.COMMAND_LINE: "the command line",
        Origin.SETTINGS: "the settings file",
        Origin.ELSEWHERE: "another process's settings",
    }
    if place := places.get(camera.origin):
        raise CameraFixedError(f"camera {camera.config.name!r} comes from {place}: change it there")
