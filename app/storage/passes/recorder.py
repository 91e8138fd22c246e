"""Takes the cameras' messages, stores them, and only then lets subscribers know."""

import logging
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import islice

from platewatch.app.cameras.messages import PassMessage
from platewatch.app.lists.matcher import Matcher
from platewatch.app.passes.records import Event, StoredPass
from platewatch.app.storage.database.base import Database, Room, Scope
from platewatch.app.storage.errors import StoreError, StoreFullError, StoreUnavailableError
from platewatch.app.storage.passes.backlog import Backlog
from platewatch.app.storage.passes.writer import PassUpdate, write_reports
from platewatch.app.storage.store import Store
from platewatch.pipeline.video.passes import EventType

MAX_PUT_OFF = 20_000
"""Past this many, the oldest are lost and counted."""
CATCH_UP_REPORTS = 256
RETRY_S = 0.25
IDLE_S = 2
STOP_TIMEOUT_S = 10

logger = logging.getLogger(__name__)


class SpaceAwareWriter:
    def __init__(self, database: Database) -> None:
        self.pictures_dropped = 0
        self.reports_dropped = 0
        self._database = database
        self._put_off: deque[PassUpdate] = deque(maxlen=MAX_PUT_OFF)

    def keep(self, reports: Sequence[PassUpdate]) -> Room:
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

    def put_off(self, reports: Sequence[PassUpdate]) -> None:
        """They are stored later with no event, as a second `seen` could open a gate again."""
        self.pictures_dropped += sum(bool(report.pictures) for report in reports)
        self.reports_dropped += max(0, len(self._put_off) + len(reports) - MAX_PUT_OFF)
        self._put_off.extend(PassUpdate(EventType.CHECKPOINT, report.pass_) for report in reports)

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

    def _write(self, reports: Sequence[PassUpdate]) -> None:
        with self._database.write(Scope.PASSES) as connection:
            if reports:
                write_reports(connection, reports)
                self._database.announce(connection)


@dataclass(frozen=True, slots=True)
class RecorderHealth:
    room: Room
    error: str | None
    """Why passes are not being stored."""
    queued: int
    events_unstored: int
    pictures_dropped: int
    messages_dropped: int


class Recorder:
    def __init__(self, store: Store, matcher: Matcher) -> None:
        self._store = store
        self._matcher = matcher
        self._backlog = Backlog()
        self._keeper = SpaceAwareWriter(store.database)
        self._room = Room.AMPLE
        self._error: str | None = None
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def submit(self, message: PassMessage) -> None:
        """From any thread. It never blocks."""
        self._backlog.put(message)

    def end(self, pass_: StoredPass) -> None:
        """Give an open pass its `left`, where no camera will."""
        self.submit(
            PassMessage(pass_.camera_id, pass_.camera, EventType.LEFT, pass_.as_pass(), None)
        )

    def flush(self, timeout_s: float = STOP_TIMEOUT_S) -> bool:
        """Wait until all that was submitted is dealt with. False if the time ran out."""
        return self._backlog.wait_until_empty(timeout_s)

    def stop(self) -> None:
        """Stores what is queued first, for as long as that makes headway."""
        queued = len(self._backlog)
        while not self.flush():
            before, queued = queued, len(self._backlog)
            if queued >= before:
                logger.error("Stopping with %d messages not stored", queued)
                break
        self._stopped.set()
        self._backlog.close()
        self._thread.join(STOP_TIMEOUT_S)

    def health(self) -> RecorderHealth:
        return RecorderHealth(
            room=self._room,
            error=self._error,
            queued=len(self._backlog),
            events_unstored=self._store.feed.unstored_count,
            pictures_dropped=self._backlog.pictures_dropped + self._keeper.pictures_dropped,
            messages_dropped=self._backlog.messages_dropped + self._keeper.reports_dropped,
        )

    def _run(self) -> None:
        while not self._stopped.is_set():
            try:
                self._take(self._backlog.oldest(IDLE_S))
            except StoreUnavailableError as error:
                self._note(self._room, str(error))
                self._stopped.wait(RETRY_S)

    def _take(self, messages: Sequence[PassMessage]) -> None:
        try:
            self._record(self._reports(messages))
        except StoreUnavailableError:
            raise
        except Exception:
            if len(messages) > 1:  # so that a faulty one costs no other
                for message in messages:
                    self._take([message])
                return
            logger.exception("The recorder failed")
            self._backlog.messages_dropped += len(messages)
        self._backlog.done(len(messages))

    def _reports(self, messages: Sequence[PassMessage]) -> list[PassUpdate]:
        sightings = [
            (m.pass_.plate.text, m.camera, datetime.fromtimestamp(m.pass_.last_seen_s, UTC))
            for m in messages
        ]
        return list(map(PassUpdate.of, messages, self._matcher.match_all(sightings)))

    def _record(self, reports: Sequence[PassUpdate]) -> None:
        try:
            self._note(self._keeper.keep(reports), None)
        except StoreUnavailableError:
            raise
        except StoreError as error:
            self._note(Room.NONE, str(error))
            self._keeper.put_off(reports)
            now, told = datetime.now(UTC), [report for report in reports if report.is_announced]
            self._store.feed.publish_unstored(Event(None, r.type, r.pass_, now) for r in told)
        if reports:
            self._store.feed.wake()

    def _note(self, room: Room, error: str | None) -> None:
        if error and not self._error:
            logger.warning("Passes are not being stored: %s", error)
        elif self._error and not error:
            logger.info("Passes are being stored again")
        if room == Room.RECORDS_ONLY != self._room:
            logger.warning("The disk is nearly full: passes are stored without pictures")
        self._room, self._error = room, error
