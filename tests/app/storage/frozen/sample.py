"""A small store with something in every table, frozen in each format that was released.

`python -m tests.app.storage.frozen.sample` freezes the current format. Never redo a released one.
"""

import gzip
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from platewatch.app.lists.entries import Entry
from platewatch.app.passes.filter import PassFilter
from platewatch.app.passes.records import Gap
from platewatch.app.settings.cameras import CameraConfig
from platewatch.app.settings.storage import StorageSettings
from platewatch.app.storage.database.connect import FORMAT_VERSION
from platewatch.app.storage.database.sqlite import FILE_NAME
from platewatch.app.storage.search.index import SPAN_PASSES
from platewatch.app.storage.store import Store
from platewatch.pipeline.video.passes import Direction
from tests.support.passes import PICTURES, left, record, seen

FOLDER = Path(__file__).parent
NOON = datetime(2026, 3, 14, 12, tzinfo=UTC)
ENTRY = Entry("AO12CDE", "Flat 4", NOON.replace(year=2020), NOON.replace(year=2030), ("gate",))
CAMERA_URL = "rtsp://admin:secret@127.0.0.1/main"


def thaw(version, data_dir):
    data_dir.mkdir()
    (data_dir / FILE_NAME).write_bytes(gzip.decompress(_path(version).read_bytes()))
    return StorageSettings(data_dir=data_dir)


def assert_whole(store):
    def found(**filter):
        return [pass_.plate.text for pass_ in store.passes.stream(PassFilter(**filter))]

    parked, corrected, listed = store.passes.stream(PassFilter())
    assert (listed.first_seen, listed.last_seen.second, listed.reads) == (NOON, 4, 3)
    assert (listed.camera, listed.zones, listed.direction) == ("gate", ("lane",), Direction.UP)
    assert [(m.list, m.plate, m.label, m.exact) for m in listed.lists] == [
        ("Residents", "AO12CDE", "Flat 4", True)
    ]
    assert (listed.plate.confidence, listed.plate.region, listed.plate.box.x) == (0.98, "gb", 310)
    assert (corrected.plate.text, corrected.original_text) == ("京A12345", "京A12346")
    assert [pass_.id for pass_ in store.passes.still_open()] == [parked.id]
    assert store.passes.media(listed.id, "frame") == PICTURES.frame
    assert store.picture_bytes() == 3 * len(PICTURES.plate + PICTURES.frame)
    assert found(text="*12?D", fuzzy=True, cameras="gate", lists="residents") == ["A012CDE"]
    assert found(min_confidence=0.99) == ["京A12345"]

    *events, gap, last = store.log.read(0)[:5]
    assert [(e.seq, e.type) for e in events] == [(1, "seen"), (2, "left"), (3, "left")]
    assert (gap, last.seq, last.pass_.id) == (Gap(4, 2051), 2052, parked.id)
    assert store.rules.decisions.places(["webhook"]) == {"webhook": 2}
    assert [(each.name, each.near_matches, each.entries) for each in store.lists.all()] == [
        ("Residents", True, 1)
    ]
    assert [listed.entry for listed in store.lists.entries_with_keys(["A012CDE"])] == [ENTRY]
    assert [camera.source.reveal() for camera in store.cameras.all().values()] == [CAMERA_URL]
    assert store.cameras.views() == {"yard": {"rotation": 90}}

    newest = store.log.newest_seq()
    record(store, seen("NEW"))
    assert [event.seq for event in store.log.read(newest)] == [newest + 1]
    assert store.lists.add("residents", Entry("NEW")).id == 2


def _fill(store):
    store.lists.create("Residents", near_matches=True)
    store.lists.add("Residents", ENTRY)
    store.cameras.add(CameraConfig(name="gate", source=CAMERA_URL))
    store.cameras.set_view("yard", {"rotation": 90})
    store.rules.decisions.start_place("webhook", 2)
    noon_s = NOON.timestamp()
    listed = seen("A012CDE", time_s=noon_s, zones=("lane",))
    misread = replace(left(seen("京A12346", "yard", noon_s + 60)), pictures=PICTURES)
    record(store, listed, left(listed, last_seen_s=noon_s + 4, direction=Direction.UP), misread)
    record(store, *(left(seen("FILLER")) for _ in range(SPAN_PASSES - 1)), seen("FILLER"))
    record(store, seen("PARKED", time_s=noon_s + 120))
    store.maintenance.tidy()
    store.passes.correct(misread.pass_.id, "京A12345", ())
    store.passes.delete_plate("FILLER")


def _path(version):
    return FOLDER / f"format-{version}.db.gz"


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        with Store(StorageSettings(data_dir=folder)) as sample:
            _fill(sample)
        with closing(sqlite3.connect(Path(folder, FILE_NAME))) as file, file:
            file.execute("DELETE FROM notes")  # which would tie it to this file and this date
        _path(FORMAT_VERSION).write_bytes(gzip.compress(Path(folder, FILE_NAME).read_bytes()))
