import random
import time

from sqlalchemy import func, select

from platewatch.app.cameras.messages import Jpegs
from platewatch.app.passes.filter import PassFilter
from platewatch.app.passes.records import Gap
from platewatch.app.settings.storage import StorageSettings
from platewatch.app.storage.database.tables import media, passes, search_bitmaps
from platewatch.app.storage.store import Store
from platewatch.app.storage.transfer import back_up
from tests.support.passes import left, record, seen

DAY_S = 86_400


def kept(store):
    return {pass_.plate.text: pass_.has_pictures for pass_ in store.passes.stream(PassFilter())}


def test_a_reader_is_told_which_events_are_gone_and_no_seq_comes_back(store):
    messages = [seen(text) for text in ("A", "B", "B", "C", "B")]
    record(store, *messages)
    assert store.passes.delete(messages[0].pass_.id)
    assert not store.passes.delete(messages[0].pass_.id)
    assert store.passes.delete_plate("b") == 3
    gone, event, end, *deletions = store.log.read(0)
    assert (gone, event.seq, end) == (Gap(1, 3), 4, Gap(5, 5))
    erased = {str(message.pass_.id) for message in messages if message is not messages[3]}
    assert {(e.type, e.pass_, e.facts["id"]) for e in deletions} == {
        ("deleted", None, id) for id in erased
    }
    assert store.log.read(2, limit=1)[0] == Gap(3, 3)
    assert store.log.read(9) == store.log.read(2**70) == []
    record(store, seen())
    assert [entry.seq for entry in store.log.read(9)] == [10]


def test_deleting_a_plate_spares_its_look_alikes_and_takes_no_wildcards(
    small_index, store, monkeypatch
):
    monkeypatch.setattr("platewatch.app.storage.passes.writer.STEP_MEDIA_BYTES", 200)
    record(store, *(seen(text) for text in ["AO1", "A0I", "AO11"] * 12))
    store.maintenance.tidy()
    assert [store.passes.delete_plate(text) for text in ("*", "", "A??", "ao-1")] == [0, 0, 0, 12]
    assert store.passes.look_alikes("AO1") == {"A0I": 12, "AO11": 12}
    assert store.passes.delete_plate("A0I") == 12
    assert store.passes.delete_plate("AO11") == 12
    with store.database.read() as connection:
        for table in (passes, media, search_bitmaps):
            assert connection.scalar(select(func.count()).select_from(table)) == 0
    assert store.picture_bytes() == 0
    assert {item.type for item in store.log.read(36)} == {"deleted"}


def test_a_pass_deleted_while_the_car_is_there_does_not_return_when_it_leaves(store):
    record(store, parked := seen())
    store.passes.delete(parked.pass_.id)
    record(store, left(parked))
    assert (kept(store), store.log.read(2)) == ({}, [])


def test_a_deleted_plate_is_overwritten_in_the_files_at_once(tmp_path):
    with Store(StorageSettings(data_dir=tmp_path)) as store:
        for text in ["ZQ77XWV", "KEPT123", "KEPT456"] * 10:
            arrival = seen(text, pictures=Jpegs(text.encode() * 300, text.encode() * 5000))
            record(store, arrival)
            record(store, left(arrival, zones=("lane",)))
        store.passes.delete_plate("ZQ77XWV")
        on_disk = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert b"ZQ77XWV" not in on_disk
    assert b"KEPT123" in on_disk


def test_a_long_read_puts_off_the_overwriting_but_not_for_good(tmp_path):
    with Store(StorageSettings(data_dir=tmp_path)) as store:
        record(store, seen("ZQ77XWV"))
        with store.database.snapshot() as reader:
            reader.scalar(select(func.count()).select_from(passes))
            assert store.passes.delete_plate("ZQ77XWV") == 1
        store.maintenance.tidy()
        assert b"ZQ77XWV" not in b"".join(path.read_bytes() for path in tmp_path.iterdir())


def test_a_backup_has_none_of_the_scraps_that_sqlite_leaves_of_moved_rows(tmp_path):
    rng = random.Random(0)
    arrivals = [seen(rng.choice(["ZQ77XWV", "KEPT123"]), pictures=None) for _ in range(600)]
    with Store(StorageSettings(data_dir=tmp_path)) as store:
        record(store, *arrivals)
        rng.shuffle(arrivals)
        record(store, *(left(message, zones=("z" * rng.randrange(300),)) for message in arrivals))
        store.passes.delete_plate("ZQ77XWV")
        backup = back_up(store.database, tmp_path / "backup", lambda *_: None).read_bytes()
    assert b"ZQ77XWV" not in backup
    assert b"KEPT123" in backup


def test_nothing_expires_by_default(store):
    record(store, old := seen("OLD", time_s=1), left(old))
    store.maintenance.tidy()
    assert kept(store) == {"OLD": True}


def test_pictures_and_then_passes_expire_counted_from_their_end(settings, monkeypatch):
    monkeypatch.setattr("platewatch.app.storage.passes.maintenance.BATCH_PASSES", 1)
    now_s = time.time()
    messages = [seen(f"DAYS{days}", time_s=now_s - days * DAY_S) for days in (40, 20, 1)]
    parked = seen("PARKED", time_s=now_s - 50 * DAY_S)
    with Store(settings.model_copy(update={"keep_days": 30, "keep_pictures_days": 7})) as store:
        record(store, left(parked, parked.pictures, last_seen_s=now_s), *messages)
        store.maintenance.tidy()
        assert kept(store) == {"PARKED": True, "DAYS20": False, "DAYS1": True}
        assert store.passes.media(messages[1].pass_.id, "frame") is None


def test_the_oldest_pictures_make_way_for_new_ones(settings):
    with Store(settings.model_copy(update={"max_pictures_gb": 2500 / 1e9})) as store:
        record(store, *(seen(f"A{n}", pictures=Jpegs(b"", bytes(1000))) for n in range(4)))
        store.maintenance.tidy()
        assert kept(store) == {"A0": False, "A1": False, "A2": True, "A3": True}
        assert store.picture_bytes() == 2000


def test_expired_pictures_give_their_room_back_to_the_disk(tmp_path):
    with Store(StorageSettings(data_dir=tmp_path, keep_pictures_days=1)) as store:
        record(store, *(seen(time_s=1, pictures=Jpegs(b"", bytes(500_000))) for _ in range(10)))
        store.maintenance.tidy()
    assert (
        sum(path.stat().st_size for path in tmp_path.iterdir() if path.suffix != ".reserve")
        < 500_000
    )
