"""Deletes what the settings say is no longer to be kept, oldest first."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, func, select

from app.settings.storage import StorageSettings
from app.storage.columns import to_microseconds
from app.storage.counters import Counter
from app.storage.database import Database, Scope
from app.storage.deletion import Rows, delete_passes, delete_pictures, one_step
from app.storage.tables import HAS_PICTURES, passes, search_spans

BATCH_PASSES = 200
"""Few enough that the recorder never waits long for its turn."""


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
