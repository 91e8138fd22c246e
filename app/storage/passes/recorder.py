"""Takes the cameras' messages, stores them, and only then lets subscribers know."""

import logging
import math
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from uuid import UUID

from platewatch.app.cameras.messages import ClipMessage, Message, PassMessage
from platewatch.app.lists.matcher import Matcher
from platewatch.app.passes.records import EventKind, Facet, MediaKind, StoredPass
from platewatch.app.storage.database.base import Room, Scope
from platewatch.app.storage.errors import (
    StoreDamagedError,
    StoreError,
    StoreFullError,
    StoreUnavailableError,
)
from platewatch.app.storage.passes.backlog import Arrival, Backlog
from platewatch.app.storage.passes.writer import PassUpdate, attach_clip, write_updates
from platewatch.app.storage.store import Store
from platewatch.pipeline.video.passes import EventType

MAX_PUT_OFF = 20_000
"""Past this many passes, the oldest are lost and counted."""
CATCH_UP_PASSES = 256
RETRY_S = 0.25
HEARTBEAT_S = 3
"""With nothing to store for so long, the time is stored, to know that writing works."""
SILENCE_S = 9
STOP_TIMEOUT_S = 10

_KINDS = {EventType.SEEN: EventKind.SEEN, EventType.LEFT: EventKind.LEFT}

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class RecorderHealth:
    room: Room
    error: str | None
    """Why passes are not being stored."""
    queued: int
    events_unstored: int
    pictures_dropped: int
    messages_dropped: int


class SpaceAwareWriter:
    """Stores as much as there is room for: media stop first, and records then wait in memory."""

    def __init__(self, store: Store) -> None:
        self.media_dropped = 0
        self.passes_dropped = 0
        self.put_off: dict[UUID, PassUpdate] = {}
        self._store = store
        self._database = store.database
        self._time_noted_s = -math.inf

    def write(self, updates: Sequence[PassUpdate], clips: Sequence[ClipMessage]) -> Room:
        """Returns the room that there was."""
        room = self._database.room()
        if room == Room.NONE:
            raise StoreFullError(f"{self._database.name}: the disk is full")
        self.catch_up()
        if room == Room.AMPLE:
            with suppress(StoreFullError):
                self._write(updates, clips)
                return room
        self._write([replace(each, pictures={}) for each in updates])
        self.media_dropped += len(clips) + sum(bool(each.pictures) for each in updates)
        return Room.RECORDS_ONLY

    def postpone(self, updates: Sequence[PassUpdate], clips: Sequence[ClipMessage]) -> None:
        """They are stored later with no event, as a second `seen` could open a gate again."""
        self.media_dropped += len(clips) + sum(bool(each.pictures) for each in updates)
        self.put_off |= {each.pass_.id: replace(each, kind=None, pictures={}) for each in updates}
        while len(self.put_off) > MAX_PUT_OFF:
            del self.put_off[next(iter(self.put_off))]
            self.passes_dropped += 1

    def catch_up(self) -> None:
        while batch := list(islice(self.put_off.values(), CATCH_UP_PASSES)):
            self._write(batch)
            for each in batch:
                del self.put_off[each.pass_.id]

    def _write(self, updates: Sequence[PassUpdate], clips: Sequence[ClipMessage] = ()) -> None:
        with self._database.write(Scope.PASSES) as connection:
            if updates:
                write_updates(connection, updates)
            if not updates or time.monotonic() > self._time_noted_s + HEARTBEAT_S:
                self._store.note_time(connection)
                self._time_noted_s = time.monotonic()
            for clip in clips:
                attach_clip(connection, clip.pass_id, clip.mp4)


