"""Brings a database to this release's format, and refuses one that it can't."""

import logging
from pathlib import Path

from sqlalchemy import Connection, column, inspect, select, table

from app.storage.database import Database, Scope
from app.storage.errors import StoreError
from app.storage.sqlite import Sqlite

FORMAT_VERSION = "1"
VERSION_TABLE = "platewatch_version"
MIGRATIONS = Path(__file__).with_name("migrations")


def stored_version(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.scalar(select(table(VERSION_TABLE, column("version_num"))))


def upgrade(database: Database) -> None:
    """All steps are one transaction, so a crash leaves the old format whole."""
    with database.read() as connection:
        if stored_version(connection) == FORMAT_VERSION:
            return
    with database.write(Scope.PASSES) as connection:
        _refuse_newer(database, stored_version(connection))
        _migrate(connection)


def check_is_store(database: Database) -> str:
    """Returns its format's version. Unlike `upgrade`, it makes nothing."""
    version = None
    if not isinstance(database, Sqlite) or database.path.is_file():
        with database.read() as connection:
            version = stored_version(connection)
    if version is None:
        raise StoreError(f"{database.name}: there is no store here")
    return version


def check_is_current(database: Database) -> None:
    version = check_is_store(database)
    _refuse_newer(database, version)
    if version != FORMAT_VERSION:
        raise StoreError(f"{database.name} has an older format, which `platewatch serve` upgrades")


def _refuse_newer(database: Database, version: str | None) -> None:
    if version and int(version) > int(FORMAT_VERSION):
        raise StoreError(
            f"{database.name} was written by a newer release (format {version}, and this one "
            f"knows {FORMAT_VERSION}): upgrade platewatch, or restore a backup"
        )


def _migrate(connection: Connection) -> None:
    logging.getLogger("alembic").setLevel(logging.WARNING)
    # Alembic is slow to import, and most starts don't need it.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, FORMAT_VERSION)
