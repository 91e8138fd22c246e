import csv
import io

import pytest

from tests.support.passes import seen
from tests.support.server import running_service

CAMERA = '=HYPERLINK("x", "a,b")'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_service(tmp_path_factory.mktemp("export")) as server:
        server.submit(*(seen(f"AB{n:04}", time_s=1e9 + n, pictures=None) for n in range(1200)))
        server.record("京A12345", camera=CAMERA, time_s=2e9, zones=("+1", "exit"))
        yield server


def rows(server, **parameters):
    reply = server.http.get("/v1/plates.csv", params=parameters).raise_for_status()
    assert reply.headers["content-type"] == "text/csv; charset=utf-8"
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))


def test_every_match_is_exported_newest_first(server):
    exported = [row["text"] for row in rows(server, camera="gate")]
    assert exported == [f"AB{n:04}" for n in reversed(range(1200))]


def test_cells_never_run_as_formulas(server):
    [row] = rows(server, limit=1)
    assert (row["text"], row["camera"], row["zones"]) == ("京A12345", f"'{CAMERA}", "'+1 | exit")
    assert (row["confidence"], row["first_seen"]) == ("0.98", "2033-05-18T03:33:20.000000Z")


def test_no_match_gives_the_headings_alone(server):
    assert rows(server, text="NONE") == []


def test_a_time_zone_adds_local_times_after_the_usual_columns(server):
    [usual], [local] = rows(server, limit=1), rows(server, limit=1, time_zone="Europe/Berlin")
    assert list(local.items()) == [
        *usual.items(),
        ("first_seen_local", "2033-05-18 05:33:20"),
        ("last_seen_local", "2033-05-18 05:33:20"),
        ("time_zone", "Europe/Berlin"),
    ]
    assert "no such time zone" in server.http.get("/v1/plates.csv?time_zone=Berlin").text
