import shutil
import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest
from sqlalchemy import event

from platewatch.app.cameras.messages import Jpegs
from platewatch.app.lists.entries import Entry, Match
from platewatch.app.lists.matcher import Matcher
from platewatch.app.passes.filter import PassFilter
from platewatch.app.settings.storage import StorageSettings
from platewatch.app.storage.database.base import Room
from platewatch.app.storage.errors import StoreError
from platewatch.app.storage.passes import backlog
from platewatch.app.storage.passes.recorder import Recorder
from platewatch.app.storage.store import Store
from platewatch.pipeline.plate import Plate
from platewatch.pipeline.video.passes import Direction, EventType
from tests.support.passes import PICTURES, left, plate, record, seen
from tests.support.waiting import wait_until


def told(entries):
    return [(entry.seq, entry.type, entry.pass_.plate.text) for entry in entries]


@pytest.fixture
def recorder(store):
    recorder = Recorder(store, Matcher(store.lists, store.clock))
    recorder.start()
    yield recorder
    recorder.stop()


@pytest.mark.parametrize("in_one_batch", [False, True])
def test_each_event_keeps_its_own_read_and_the_pass_has_the_last(store, in_one_batch):
    store.lists.create("residents")
    store.lists.add("residents", Entry("AB12CDE", "Flat 4"))
    first = seen("AB12CDF", time_s=1000.5, zones=("lane",))
    better = Jpegs(b"sharper", b"nearer")
    last = left(first, better, plate=plate("AB12CDE"), last_seen_s=1004, direction=Direction.UP)
    for batch in [[first, last]] if in_one_batch else [[first], [last]]:
        record(store, *batch)

    began, ended = store.log.read(0)
    assert told([began, ended]) == [(1, "seen", "AB12CDF"), (2, "left", "AB12CDE")]
    assert (began.pass_.lists, began.pass_.last_seen.timestamp()) == ((), 1000.5)
    stored = store.passes.get(first.pass_.id)
    assert stored.lists == ended.pass_.lists == (Match("residents", "AB12CDE", "Flat 4", True),)
    assert (stored.direction, stored.zones, stored.is_open) == (Direction.UP, ("lane",), False)
    assert store.passes.media(stored.id, "plate") == b"sharper"
    assert store.picture_bytes() == len(b"sharper" + b"nearer")


def test_repeats_and_checkpoints_make_no_event(store):
    first = seen()
    checkpoint = replace(left(first, reads=90), type=EventType.CHECKPOINT)
    record(store, first, first, checkpoint)
    assert store.passes.get(first.pass_.id).reads == 90
    record(store, first, left(first), left(first), checkpoint, first)
    assert [entry.type for entry in store.log.read(0)] == ["seen", "left"]
    assert store.passes.still_open() == []
    assert store.passes.media(first.pass_.id, "frame") == PICTURES.frame


def test_the_outline_stays_that_of_the_stored_picture(store):
    first = seen()
    moved = Plate(first.pass_.plate.corners + 50, first.pass_.plate.candidates)
    record(store, first, left(first, plate=moved))
    assert store.passes.get(first.pass_.id).plate.box == first.pass_.plate.box


def test_open_passes_come_back_after_a_restart_and_can_be_ended(settings):
    parked, gone = seen("PARKED", time_s=1000.25, zones=("bay",)), seen("GONE")
    with Store(settings) as store:
        record(store, parked, gone, left(gone))
    with Store(settings) as store:
        (stored,) = store.passes.still_open()
        resumed = stored.as_pass()
        assert (resumed.id, resumed.first_seen_s) == (parked.pass_.id, 1000.25)
        assert (resumed.plate.candidates, resumed.zones) == (
            parked.pass_.plate.candidates,
            ("bay",),
        )
        recorder = Recorder(store, Matcher(store.lists, store.clock))
        recorder.start()
        recorder.end(stored)
        recorder.stop()
        assert told(store.log.read(3)) == [(4, "left", "PARKED")]


