"""The store's own chores: indexing new passes, retention, and looking for damage."""

import logging
import threading
from collections import Counter as Tally
from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, func, select, update

from platewatch.app.clock import Clock
from platewatch.app.settings.storage import Retention
from platewatch.app.storage.database.base import Database, Room, Scope
from platewatch.app.storage.database.columns import to_microseconds
from platewatch.app.storage.database.tables import Note, events, passes, search_spans
from platewatch.app.storage.errors import StoreError, StoreUnavailableError
from platewatch.app.storage.passes.labelled import expire_labelled
from platewatch.app.storage.passes.writer import (
    CLIPS,
    PICTURES,
    MediaGroup,
    delete_media,
    delete_passes,
    first_holding,
    one_step,
)
from platewatch.app.storage.search import index

BATCH_PASSES = 200
"""Few enough that the recorder never waits long for its turn."""
INTERVAL_S = 5
PAUSE_S = 0.01
"""Between two steps, so that the recorder gets its turn to write."""

_AGE_FROM = passes.c.age_from_us

logger = logging.getLogger(__name__)


class Maintenance:
    def __init__(self, database: Database, clock: Clock, fixed: Retention) -> None:
        self.fixed = fixed.model_dump(include=set(Retention.model_fields), exclude_defaults=True)
        """The limits in the settings, which overrule those set over HTTP."""
        self.error: str | None = None
        self._database = database
        self._clock = clock
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="store-maintenance", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def retention(self) -> Retention:
        with self._database.read() as connection:
            return Retention(**(Note.RETENTION.read(connection) or {}) | self.fixed)

    def set_retention(self, retention: Retention) -> None:
        chosen = retention.model_dump(exclude=set(self.fixed))
        self._database.spend_reserve()
        with self._database.write(Scope.PASSES) as connection:
            Note.RETENTION.write(connection, chosen)

    def tidy(self) -> None:
        """Do all that is due."""
        deleted: Tally[str] = Tally()
        retention = self.retention()
        if retention != Retention():
            self._database.spend_reserve()
        while not self._stopped.is_set():
            step = self._expire_some(retention)
            deleted += step
            if not (self._index_some() or step):
                break
            self._stopped.wait(PAUSE_S)
        if deleted:
            counts = ", ".join(f"{what}: {count}" for what, count in deleted.items())
            logger.info("Deleted, as retention asks: %s", counts)
        if deleted or self._database.scrub_is_due:
            self._database.scrub()

    def _expire_some(self, retention: Retention) -> Tally[str]:
        """Empty if there was nothing to delete, or the clock is not believed."""
        if not (now := self._clock.steady_time):
            return Tally()
        passes_us = _ago_us(now, retention.keep_days)
        media_us = _ago_us(now, retention.keep_pictures_days)
        with self._database.write(Scope.PASSES) as connection:
            undated = update(passes).where(_AGE_FROM.is_(None))
            connection.execute(undated.values(age_from_us=to_microseconds(now)))
            return +Tally(
                passes=_expire_passes(connection, passes_us),
                events=_expire_other_events(connection, passes_us),
                pictures=_expire_media(connection, PICTURES, media_us, retention.max_pictures_gb),
                clips=_expire_media(connection, CLIPS, media_us, retention.max_clips_gb),
                labels=expire_labelled(connection, passes_us, media_us),
            )

    def _index_some(self) -> bool:
        with self._database.read() as connection:
            if not index.is_behind(connection) or self._database.room() == Room.NONE:
                return False
        with self._database.write(Scope.PASSES) as connection:
            index.add_span(connection)
        return True

    def _run(self) -> None:
        while not self._stopped.is_set():
            try:
                with suppress(StoreUnavailableError):  # the recorder and health report that
                    self._database.look_after()
                    self.tidy()
                self.error = None
            except (StoreError, OSError) as error:
                if str(error) != self.error:
                    logger.warning("Can't index or expire passes: %s", error)
                self.error = str(error)
            self._stopped.wait(INTERVAL_S)


def _ago_us(now: datetime, days: float | None) -> int | None:
    return to_microseconds(now - timedelta(days=days)) if days else None


def _expire_passes(connection: Connection, cutoff_us: int | None) -> int:
    if cutoff_us is None:
        return 0
    old = select(passes).where(cutoff_us > _AGE_FROM).order_by(_AGE_FROM).limit(BATCH_PASSES)
    if rows := one_step(connection.execute(old).all()):
        delete_passes(connection, rows)
        oldest = select(func.min(passes.c.first_seen_us)).scalar_subquery()
        emptied = search_spans.c.newest_us < func.coalesce(oldest, cutoff_us)
        connection.execute(delete(search_spans).where(emptied))
    return len(rows)


def _expire_other_events(connection: Connection, cutoff_us: int | None) -> int:
    """Those with no pass, which would otherwise outlive all passes."""
    if cutoff_us is None:
        return 0
    oldest = select(events.c.seq).filter_by(pass_number=None).order_by(events.c.seq)
    old = events.c.seq.in_(oldest.limit(BATCH_PASSES)), events.c.stored_at_us < cutoff_us
    return connection.execute(delete(events).where(*old)).rowcount


def _expire_media(
    connection: Connection, group: MediaGroup, cutoff_us: int | None, max_gb: float | None
) -> int:
    excess_bytes = group.counter.read(connection) - max_gb * 1e9 if max_gb else 0
    if cutoff_us is None and excess_bytes <= 0:
        return 0
    query = select(passes.c.number, _AGE_FROM, passes.c[group.column]).where(group.is_present)
    oldest = connection.execute(query.order_by(_AGE_FROM).limit(BATCH_PASSES)).all()
    if expired := [row for row in oldest if cutoff_us and row.age_from_us < cutoff_us]:
        rows = first_holding(expired, [row[-1] for row in expired])
    else:
        rows = first_holding(oldest, [row[-1] for row in oldest], excess_bytes)
    delete_media(connection, group, rows)
    return len(rows)
