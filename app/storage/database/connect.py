"""From the settings to a database in this release's format."""

import logging
import re
import time
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote, unquote

from sqlalchemy import URL, Connection, column, inspect, make_url, select, table
from sqlalchemy.exc import ArgumentError

from platewatch.app.clock import EARLIEST_S
from platewatch.app.errors import UsageError
from platewatch.app.settings.storage import StorageSettings
from platewatch.app.storage.database.base import Database, Scope
from platewatch.app.storage.database.postgres import Postgres
from platewatch.app.storage.database.sqlite import FILE_NAME, Sqlite
from platewatch.app.storage.database.tables import Counter, Note
from platewatch.app.storage.errors import StoreError

FORMAT_VERSION = "2"
VERSION_TABLE = "platewatch_version"
MIGRATIONS = Path(__file__).with_name("migrations")
PICTURES_MOVED_AT_ONCE = 100
LEAST_SKIPPED_SEQS = 1_000_000
_PASSWORDS = (r"([?&]password=)([^&]*)", r"^([\w+]+://[^:/]*:)(.*)(?=@)")

logger = logging.getLogger(__name__)


def stored_version(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.scalar(select(table(VERSION_TABLE, column("version_num"))))


def upgrade(database: Database) -> None:
    """All steps are one transaction, so a crash leaves the old format whole."""
    with database.read() as connection:
        version = stored_version(connection)
    if version != FORMAT_VERSION:
        _refuse_newer(database, version)
        if version:
            logger.info("Upgrading %s to format %s", database.name, FORMAT_VERSION)
        with database.write(Scope.PASSES) as connection:
            _migrate(connection)
    while _move_some_pictures(database):
        pass


def _move_some_pictures(database: Database) -> bool:
    """Format 1's, into `media`. Small steps need no spare room, and go on after a crash."""
    with database.read() as connection:
        if not inspect(connection).has_table("pictures"):
            return False
        with database.writing(connection, Scope.PASSES):
            if not inspect(connection).has_table("pictures"):  # another process was first
                return False
            run = connection.exec_driver_sql
            first = f"SELECT pass_number FROM pictures ORDER BY 1 LIMIT {PICTURES_MOVED_AT_ONCE}"
            some = f"FROM pictures WHERE pass_number IN ({first})"
            for kind in ("plate", "frame"):
                run(f"INSERT INTO media SELECT pass_number, '{kind}', {kind} {some}")
            if not run(f"DELETE {some}").rowcount:
                run("DROP TABLE pictures")
    return True


def skip_seqs_if_copied(database: Database) -> None:
    """The original of a copy may have gone on, and its receivers know those numbers."""
    with database.read() as connection:
        noted, place = Note.PLACE.read(connection), database.place(connection)
    if noted == place and not database.was_backup:
        return
    with database.write(Scope.PASSES) as connection:
        if database.was_backup or Note.PLACE.read(connection) not in (None, place):
            # No store makes an event every millisecond, so this is past any that was given out.
            by_the_clock = round(1000 * (time.time() - EARLIEST_S)) - Counter.EVENTS.read(
                connection
            )
            seq = Counter.EVENTS.add(connection, max(by_the_clock, LEAST_SKIPPED_SEQS))
            logger.info("%s is a copy or a backup: its events go on from %d", database.name, seq)
        Note.PLACE.write(connection, place)


def check_is_store(database: Database) -> str:
    """Returns its format's version. Unlike `upgrade`, it makes nothing."""
    version = None
    if not isinstance(database, Sqlite) or database.path.is_file():
        if isinstance(database, Sqlite):
            database.refuse_if_emptied()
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
        skip_seqs_if_copied(database)
    except BaseException:
        database.close()
        raise
    return database


def _parse(text: str) -> URL:
    # Left as it is, the end of a password with an @ in it would be shown as the host's name.
    for password in _PASSWORDS:
        text = re.sub(password, lambda found: found[1] + quote(unquote(found[2]), ""), text.strip())
    try:
        return make_url(_hosts_as_options(text))
    except (ArgumentError, ValueError):
        raise UsageError("the database is not a URL like postgresql://USER:PW@HOST/NAME") from None


def _hosts_as_options(text: str) -> str:
    """SQLAlchemy takes libpq's `h1:5432,h2:5432` only as `?host=h1:5432&host=h2:5432`."""
    found = re.fullmatch(r"([^/]*//(?:[^@/]*@)?)([^@/?]*,[^@/?]*)(/[^?]*)?\??(.*)", text)
    if not found:
        return text
    start, hosts, name, options = found.groups("")
    query = "&".join([*(f"host={host}" for host in hosts.split(",")), *filter(None, [options])])
    return f"{start}{name or '/'}?{query}"
