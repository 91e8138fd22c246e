import stat
import threading
from contextlib import closing

import pytest
from sqlalchemy import Column, MetaData, Table, delete, insert, select

from platewatch.app.passes.filter import PassFilter
from platewatch.app.settings.storage import StorageSettings
from platewatch.app.storage.database import connect
from platewatch.app.storage.database.base import Scope
from platewatch.app.storage.database.connect import FORMAT_VERSION, find_database
from platewatch.app.storage.errors import StoreError
from platewatch.app.storage.store import Store
from platewatch.app.storage.transfer import back_up, move
from tests.app.storage.frozen.sample import assert_whole, thaw
from tests.support.cli import run_platewatch
from tests.support.passes import PICTURES, record, seen
from tests.support.waiting import wait_until


def quietly(done, total):
    pass


def move_between(source, target, progress=quietly):
    with closing(find_database(source)) as old, closing(find_database(target)) as new:
        move(old, new, progress)


@pytest.mark.parametrize("version", range(1, int(FORMAT_VERSION) + 1))
def test_a_store_of_any_released_format_opens_whole(version, tmp_path):
    with Store(thaw(version, tmp_path / "data")) as store:
        assert_whole(store)


@pytest.mark.services
def test_a_store_of_format_1_on_postgresql_opens_whole(postgres, tmp_path, monkeypatch):
    sample = find_database(thaw(1, tmp_path / "data"))
    settings = StorageSettings(database=postgres.new_database())
    with closing(sample), closing(find_database(settings)) as old, monkeypatch.context() as patch:
        patch.setattr(connect, "FORMAT_VERSION", "1")
        with sample.read() as reading, old.write(Scope.PASSES) as writing:
            connect._migrate(writing)
            (format_1 := MetaData()).reflect(writing)
            for table in format_1.sorted_tables:
                writing.execute(delete(table))
                generic = [Column(c.name, c.type.as_generic()) for c in table.c]
                if rows := reading.execute(select(Table(table.name, MetaData(), *generic))).all():
                    writing.execute(insert(table), [row._asdict() for row in rows])
    with Store(settings) as store:
        assert_whole(store)


def test_an_upgrade_that_was_cut_short_among_the_pictures_goes_on(tmp_path, monkeypatch):
    settings, move_some = thaw(1, tmp_path / "data"), connect._move_some_pictures
    monkeypatch.setattr(connect, "PICTURES_MOVED_AT_ONCE", 1)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(connect, "_move_some_pictures", lambda database: move_some(database) / 0)
        Store(settings)
    with Store(settings) as store:
        assert_whole(store)


def test_a_backup_of_a_running_store_is_whole_and_private(tmp_path):
    settings = thaw(1, tmp_path / "data")
    with Store(settings):
        result = run_platewatch("backup", tmp_path / "copy", "--data-dir", settings.data_dir)
    assert result.returncode == 0, result.stderr
    (path,) = (tmp_path / "copy").iterdir()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    with Store(StorageSettings(data_dir=tmp_path / "copy")) as copy:
        assert_whole(copy)


def test_a_backup_amid_writes_shows_one_moment(store, tmp_path):
    done = threading.Event()

    def write():
        while not done.is_set():
            record(store, seen(), seen())

    writer = threading.Thread(target=write)
    writer.start()
    try:
        wait_until(store.log.newest_seq)
        back_up(store.database, tmp_path / "copy", quietly)
    finally:
        done.set()
        writer.join()
    with Store(StorageSettings(data_dir=tmp_path / "copy")) as copy:
        passes = list(copy.passes.stream(PassFilter()))
        *events, _ = copy.log.read(0, 10**6)  # a restored log ends with a gap
        assert len(passes) == len(events) == events[-1].seq > 0
        assert {copy.passes.media(pass_.id, "frame") for pass_ in passes} == {PICTURES.frame}


def test_a_backup_never_overwrites_and_needs_a_store(tmp_path):
    source = find_database(thaw(1, tmp_path / "data"))
    with pytest.raises(StoreError, match="already exists"):
        back_up(source, tmp_path / "data", quietly)
    with pytest.raises(StoreError, match="no store here"):
        back_up(find_database(StorageSettings(data_dir=tmp_path)), tmp_path / "copy", quietly)
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


@pytest.mark.services
def test_a_store_moves_to_postgresql_and_back_whole(postgres, tmp_path):
    source, url = thaw(1, tmp_path / "data"), postgres.new_database()
    result = run_platewatch("move", "--data-dir", source.data_dir, "--database", url)
    assert "Passes: 3, events: 4" in result.stdout, result.stderr
    with Store(StorageSettings(database=url)) as moved:
        back_up(moved.database, tmp_path / "back", quietly)
        assert_whole(moved)
    with Store(StorageSettings(data_dir=tmp_path / "back")) as returned:
        assert_whole(returned)


@pytest.mark.services
def test_a_move_is_all_or_nothing_and_only_between_stores_at_rest(postgres, tmp_path):
    source = thaw(1, tmp_path / "data")
    target = StorageSettings(database=postgres.new_database())

    def interrupt(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with Store(source), pytest.raises(StoreError, match="in use by another"):
        move_between(source, target)
    with Store(target) as running, pytest.raises(StoreError, match="in use by a running"):
        wait_until(running.database.has_listeners)
        move_between(source, target)
    with closing(find_database(target)) as database:
        wait_until(lambda: not database.has_listeners())
    with pytest.raises(KeyboardInterrupt):
        move_between(source, target, interrupt)
    move_between(source, target)
    with pytest.raises(StoreError, match="already holds a store"):
        move_between(source, target)
