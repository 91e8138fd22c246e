"""From the settings to a database."""

import re
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote, unquote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from app.errors import UsageError
from app.settings.storage import StorageSettings
from app.storage import schema
from app.storage.database import Database
from app.storage.postgres import Postgres
from app.storage.sqlite import FILE_NAME, Sqlite

_PASSWORDS = (r"([?&]password=)([^&]*)", r"^([\w+]+://[^:/]*:)(.*)(?=@)")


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
        schema.upgrade(database)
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
