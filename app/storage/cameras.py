"""The cameras that were added over HTTP, passwords and all."""

from uuid import uuid4

from sqlalchemy import Connection, delete, insert, select, update

from app.settings.cameras import CameraConfig
from app.storage.database import Database, Scope
from app.storage.errors import NameTakenError
from app.storage.tables import cameras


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


def _check_name_is_free(connection: Connection, name: str, id: str) -> None:
    if connection.scalar(select(cameras.c.id).filter_by(name=name)) not in (None, id):
        raise NameTakenError(f"there is already a camera named {name!r}")
