"""The store's own chores: indexing new passes, and deleting those past their retention."""

import logging
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, delete, func, select

from platewatch.app.settings.storage import StorageSettings
from platewatch.app.storage.database.base import Database, Room, Scope
from platewatch.app.storage.database.columns import to_microseconds
from platewatch.app.storage.database.tables import HAS_PICTURES, Counter, passes, search_spans
from platewatch.app.storage.errors import StoreError, StoreUnavailableError
from platewatch.app.storage.passes.table import Rows, delete_passes, delete_pictures, one_step
from platewatch.app.storage.search import index

BATCH_PASSES = 200
"""Few enough that the recorder never waits long for its turn."""
INTERVAL_S = 5
PAUSE_S = 0.01
"""Between two steps, so that the recorder gets its turn to write."""

logger = logging.getLogger(__name__)


def expire_some(database: Database, settings: StorageSettings, now: datetime) -> bool:
    """Returns whether anything was deleted, and so whether there may be more."""
    if not (settings.keep_days or settings.keep_pictures_days or settings.max_pictures_gb):
        return False
    with database.write(Scope.PASSES) as connection:
        if settings.keep_days and _expire_passes(connection, _ago_us(now, settings.keep_days)):
            return True
        rows = _expired_pictures(connection, settings, now)
        delete_pictures(connection, rows)
        return bool(rows)


def _ago_us(now: datetime, days: float) -> int:
    return to_microseconds(now - timedelta(days=days))


def _expire_passes(connection: Connection, cutoff_us: int) -> bool:
    first_seen, last_seen = passes.c.first_seen_us, passes.c.last_seen_us
    old = select(passes).where(first_seen < cutoff_us, last_seen < cutoff_us)
    rows = connection.execute(old.order_by(first_seen).limit(BATCH_PASSES)).all()
    if rows:
        delete_passes(connection, one_step(rows))
        oldest_us = func.coalesce(select(func.min(first_seen)).scalar_subquery(), cutoff_us)
        connection.execute(delete(search_spans).where(search_spans.c.newest_us < oldest_us))
    return bool(rows)


def _expired_pictures(connection: Connection, settings: StorageSettings, now: datetime) -> Rows:
    query = select(*passes.c["number", "last_seen_us", "picture_bytes"]).where(HAS_PICTURES)
    oldest = connection.execute(query.order_by(passes.c.last_seen_us).limit(BATCH_PASSES)).all()
    if settings.keep_pictures_days:
        cutoff_us = _ago_us(now, settings.keep_pictures_days)
        if expired := [row for row in oldest if row.last_seen_us < cutoff_us]:
            return one_step(expired)
    if not settings.max_pictures_gb:
        return []
    excess_bytes = Counter.PICTURE_BYTES.read(connection) - settings.max_pictures_gb * 1e9
    return one_step(oldest, excess_bytes)


class Maintenance:
    def __init__(self, database: Database, settings: StorageSettings) -> None:
        self._database = database
        self._settings = settings
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="store-maintenance", daemon=True)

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
