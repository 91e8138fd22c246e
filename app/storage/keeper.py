"""Stores as much as there is room for: pictures stop first, and records wait for room."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from app.storage.database import Database, Room, Scope
from app.storage.errors import StoreError, StoreFullError, StoreUnavailableError
from app.storage.report import Report
from app.storage.writer import write_reports
from pipeline.video.passes import EventType

MAX_PUT_OFF = 20_000
"""Past this many, the oldest are lost and counted."""
CATCH_UP_REPORTS = 256


class Keeper:
    def __init__(self, database: Database) -> None:
        self.pictures_dropped = 0
        self.reports_dropped = 0
        self._database = database
        self._put_off: deque[Report] = deque(maxlen=MAX_PUT_OFF)

    def keep(self, reports: Sequence[Report]) -> Room:
        """Returns the room that there was. With no reports, it only finds that out."""
        room = self._database.room()
        if room == Room.NONE:
            raise StoreFullError(f"{self._database.name}: the disk is full")
        self._catch_up()
        if room == Room.AMPLE:
            with suppress(StoreFullError):
                self._write(reports)
                return room
        self._write([replace(report, pictures=None) for report in reports])
        self.pictures_dropped += sum(bool(report.pictures) for report in reports)
        return Room.RECORDS_ONLY

    def put_off(self, reports: Sequence[Report]) -> None:
        """They are stored later with no event, as a second `seen` could open a gate again."""
        self.pictures_dropped += sum(bool(report.pictures) for report in reports)
        self.reports_dropped += max(0, len(self._put_off) + len(reports) - MAX_PUT_OFF)
        self._put_off.extend(Report(EventType.CHECKPOINT, report.pass_) for report in reports)

    def _catch_up(self) -> None:
        while batch := list(islice(self._put_off, CATCH_UP_REPORTS)):
            try:
                self._write(batch)
            except (StoreFullError, StoreUnavailableError):
                raise
            except StoreError:  # what the database rejects must not hold up all that follows
                self.reports_dropped += len(batch)
            for _ in batch:
                self._put_off.popleft()

    def _write(self, reports: Sequence[Report]) -> None:
        with self._database.write(Scope.PASSES) as connection:
            if reports:
                write_reports(connection, reports)
                self._database.announce(connection)
