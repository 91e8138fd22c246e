"""The store under a wrong clock, lost or damaged files, a full disk and a restored backup."""

import logging
import os
import shutil
import time
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

from platewatch.app.lists.entries import Entry
from platewatch.app.lists.matcher import Matcher
from platewatch.app.passes.filter import PassFilter
from platewatch.app.passes.records import Gap
from platewatch.app.settings.storage import Retention, StorageSettings
from platewatch.app.storage.database import postgres as postgres_module
from platewatch.app.storage.database.connect import find_database
from platewatch.app.storage.errors import StoreError
from platewatch.app.storage.passes import recorder as recorder_module
from platewatch.app.storage.passes.recorder import Recorder
from platewatch.app.storage.store import Store
from platewatch.app.storage.transfer import back_up
from platewatch.app.storage.usage import disk_use
from tests.support.clocks import DAY_S, YEAR_S, FakeTime
from tests.support.month import live_a_month
from tests.support.passes import left, record, seen
from tests.support.waiting import free_port, wait_until


@pytest.fixture
def now(monkeypatch):
    return FakeTime(monkeypatch)


@pytest.fixture
def disk(monkeypatch):
    disk = SimpleNamespace(total=100e9, free=50e9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)
    return disk


@pytest.fixture(autouse=True)
def _quick_heartbeat(monkeypatch):
    monkeypatch.setattr(recorder_module, "HEARTBEAT_S", 0.05)


@contextmanager
def recording(store):
    recorder = Recorder(store, Matcher(store.lists, store.clock))
    recorder.start()
    try:
        yield recorder
    finally:
        recorder.stop()


def kept(store):
    store.maintenance.tidy()
    return [pass_.plate.text for pass_ in store.passes.stream(PassFilter())]


def keeping(settings, days):
    return settings.model_copy(update={"keep_days": days})


def quietly(done, total):
    pass


def test_a_clock_that_is_a_year_ahead_for_a_while_deletes_nothing(now, settings):
    with Store(keeping(settings, 30)) as store:
        record(store, seen("BEFORE"))
        now.jump(YEAR_S)
        for wait_s in (7, 600):
            now.wait(wait_s)
            assert kept(store) == ["BEFORE"]
    with Store(keeping(settings, 30)) as restarted:
        assert kept(restarted) == ["BEFORE"]


def test_passes_dated_1970_are_kept_for_their_time_once_the_clock_is_set(now, settings, caplog):
    caplog.set_level(logging.INFO)
    now.jump(lost_s := 60 - time.time())
    with Store(keeping(settings, 30)) as store:
        record(store, seen("EARLY"))
        now.jump(-lost_s)
        assert kept(store) == ["EARLY"]
        now.wait(29 * DAY_S)
        assert kept(store) == ["EARLY"]
        now.wait(2 * DAY_S)
        assert kept(store) == []
    assert "Deleted, as retention asks: passes: 1" in caplog.text


def test_a_month_of_jumps_ends_with_the_right_passes(now, tmp_path):
    kept, due = live_a_month(now, StorageSettings(data_dir=tmp_path), passes_a_step=2)
    assert kept == due
    assert len(kept) == 7 * 4 * 2 + 2


def test_retention_that_was_set_over_http_lasts_and_yields_to_the_settings(settings):
    with Store(settings) as store:
        store.maintenance.set_retention(Retention(keep_days=5, keep_pictures_days=2))
    with Store(keeping(settings, 9)) as store:
        assert store.maintenance.retention() == Retention(keep_days=9, keep_pictures_days=2)


@pytest.mark.parametrize("lost", [".", "platewatch.db", "platewatch.db-wal"])
def test_files_that_were_deleted_are_a_failure_and_events_go_on(tmp_path, lost):
    folder = tmp_path / "data"
    with Store(StorageSettings(data_dir=folder)) as store:
        follower = store.feed.follow()
        with pytest.raises(StoreError, match="1 passes not stored"), recording(store) as recorder:
            shutil.rmtree(folder) if lost == "." else (folder / lost).unlink()
            assert "was deleted or replaced" in wait_until(lambda: recorder.health().error)
            recorder.submit(seen("LATE"))
            (event,) = wait_until(lambda: follower.next(1))
            assert (event.seq, event.pass_.plate.text) == (None, "LATE")
    assert lost == "." or not (folder / lost).exists()


def zero_a_page(path, table):
    with closing(find_database(StorageSettings(data_dir=path.parent))) as database:
        database.scrub()
        with database.read() as connection:
            query = f"SELECT rootpage FROM sqlite_master WHERE name = '{table}'"
            page = connection.exec_driver_sql(query).scalar()
    # In another process, since closing a file drops this one's locks on it.
    assert not os.system(f"dd if=/dev/zero of={path} bs=4096 seek={page - 1} count=1 conv=notrunc")


@pytest.mark.parametrize("table", ["passes", "bookmarks"])
def test_a_zeroed_page_is_a_failure_even_with_no_traffic(tmp_path, table, monkeypatch):
    monkeypatch.setattr("platewatch.app.storage.passes.maintenance.INTERVAL_S", 0.05)
    with Store(StorageSettings(data_dir=tmp_path)) as store, recording(store) as recorder:
        record(store, seen())
        zero_a_page(tmp_path / "platewatch.db", table)
        assert "restore a backup" in wait_until(lambda: recorder.health().error)


