"""The store in one file, which one process writes."""

import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, event
from sqlalchemy.exc import DBAPIError

from platewatch.app.storage.database.base import Database, Room, Scope, Usage, transaction
from platewatch.app.storage.errors import (
    StoreDamagedError,
    StoreError,
    StoreFullError,
    StoreUnavailableError,
)

FILE_NAME = "platewatch.db"
BUSY_TIMEOUT_S = 5
SCRUB_TIMEOUT_MS = 50  # new passes wait meanwhile

# Each kind of writing stops at this many free bytes, or on a small disk at this share of it.
PICTURES_STOP_AT = 2_000_000_000, 0.2
RECORDS_STOP_AT = 500_000_000, 0.05  # the rest is the host's
RESERVE_BYTES = 16_000_000
CHECK_SHARE = 1 / 500
"""Of its time, the service spends at most this on looking for damage."""
LARGEST_CHECKED_BYTES = 1_000_000_000
"""In a larger file, only the queries that meet damage find it."""
_MEND = "stop the service and restore a backup"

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
        # With `mode=rw`, a file that was deleted is never made again, empty.
        options = {"mode": "rw", "uri": "true", "timeout": str(BUSY_TIMEOUT_S)}
        url = URL.create("sqlite", database=path.absolute().as_uri(), query=options)
        super().__init__(str(path), url, pool_size=8, max_overflow=32)
        event.listen(self._engine, "connect", lambda raw, _: raw.executescript(_PRAGMAS))
        self.path = path
        self._reserve = Path(f"{path}.reserve")
        self._inodes: dict[Path, int] = {}
        self._check_due_s = 0.0
        self._claim = FileLock(f"{path}.lock", blocking=False, mode=0o600, thread_local=False)
        self._writing = threading.Lock()  # SQLite's own writers wait by sleeping

    def claim(self) -> None:
        """Become the file's one writer, and make it if it is not there."""
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._claim.acquire()
            if not self.path.exists():
                self._create()
        except Timeout:
            raise StoreError(
                f"{self.path.parent} is in use by another platewatch: "
                "stop that one, or give this one its own --data-dir"
            ) from None
        except OSError as error:
            raise StoreError(f"{error.filename}: {error.strerror}") from None
        except sqlite3.Error as error:
            raise StoreError(f"{self.path}: {error}") from None
        self.refuse_if_emptied()
        with self.read() as connection:
            run = connection.exec_driver_sql
            self.was_backup = run("PRAGMA journal_mode").scalar() != "wal"
            run("PRAGMA journal_mode = WAL")
            run("SELECT count(*) FROM sqlite_master")  # which opens the log
        self._inodes = {file: file.stat().st_ino for file in (self.path, Path(f"{self.path}-wal"))}

    def refuse_if_emptied(self) -> None:
        if not self.path.stat().st_size:
            raise StoreDamagedError(
                f"{self.path} is empty, so its passes are gone: restore a backup, "
                "or delete the file to start a new store"
            )

    def _create(self) -> None:
        """It appears whole, so that an empty file is never our own doing."""
        new = Path(f"{self.path}.new")
        new.unlink(missing_ok=True)
        new.touch(mode=0o600)
        with closing(sqlite3.connect(new)) as raw:
            raw.executescript("PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL")
        new.replace(self.path)

    def close(self) -> None:
        super().close()
        self._claim.release()

    @contextmanager
    def writing(self, connection: Connection, scope: Scope) -> Iterator[None]:
        with self._writing, transaction(connection, "BEGIN IMMEDIATE"):
            self._check_files()
            yield

    def _check_files(self) -> None:
        """Writes to a file that was deleted succeed, and are lost."""
        for file, inode in self._inodes.items():
            if not file.exists() or file.stat().st_ino != inode:
                raise StoreDamagedError(f"{file} was deleted or replaced: {_MEND}")

    def _translate(self, error: DBAPIError, message: str) -> StoreError:
        match getattr(error.orig, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_FULL:
                return StoreFullError(message)
            case sqlite3.SQLITE_IOERR:
                return StoreFullError(f"{message}: is the disk or the quota full?")
            case sqlite3.SQLITE_BUSY:
                return StoreUnavailableError(message)
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                self.damage = f"{message}: {_MEND}"
                return StoreDamagedError(self.damage)
        return StoreError(message)

    def now_us(self, connection: Connection) -> int:
        return time.time_ns() // 1000

    def room(self) -> Room:
        self._check_files()
        if self._spare_bytes(*RECORDS_STOP_AT) < 0:
            return Room.NONE
        return Room.RECORDS_ONLY if self._spare_bytes(*PICTURES_STOP_AT) < 0 else Room.AMPLE

    def usage(self) -> Usage:
        self._check_files()
        used_bytes = sum(file.stat().st_size for file in self._inodes)
        return Usage(used_bytes, max(0, self._spare_bytes(*PICTURES_STOP_AT)))

    def _spare_bytes(self, free_bytes: int, share: float) -> int:
        disk = shutil.disk_usage(self.path.parent)
        return disk.free - min(free_bytes, round(share * disk.total))

    def spend_reserve(self) -> None:
        if self.room() == Room.NONE:
            self._reserve.unlink(missing_ok=True)

    def look_after(self) -> None:
        if self.room() == Room.AMPLE and not self._reserve.exists():
            size_bytes = min(RESERVE_BYTES, shutil.disk_usage(self.path.parent).total // 25)
            with open(self._reserve, "wb", opener=partial(os.open, mode=0o600)) as file:
                file.write(os.urandom(size_bytes))  # a disk may compress zeros
        if (
            time.monotonic() >= self._check_due_s
            and self.path.stat().st_size < LARGEST_CHECKED_BYTES
        ):
            started_s = time.thread_time()
            self._look_for_damage()
            self._check_due_s = time.monotonic() + (time.thread_time() - started_s) / CHECK_SHARE

    def _look_for_damage(self) -> None:
        with self.read() as connection:
            connection.exec_driver_sql("PRAGMA shrink_memory")  # or it checks its own cache
            verdict = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()
        self.damage = None if verdict == "ok" else f"{self.path} is damaged: {_MEND}"

    def place(self, connection: Connection) -> str:
        return f"inode {self.path.stat().st_ino}"

    def scrub(self) -> None:
        """Empties the write-ahead log, which a long read such as a backup prevents."""
        with self.read() as connection, self._writing:
            run = connection.exec_driver_sql
            run(f"PRAGMA busy_timeout = {SCRUB_TIMEOUT_MS}")
            try:
                self.scrub_is_due = bool(run("PRAGMA wal_checkpoint(TRUNCATE)").scalar())
            finally:
                run(f"PRAGMA busy_timeout = {BUSY_TIMEOUT_S * 1000}")

    def _tell_other_processes(self, connection: Connection) -> None:
        """There is none."""

    def hold_lease(self, name: str) -> bool:
        return True

    def release_lease(self, name: str) -> None:
        """There is no other process to take it."""
