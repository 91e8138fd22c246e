"""The cameras that were added over HTTP, passwords and all, and what is noted of any camera."""

from collections.abc import Mapping
from uuid import uuid4

from sqlalchemy import Connection, delete, insert, select, update

from platewatch.app.settings.cameras import CameraConfig
from platewatch.app.storage.database.base import Database, Scope, Values
from platewatch.app.storage.database.tables import camera_reports, camera_views, cameras
from platewatch.app.storage.errors import NameTakenError

KEEP_REPORTS_S = 3600


class Cameras:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> dict[str, CameraConfig]:
        """By id, in order of name. An id outlasts any change to its camera."""
        with self._database.read() as connection:
            rows = connection.execute(select(cameras).order_by(cameras.c.name)).all()
        return {row.id: CameraConfig.model_validate(row.config) for row in rows}

    def add(self, config: CameraConfig) -> str:
        """Returns its id."""
        id = str(uuid4())
        with self._database.write(Scope.CAMERAS) as connection:
            _check_name_is_free(connection, config.name, id)
            row = {"id": id, "name": config.name, "config": config.reveal()}
            connection.execute(insert(cameras), row)
        return id

    def update(self, id: str, config: CameraConfig) -> bool:
        with self._database.write(Scope.CAMERAS) as connection:
            _check_name_is_free(connection, config.name, id)
            change = update(cameras).values(name=config.name, config=config.reveal())
            return bool(connection.execute(change.filter_by(id=id)).rowcount)

    def remove(self, id: str) -> bool:
        with self._database.write(Scope.CAMERAS) as connection:
            removed = connection.execute(delete(cameras).filter_by(id=id)).rowcount
        self._database.scrub()
        return bool(removed)

    def views(self) -> dict[str, Values]:
        with self._database.read() as connection:
            return {row.camera_id: row.view for row in connection.execute(select(camera_views))}

    def set_view(self, camera_id: str, view: Values) -> None:
        with self._database.write(Scope.CAMERAS) as connection:
            connection.execute(delete(camera_views).filter_by(camera_id=camera_id))
            connection.execute(insert(camera_views).values(camera_id=camera_id, view=view))

    def report(self, reports: Mapping[str, Values]) -> None:
        """Tell the other processes how these cameras are, by id."""
        with self._database.write(Scope.CAMERAS) as connection:
            now_us = self._database.now_us(connection)
            stale = camera_reports.c.reported_at_us < now_us - KEEP_REPORTS_S * 1_000_000
            replaced = camera_reports.c.camera_id.in_(reports)
            connection.execute(delete(camera_reports).where(stale | replaced))
            if rows := [{"camera_id": id, "report": report} for id, report in reports.items()]:
                connection.execute(insert(camera_reports).values(reported_at_us=now_us), rows)

    def reports(self, max_age_s: float) -> dict[str, Values]:
        with self._database.read() as connection:
            since_us = self._database.now_us(connection) - round(max_age_s * 1e6)
            fresh = select(camera_reports).where(camera_reports.c.reported_at_us >= since_us)
            return {row.camera_id: row.report for row in connection.execute(fresh)}


def _check_name_is_free(connection: Connection, name: str, id: str) -> None:
    names = {row.id: row.name for row in connection.execute(select(*cameras.c["id", "name"]))}
    if names.pop(id, None) == name:
        return
    if taken := [other for other in names.values() if other.casefold() == name.casefold()]:
        raise NameTakenError(f"there is already a camera named {taken[0]!r}")
