"""From the settings to a database in this release's format."""

import logging
import re
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote, unquote

from sqlalchemy import URL, Connection, column, inspect, make_url, select, table
from sqlalchemy.exc import ArgumentError

from platewatch.app.errors import UsageError
from platewatch.app.settings.storage import StorageSettings
from platewatch.app.storage.database.base import Database, Scope
from platewatch.app.storage.database.postgres import Postgres
from platewatch.app.storage.database.sqlite import FILE_NAME, Sqlite
from platewatch.app.storage.errors import StoreError

FORMAT_VERSION = "1"
VERSION_TABLE = "platewatch_version"
MIGRATIONS = Path(__file__).with_name("migrations")
_PASSWORDS = (r"([?&]password=)([^&]*)", r"^([\w+]+://[^:/]*:)(.*)(?=@)")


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


def find_database(settings: StorageSettings) -> Database:
    """The database that the settings name, not yet touched."""
    if settings.database is None:
        return Sqlite(settings.data_dir / FILE_NAME)
    url = _parse(settings.database.get_secret_value())
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return Sqlite(Path(str(url.database)).expanduser())
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise UsageError("the database's URL must start with postgresql:// or sqlite:///")
    if not find_spec("psycopg"):
        raise UsageError("PostgreSQL needs an extra: pip install 'platewatch[postgres]'")
    return Postgres(url)


def open_database(settings: StorageSettings) -> Database:
    """Ready for writing, with the tables of this release."""
    database = find_database(settings)
    try:
        if isinstance(database, Sqlite):
            database.claim()
        upgrade(database)
    except BaseException:
        database.close()
        raise
    return database


def _parse(text: str) -> URL:
    # Left as it is, the end of a password with an @ in it would be shown as the host's name.
    for password in _PASSWORDS:
        text = re.sub(password, lambda found: found[1] + quote(unquote(found[2]), ""), text.strip())
    try:
        return make_url(text)
    except (ArgumentError, ValueError):
        raise UsageError("the database is not a URL like postgresql://USER:PW@HOST/NAME") from None