def test_a_correction_keeps_the_read_and_outlasts_left(store):
    first = seen("AB12CDF")
    record(store, first)
    matches = (Match("staff", "AB12CDE", "", True),)
    store.passes.correct(first.pass_.id, "AB12CDE", matches)
    record(store, left(first))
    (stored,) = store.passes.stream(PassFilter(reviews="corrected"))
    assert (stored.plate.text, stored.original_text, stored.lists) == (
        "AB12CDE",
        "AB12CDF",
        matches,
    )
    assert store.passes.correct(stored.id, "AB12CDF", ()).original_text is None
    assert list(store.passes.stream(PassFilter(reviews="corrected"))) == []


def test_a_follower_is_woken_and_can_read_what_it_is_told(store, recorder):
    follower = store.feed.follow()
    assert follower.next(0) == []
    threading.Timer(0.05, recorder.submit, [seen()]).start()
    (entry,) = wait_until(lambda: follower.next(timeout_s=600))
    assert store.passes.media(entry.pass_.id, "plate") == PICTURES.plate


def test_a_filling_disk_stops_pictures_then_records_but_never_events(tmp_path, monkeypatch):
    disk = SimpleNamespace(total=100e9, free=1e9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)
    with Store(StorageSettings(data_dir=tmp_path)) as store:
        recorder, follower = Recorder(store, Matcher(store.lists, store.clock)), store.feed.follow()
        recorder.start()

        def report(message):
            recorder.submit(message)
            assert recorder.flush(60)
            return told(wait_until(lambda: follower.next(1)))

        assert report(early := seen("EARLY")) == [(1, "seen", "EARLY")]
        assert not store.passes.get(early.pass_.id).has_pictures
        assert (recorder.health().room, recorder.health().error) == (Room.RECORDS_ONLY, None)
        disk.free = 10e6
        assert report(left(early)) == [(None, "left", "EARLY")]
        assert report(late := seen("LATE")) == [(None, "seen", "LATE")]
        assert "disk is full" in recorder.health().error
        assert (recorder.health().events_unstored, recorder.health().pictures_dropped) == (2, 2)
        disk.free = 50e9
        assert report(left(late)) == [(2, "left", "LATE")]
        assert (recorder.health().room, recorder.health().error) == (Room.AMPLE, None)
        assert [pass_.is_open for pass_ in store.passes.stream(PassFilter())] == [False, False]
        recorder.stop()


def test_a_database_that_runs_out_of_room_in_mid_write_is_not_damaged(tmp_path):
    with Store(StorageSettings(data_dir=tmp_path)) as store:
        with store.database.read() as connection:
            pages = connection.exec_driver_sql("PRAGMA page_count").scalar()
        limit = f"PRAGMA max_page_count = {pages + 20}"
        event.listen(store.database._engine, "checkout", lambda raw, *_: raw.execute(limit))
        follower = store.feed.follow()
        record(store, seen("BARE", pictures=Jpegs(b"", bytes(500_000))))
        with pytest.raises(StoreError, match="stopped with 256 passes not stored"):
            record(store, *(seen("UNSTORED") for _ in range(256)))
        assert told(follower.next(0)) == [(1, "seen", "BARE")]
        assert told(follower.next(0)) == [(None, "seen", "UNSTORED")] * 256
        with store.database.read() as connection:
            assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        assert (store.log.newest_seq(), store.picture_bytes()) == (1, 0)


def test_an_overflowing_queue_drops_pictures_before_messages(store, monkeypatch):
    monkeypatch.setattr(backlog, "MAX_MESSAGES", 3)
    monkeypatch.setattr(backlog, "MAX_MEDIA_BYTES", 30)
    recorder = Recorder(store, Matcher(store.lists, store.clock))
    for _ in range(4):
        recorder.submit(seen())
    recorder.start()
    recorder.stop()
    assert [entry.pass_.has_pictures for entry in store.log.read(0)] == [True, False, False]
    assert (recorder.health().pictures_dropped, recorder.health().messages_dropped) == (2, 1)


@pytest.mark.logs_errors
def test_a_message_that_cannot_be_stored_costs_no_other(store):
    record(store, seen("BEFORE"), seen("BROKEN", time_s=float("nan")), seen("AFTER"))
    assert told(store.log.read(0)) == [(1, "seen", "BEFORE"), (2, "seen", "AFTER")]
