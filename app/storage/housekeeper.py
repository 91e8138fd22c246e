"""The store's own chores: indexing new passes and expiring old ones."""

import logging
import threading
from contextlib import suppress
from datetime import UTC, datetime

from app.settings.storage import StorageSettings
from app.storage.database import Database, Room, Scope
from app.storage.errors import StoreError, StoreUnavailableError
from app.storage.retention import expire_some
from app.storage.search import index

INTERVAL_S = 5
PAUSE_S = 0.01
"""Between two steps, so that the recorder gets its turn to write."""

logger = logging.getLogger(__name__)


class Housekeeper:
    def __init__(self, database: Database, settings: StorageSettings) -> None:
        self._database = database
        self._settings = settings
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="store-housekeeper", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def tidy(self) -> None:
        """Do all that is due."""
        expired = False
        while not self._stopped.is_set():
            expiring = expire_some(self._database, self._settings, datetime.now(UTC))
            expired |= expiring
            if not (self._index_some() or expiring):
                break
            self._stopped.wait(PAUSE_S)
        if expired or self._database.scrub_is_due:
            self._database.scrub()

    def _index_some(self) -> bool:
        with self._database.read() as connection:
            if not index.is_behind(connection) or self._database.room() == Room.NONE:
                return False
        with self._database.write(Scope.PASSES) as connection:
            index.add_span(connection)
        return True

    def _run(self) -> None:
        last_fault = None
        while not self._stopped.is_set():
            try:
                with suppress(StoreUnavailableError):  # the recorder and health report that
                    self.tidy()
                last_fault = None
            except (StoreError, OSError) as error:
                if str(error) != last_fault:
                    logger.warning("Can't index or expire passes: %s", error)
                last_fault = str(error)
            self._stopped.wait(INTERVAL_S)