class Recorder:
    """The one thread that stores what cameras report. Its health follows its real writes."""

    def __init__(self, store: Store, matcher: Matcher) -> None:
        self._store = store
        self._matcher = matcher
        self._backlog = Backlog()
        self._writer = SpaceAwareWriter(store)
        self._room = Room.AMPLE
        self._error: str | None = None
        self._written_s = time.monotonic()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)

    def start(self) -> None:
        self._written_s = time.monotonic()
        self._thread.start()

    def submit(self, message: Message) -> None:
        """From any thread. It never blocks."""
        self._backlog.put(Arrival(message, is_dated_rightly=not self._store.clock.problem))

    def end(self, pass_: StoredPass) -> None:
        """Give an open pass its `left`, where no camera will."""
        self.submit(
            PassMessage(pass_.camera_id, pass_.camera, EventType.LEFT, pass_.as_pass(), None)
        )

    def flush(self, timeout_s: float = STOP_TIMEOUT_S) -> bool:
        """Wait until all that was submitted is dealt with. False if the time ran out."""
        return self._backlog.wait_until_empty(timeout_s)

    def stop(self) -> None:
        """Stores what waits first, for as long as that makes headway. Raises if any is lost."""
        queued = len(self._backlog)
        while not self.flush() and len(self._backlog) < queued:
            queued = len(self._backlog)
        self._stopped.set()
        self._backlog.close()
        self._thread.join(STOP_TIMEOUT_S)
        if self._writer.put_off and not self._thread.is_alive():
            with suppress(StoreError):
                self._store.database.spend_reserve()
                self._writer.catch_up()
        if lost := len(self._backlog) + len(self._writer.put_off):
            raise StoreError(f"stopped with {lost} passes not stored: {self.health().error}")

    def health(self) -> RecorderHealth:
        """It never waits for the database."""
        database, silence_s = self._store.database, time.monotonic() - self._written_s
        silence = f"{database.name} has taken no write for {silence_s:.0f} seconds"
        return RecorderHealth(
            room=self._room,
            error=self._error or database.damage or (silence if silence_s > SILENCE_S else None),
            queued=len(self._backlog) + len(self._writer.put_off),
            events_unstored=self._store.feed.unstored_count,
            pictures_dropped=self._backlog.media_dropped + self._writer.media_dropped,
            messages_dropped=self._backlog.messages_dropped + self._writer.passes_dropped,
        )

    def _run(self) -> None:
        while not self._stopped.is_set():
            try:
                self._take(self._backlog.oldest(RETRY_S if self._error else HEARTBEAT_S))
            except StoreUnavailableError as error:
                self._note(self._room, str(error))
                self._stopped.wait(RETRY_S)

    def _take(self, arrivals: Sequence[Arrival]) -> None:
        try:
            self._record(arrivals)
        except StoreUnavailableError:
            raise
        except Exception:
            if len(arrivals) > 1:  # so that a faulty one costs no other
                for arrival in arrivals:
                    self._take([arrival])
                return
            logger.exception("The recorder failed")
            self._backlog.messages_dropped += len(arrivals)
        self._backlog.done(len(arrivals))

    def _record(self, arrivals: Sequence[Arrival]) -> None:
        clips = [each.message for each in arrivals if isinstance(each.message, ClipMessage)]
        updates = [
            _update(each.message, each)
            for each in arrivals
            if isinstance(each.message, PassMessage)
        ]
        try:
            updates = self._completed(updates)
            self._note(self._writer.write(updates, clips), None)
            self._written_s = time.monotonic()
        except StoreUnavailableError:
            raise
        except StoreError as error:
            self._note(
                self._room if isinstance(error, StoreDamagedError) else Room.NONE, str(error)
            )
            self._writer.postpone(updates, clips)
            self._store.feed.publish_unstored(event for each in updates for event in each.events)

    def _completed(self, updates: list[PassUpdate]) -> list[PassUpdate]:
        """With the lists that each plate is on, and the ids of its zones."""
        if not updates:
            return []
        passes = [each.pass_ for each in updates]
        verdicts = self._matcher.judge_all(passes)
        has_zones = any(pass_.zones for pass_ in passes)
        zones = self._store.names.directory().current[Facet.ZONE] if has_zones else []
        completed = []
        for each, pass_, verdict in zip(updates, passes, verdicts, strict=True):
            ids = tuple(z.id for z in zones if z.owner == pass_.camera_id and z.name in pass_.zones)
            judged = replace(pass_, lists_as_read=verdict.matches, misses=verdict.misses)
            completed.append(replace(each, pass_=replace(judged, zone_ids=ids)))
        return completed

    def _note(self, room: Room, error: str | None) -> None:
        if error and not self._error:
            logger.warning("Passes are not being stored: %s", error)
        elif self._error and not error:
            logger.info("Passes are being stored again")
        if room == Room.RECORDS_ONLY != self._room:
            logger.warning("The disk is nearly full: passes are stored without pictures")
        self._room, self._error = room, error


def _update(message: PassMessage, arrival: Arrival) -> PassUpdate:
    pass_, jpegs = StoredPass.of(message.pass_, message.camera_id, message.camera), message.pictures
    is_seen = message.type == EventType.SEEN
    delay_s = max(0, arrival.at.unix_s - message.pass_.last_seen_s) if is_seen else 0
    return PassUpdate(
        pass_=replace(pass_, is_open=message.type != EventType.LEFT),
        kind=_KINDS.get(message.type),
        happened=arrival.at.earlier(delay_s),
        pictures={MediaKind.PLATE: jpegs.plate, MediaKind.FRAME: jpegs.frame} if jpegs else {},
        is_dated_rightly=arrival.is_dated_rightly,
    )
