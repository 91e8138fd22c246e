"""Backups that are started over HTTP. They are made in the background, in the data folder."""

import logging
import shutil
import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from platewatch.app.storage.database.base import Database
from platewatch.app.storage.database.sqlite import FILE_NAME
from platewatch.app.storage.transfer import back_up
from platewatch.pipeline.errors import PlatewatchError

logger = logging.getLogger(__name__)


class BackupError(PlatewatchError):
    """A backup can't be started now."""


@dataclass(frozen=True, slots=True)
class Backup:
    name: str
    folder: str
    size_bytes: int


class Backups:
    def __init__(self, database: Database, folder: Path) -> None:
        self.progress: float | None = None
        """From 0 to 1, while one is being made."""
        self.error: str | None = None
        """Why the last one failed."""
        self._database = database
        self._folder = folder.absolute()
        self._starting = threading.Lock()

    def all(self) -> list[Backup]:
        """Newest first."""
        files = sorted(self._folder.glob(f"*/{FILE_NAME}"), reverse=True)
        return [Backup(f.parent.name, str(f.parent), f.stat().st_size) for f in files]

    def begin(self) -> str:
        """Returns its name."""
        with self._starting:
            if self.progress is not None:
                raise BackupError("a backup is being made already")
            usage = self._database.usage()
            if usage.spare_bytes is not None and usage.used_bytes > usage.spare_bytes:
                advice = "run `platewatch backup FOLDER` with a folder on another disk"
                raise BackupError(f"this disk has no room for a second copy: {advice}")
            self.progress, self.error = 0, None
        name = datetime.now(UTC).strftime("%Y-%m-%d_%H-%M-%SZ")
        threading.Thread(target=self._make, args=[name], name="backup", daemon=True).start()
        return name

    def remove(self, name: str) -> Backup | None:
        if backup := next((each for each in self.all() if each.name == name), None):
            shutil.rmtree(backup.folder)
        return backup

    def _make(self, name: str) -> None:
        def advance(done: int, total: int) -> None:
            self.progress = min(1, done / max(1, total))

        try:
            for unfinished in self._folder.glob("*/unfinished-*"):  # cut short by a stop
                shutil.rmtree(unfinished)
            logger.info("Backed up to %s", back_up(self._database, self._folder / name, advance))
        except (PlatewatchError, OSError) as error:
            logger.warning("The backup failed: %s", error)
            self.error = str(error)
            with suppress(OSError):
                (self._folder / name).rmdir()
        finally:
            self.progress = None
