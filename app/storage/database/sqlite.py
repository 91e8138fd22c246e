"""The store in one file, which one process writes."""

import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, event
from sqlalchemy.exc import DBAPIError

from platewatch.app.storage.database.base import Database, Room, Scope, transaction
from platewatch.app.storage.errors import StoreError, StoreFullError, StoreUnavailableError

FILE_NAME = "platewatch.db"
BUSY_TIMEOUT_S = 5
SCRUB_TIMEOUT_MS = 50  # new passes wait meanwhile

# Each kind of writing stops at this many free bytes, or on a small disk at this share of it.
PICTURES_STOP_AT = 500_000_000, 0.2
RECORDS_STOP_AT = 50_000_000, 0.05  # deleting needs room too

_PRAGMAS = """
    PRAGMA synchronous = FULL;
    PRAGMA foreign_keys = ON;
    PRAGMA secure_delete = ON;
    PRAGMA temp_store = MEMORY;
    PRAGMA journal_size_limit = 16000000;
"""


class Sqlite(Database):
    _begin_snapshot = "BEGIN"
    is_shared = False

    def __init__(self, path: Path) -> None:
        """Enough for reading. A process that writes calls `claim` first."""
        url = URL.create("sqlite", database=str(path))
        options = {"timeout": BUSY_TIMEOUT_S}
        super().__init__(str(path), url, connect_args=options, pool_size=8, max_overflow=32)
        event.listen(self._engine, "connect", lambda raw, _: raw.executescript(_PRAGMAS))
        self.path = path
        self._claim = FileLock(f"{path}.lock", blocking=False, mode=0o600, thread_local=False)
        self._writing = threading.Lock()  # SQLite's own writers wait by sleeping

    def claim(self) -> None:
        """Become the file's one writer, and make it if it is not there."""
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._claim.acquire()
            self.path.touch(mode=0o600)
        except Timeout:
            raise StoreError(
                f"{self.path.parent} is in use by another platewatch: "
                "stop that one, or give this one its own --data-dir"
            ) from None
        except OSError as error:
            raise StoreError(f"{error.filename}: {error.strerror}") from None
        with self.read() as connection:
            if not self.path.stat().st_size:
                connection.exec_driver_sql("PRAGMA auto_vacuum = FULL")
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    def close(self) -> None:
        super().close()
        self._claim.release()

    @contextmanager
    def writing(self, connection: Connection, scope: Scope) -> Iterator[None]:
        with self._writing, transaction(connection, "BEGIN IMMEDIATE"):
            yield

    def _translate(self, error: DBAPIError, message: str) -> StoreError:
        match getattr(error.orig, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_FULL:
                return StoreFullError(message)
            case sqlite3.SQLITE_IOERR:
                return StoreFullError(f"{message}: is the disk or the quota full?")
            case sqlite3.SQLITE_BUSY:
                return StoreUnavailableError(message)
        return StoreError(message)

    def now_us(self, connection: Connection) -> int:
        return time.time_ns() // 1000

    def room(self) -> Room:
        disk = shutil.disk_usage(self.path.parent)
        limits = {Room.NONE: RECORDS_STOP_AT, Room.RECORDS_ONLY: PICTURES_STOP_AT}
        for room, (free_bytes, share) in limits.items():
            if disk.free < min(free_bytes, share * disk.total):
                return room
        return Room.AMPLE

    def scrub(self) -> None:
        """Empties the write-ahead log, which a long read such as a backup prevents."""
        with self.read() as connection, self._writing:
            run = connection.exec_driver_sql
            run(f"PRAGMA busy_timeout = {SCRUB_TIMEOUT_MS}")
            try:
                self.scrub_is_due = bool(run("PRAGMA wal_checkpoint(TRUNCATE)").scalar())
            finally:
                run(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_S * 1000}")

    def announce(self, connection: Connection) -> None:
        """There is no other process to tell."""

    def listen(self, on_announcement: Callable[[], None]) -> None:
        """There is no other process to hear."""

    def hold_lease(self, name: str) -> bool:
        return True

    def release_lease(self, name: str) -> None:
        """There is no other process to take it."""
