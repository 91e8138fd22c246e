"""Copies a whole store: to a backup, or to another database."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import Connection, Table, delete, func, select
from sqlalchemy.exc import DBAPIError

from platewatch.app import storage
from platewatch.app.errors import UsageError
from platewatch.app.storage.database import connect
from platewatch.app.storage.database.base import Database, Scope
from platewatch.app.storage.database.postgres import Postgres
from platewatch.app.storage.database.sqlite import FILE_NAME, Sqlite
from platewatch.app.storage.database.tables import (
    Counter,
    Note,
    camera_reports,
    counters,
    media,
    metadata,
    names,
    notes,
)
from platewatch.app.storage.errors import StoreError

BATCH_ROWS = 2000
BATCH_MEDIA = 50
STEPS_BETWEEN_PROGRESS = 20_000
_FAULTS_OF_TARGET = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_CANTOPEN)

Progress = Callable[[int, int], None]
"""Told how much is done, and how much there is in all."""


def back_up(source: Database, folder: Path, progress: Progress) -> Path:
    """Makes `folder` a data folder with the store as it is now, even while it is being written."""
    path = folder / FILE_NAME
    if path.exists():
        raise StoreError(f"{path} already exists: give each backup its own folder")
    connect.check_is_store(source)
    with _appearing_whole(path) as partial:
        if isinstance(source, Sqlite):
            _copy_file(source, partial, progress)
        else:
            with closing(Sqlite(partial)) as target:
                target.claim()
                _copy_rows(source, target, progress)
    return path


def move(source: Sqlite, target: Database, progress: Progress) -> dict[str, int]:
    """No service may run on either: one would add passes, the other announce old ones as new."""
    if not isinstance(target, Postgres):
        raise UsageError("say where to, with --database postgresql://USER:PASSWORD@HOST/NAME")
    connect.check_is_store(source)
    source.claim()
    connect.upgrade(source)
    connect.skip_seqs_if_copied(source)
    if target.has_listeners():
        raise StoreError(f"{target.name} is in use by a running platewatch: stop that first")
    sizes = _copy_rows(source, target, progress)
    with target.write(Scope.PASSES) as connection:  # it goes on in the original's place
        Note.PLACE.write(connection, target.place(connection))
    with target.read() as connection:  # or the first searches are planned for empty tables
        connection.exec_driver_sql(f"ANALYZE {', '.join(sizes)}")
    return sizes


def define_every_table() -> None:
    """Each part of the store defines its own, and one that was never imported would be left out."""
    for module in iter_modules(storage.__path__, f"{storage.__name__}."):
        import_module(module.name)


def _copy_rows(source: Database, target: Database, progress: Progress) -> dict[str, int]:
    """Into an empty store, all or nothing. Returns the number of rows of each table."""
    connect.check_is_current(source)
    define_every_table()
    connect.upgrade(target)
    with source.snapshot() as reading, target.write(Scope.PASSES) as writing:
        _clear_unused(target, writing)
        sizes = {table.name: _size(reading, table) for table in metadata.sorted_tables}
        done = 0
        for table in metadata.sorted_tables:
            batch = BATCH_MEDIA if table is media else BATCH_ROWS
            query = select(table).execution_options(yield_per=batch)
            for rows in reading.execute(query).partitions():
                target.load(writing, table, rows)
                done += len(rows)
                progress(done, sum(sizes.values()))
    return sizes


def _clear_unused(target: Database, connection: Connection) -> None:
    for table in (camera_reports, names, notes):  # any start writes to these
        connection.execute(delete(table))
    others = [table for table in metadata.sorted_tables if table is not counters]
    counted = Counter.EVENTS.read(connection)
    if counted or any(_size(connection, table) for table in others):
        raise StoreError(f"{target.name} already holds a store: name an empty database")
    connection.execute(delete(counters))


def _size(connection: Connection, table: Table) -> int:
    return connection.execute(select(func.count()).select_from(table)).scalar_one()


def _copy_file(source: Sqlite, path: Path, progress: Progress) -> None:
    """Unlike a copy of the pages, this takes along nothing that was deleted."""
    path.touch(mode=0o600)
    total_bytes = source.path.stat().st_size
    with source.read() as connection:
        driver: Any = connection.connection.driver_connection
        driver.set_progress_handler(
            lambda: progress(path.stat().st_size, total_bytes), STEPS_BETWEEN_PROGRESS
        )
        try:
            connection.exec_driver_sql("VACUUM INTO ?", (f"{path.absolute().as_uri()}?mode=rw",))
        except DBAPIError as error:
            if getattr(error.orig, "sqlite_errorcode", 0) & 0xFF in _FAULTS_OF_TARGET:
                raise StoreError(f"{path.parent.parent}: {error.orig}") from None
            raise
        finally:
            driver.set_progress_handler(None, 0)


@contextmanager
def _appearing_whole(path: Path) -> Iterator[Path]:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(prefix="unfinished-", dir=path.parent) as scratch:
            partial = Path(scratch, path.name)
            yield partial
            partial.rename(path)
    except OSError as error:
        raise StoreError(f"{path.parent}: {error.strerror}") from None