def test_an_emptied_or_corrupt_store_is_named_as_the_cause(tmp_path):
    settings, path = StorageSettings(data_dir=tmp_path), tmp_path / "platewatch.db"
    with Store(settings) as store:
        record(store, seen())
    zero_a_page(path, "passes")
    with pytest.raises(StoreError, match=f"^{path}: .*malformed"):
        back_up(find_database(settings), tmp_path / "copy", quietly)
    path.write_bytes(b"")
    with pytest.raises(StoreError, match="is empty"):
        Store(settings)
    with pytest.raises(StoreError, match="is empty"):
        back_up(find_database(settings), tmp_path / "copy", quietly)


def test_a_stop_on_a_full_disk_stores_the_waiting_car_so_that_it_is_not_announced_again(
    tmp_path, disk
):
    settings, reserve = StorageSettings(data_dir=tmp_path), tmp_path / "platewatch.db.reserve"
    with Store(settings) as store, recording(store) as recorder:
        wait_until(reserve.exists)
        disk.free = 0
        recorder.submit(seen("WAITING"))
    assert not reserve.exists()
    with Store(settings) as store:
        assert [pass_.plate.text for pass_ in store.passes.still_open()] == ["WAITING"]
        assert store.log.read(0) == []


def test_the_days_left_follow_the_traffic_and_retention(tmp_path, disk):
    disk.free = 2e9 + 30e6
    with Store(StorageSettings(data_dir=tmp_path)) as store:
        pictures = SimpleNamespace(plate=b"", frame=bytes(997_000))
        days = (4, 3, 2, 1)
        record(store, *(seen(time_s=time.time() - n * DAY_S, pictures=pictures) for n in days))

        def days_left(**limits):
            return disk_use(store.database, Retention(**limits)).days_left

        assert [days_left(), days_left(keep_days=60)] == pytest.approx([30, 30], abs=0.2)
        assert days_left(keep_days=20) is None
        assert days_left(max_pictures_gb=0.01) > 3000


@pytest.mark.parametrize("how", ["backup", "copy"])
def test_a_restored_store_gives_no_seq_again_and_tells_of_the_gap(tmp_path, how):
    live, copy = tmp_path / "live", tmp_path / "copy"
    with Store(StorageSettings(data_dir=live)) as store:
        record(store, seen())
        back_up(store.database, tmp_path / "backup", quietly)
    shutil.copytree(live, copy)
    with Store(StorageSettings(data_dir=live)) as store:
        record(store, seen(), seen())
        assert store.log.newest_seq() == 3
    if how == "backup":
        shutil.copyfile(tmp_path / "backup/platewatch.db", live / "platewatch.db")
    for _ in range(2):
        with Store(StorageSettings(data_dir=live if how == "backup" else copy)) as restored:
            record(restored, seen("NEW"))
            gap, *events = restored.log.read(3)
    assert gap == Gap(4, events[0].seq - 1)
    assert [event.seq - gap.seq for event in events] == [1, 2]


def test_what_matched_at_the_time_outlasts_the_entry_and_a_correction(store):
    store.lists.create("residents")
    entry = store.lists.add("residents", Entry("AB12CDE", "Flat 4"))
    record(store, arrival := seen("AB12CDE"))
    store.lists.remove("residents", entry.id)
    record(store, left(arrival))
    assert store.passes.correct(arrival.pass_.id, "XY99ZZZ", ()).lists == ()
    undone = store.passes.correct(arrival.pass_.id, "AB12CDE", ())
    assert [match.label for match in undone.lists] == ["Flat 4"]


@pytest.mark.services
def test_a_frozen_server_is_a_failure_until_a_write_succeeds(postgres, monkeypatch):
    monkeypatch.setattr(recorder_module, "SILENCE_S", 0.5)
    settings = StorageSettings(database=postgres.new_database())
    with Store(settings) as store, recording(store) as recorder:
        with postgres.frozen():
            recorder.submit(seen())
            assert "has taken no write" in wait_until(lambda: recorder.health().error)
        wait_until(lambda: not recorder.health().error and store.log.newest_seq() == 1)


@pytest.mark.services
def test_the_lease_of_a_silent_process_runs_out(postgres, monkeypatch):
    silence = postgres_module._END_WHEN_SILENT.replace("'10s'", "'500ms'")
    settings = StorageSettings(database=postgres.new_database())
    # With no listener, a database renews nothing, as if its process were frozen.
    with Store(settings) as awake, closing(find_database(settings)) as frozen:
        assert awake.database.hold_lease("camera:yard")
        monkeypatch.setattr(postgres_module, "_END_WHEN_SILENT", silence)
        assert frozen.hold_lease("camera:gate")
        wait_until(lambda: awake.database.hold_lease("camera:gate"))


@pytest.mark.services
def test_a_url_with_several_hosts_connects_to_the_one_that_answers(postgres):
    url = postgres.new_database().replace("@127", f"@127.0.0.1:{free_port()},127")
    with Store(StorageSettings(database=f"{url}?target_session_attrs=read-write")) as store:
        assert store.log.newest_seq() == 0
