from datetime import UTC, datetime

import pytest

from tests.support.server import grey_pictures, receive, running_service
from tests.support.sightings import add_silent_camera, record_vehicle

NOON_S = datetime(2026, 3, 14, 12, tzinfo=UTC).timestamp()
HISTORY = [
    ("AB12CDE", "gate", 0.99),
    ("AB12CDF", "yard", 0.6),
    ("XO10ABC", "gate", 0.9),
    ("京A12345", "yard", 0.95),
]


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    with running_service(tmp_path_factory.mktemp("history")) as server:
        for minute, (text, camera, confidence) in enumerate(HISTORY):
            server.record(text, camera=camera, confidence=confidence, time_s=NOON_S + 60 * minute)
        yield server


@pytest.fixture
def server(tmp_path):
    with running_service(tmp_path) as server:
        yield server


def texts(server, query=""):
    reply = server.http.get(f"/v1/plates?{query}").raise_for_status()
    return [item["text"] for item in reply.json()["items"]]


def test_a_pass_has_the_public_shape(history):
    [item] = history.get("/v1/plates", text="AB12CDE")["items"]
    path = f"/v1/plates/{item['id']}"
    assert item == history.get(path)
    assert item == {
        "id": item["id"],
        "text": "AB12CDE",
        "confidence": 0.99,
        "region": "gb",
        "box": {"x": 310, "y": 402, "width": 128, "height": 28},
        "corners": [[310, 402], [438, 402], [438, 430], [310, 430]],
        "candidates": [{"text": "AB12CDE", "confidence": 0.99}],
        "camera": "gate",
        "first_seen": "2026-03-14T12:00:00Z",
        "last_seen": "2026-03-14T12:00:00Z",
        "reads": 3,
        "direction": None,
        "zones": [],
        "lists": [],
        "in_view": False,
        "original_text": None,
        "display_text": "AB12CDE",
        "camera_id": "gate",
        "vehicle": {"color": None, "type": None, "view": None},
        "review": None,
        "clip": None,
        "misses": [],
        "plate_image": f"{path}/plate.jpg",
        "frame_image": f"{path}/frame.jpg",
    }


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", ["京A12345", "XO10ABC", "AB12CDF", "AB12CDE"]),
        ("text=ab-12 cde", ["AB12CDE"]),
        ("text=AB12CD?", ["AB12CDF", "AB12CDE"]),
        ("text=京*", ["京A12345"]),
        ("text=X0IOABC", ["XO10ABC"]),
        ("text=AB12CDE&fuzzy=true", ["AB12CDF", "AB12CDE"]),
        ("text=%25", []),
        ("camera=gate", ["XO10ABC", "AB12CDE"]),
        ("min_confidence=0.95", ["京A12345", "AB12CDE"]),
        ("since=2026-03-14T12:01:00Z&until=2026-03-14T12:03:00Z", ["XO10ABC", "AB12CDF"]),
        ("since=2026-03-14T12:03:00", ["京A12345"]),
        ("since=2026-03-14T14:03:00+02:00", ["京A12345"]),
        ("since=2026-03-14 12:03", ["京A12345"]),
        ("until=2026-03-14", []),
        ("text=&since=&camera=&limit=1", ["京A12345"]),
        ("since=0001-01-01T00:00:00%2B23:00&until=9999-12-31T23:59:59-23:00&limit=1", ["京A12345"]),
        ("list=residents", []),
        ("zone=x", []),
        ("color=white", []),
        ("camera=gate&camera=YARD", ["京A12345", "XO10ABC", "AB12CDF", "AB12CDE"]),
        ("text=AB12C?X&fuzzy=true", ["AB12CDF", "AB12CDE"]),
        ("review=doubtful", ["AB12CDF"]),
    ],
)
def test_filters(history, query, expected):
    assert texts(history, query) == expected


def test_pages_follow_one_another(history):
    first = history.get("/v1/plates", limit=3)
    second = history.get("/v1/plates", limit=3, cursor=first["next"])
    assert [item["text"] for item in first["items"] + second["items"]] == texts(history)
    assert (second["next"], second["seq"]) == (None, 2 * len(HISTORY))


@pytest.mark.parametrize(
    "query", ["limit=0", "limit=1001", "since=tuesday", "min_confidence=nan", "cursor=x"]
)
def test_a_wrong_parameter_is_named(history, query):
    reply = history.http.get(f"/v1/plates?{query}")
    assert reply.status_code == 422
    assert query.partition("=")[0] in reply.text


@pytest.mark.parametrize(
    "route", ["plates", "plates.csv", "statistics/hours", "statistics/periods"]
)
@pytest.mark.parametrize("query", ["colour=white", "type=tank", "text=AB1&text=AB2"])
def test_no_filter_is_ignored(history, route, query):
    reply = history.http.get(f"/v1/{route}?{query}")
    assert reply.status_code == 422
    assert query.partition("=")[0] in reply.text


def test_the_white_van_is_one_search(server):
    for text, looks in {
        "A1": "white van",
        "B2": "white car",
        "C3": "red van",
        "D4": "white bus",
    }.items():
        record_vehicle(server, text, looks)
    assert texts(server, "color=white&type=van") == ["A1"]
    assert texts(server, "color=White&type=van&vehicle_type=bus") == ["D4", "A1"]
    assert server.get("/v1/statistics/periods", type="van")["items"][-1]["passes"] >= 1
    assert server.http.get("/v1/plates.csv?type=van").text.count("\n") == 3


def test_renamed_and_removed_cameras_are_still_named(server):
    gate, yard = (add_silent_camera(server, name) for name in ("gate", "yard"))
    server.http.patch(f"/v1/cameras/{gate}", json={"name": "north gate"})
    server.http.delete(f"/v1/cameras/{yard}")
    assert server.get("/v1/names")["cameras"] == [
        {"id": gate, "name": "north gate", "former_names": ["gate"], "removed": False},
        {"id": yard, "name": "yard", "former_names": [], "removed": True},
    ]


@pytest.mark.parametrize("id", ["0b9f6c1e-5d0a-4c55-9f0e-3a1d7c2b8e44", "nonsense"])
def test_an_unknown_pass_is_not_found(history, id):
    for path in (f"/v1/plates/{id}", f"/v1/plates/{id}/plate.jpg"):
        assert history.http.get(path).status_code == 404
    assert history.http.delete(f"/v1/plates/{id}").status_code == 404


def test_pictures_are_served_and_never_cached(history):
    item = history.get("/v1/plates")["items"][0]
    plate, frame = (history.http.get(item[key]) for key in ("plate_image", "frame_image"))
    assert (plate.content, frame.content) == (grey_pictures().plate, grey_pictures().frame)
    assert plate.headers["content-type"] == "image/jpeg"
    assert plate.headers["cache-control"] == "no-store"


def test_a_pass_with_no_pictures_links_to_none(server):
    item = server.get(f"/v1/plates/{server.record(pictures=None)}")
    assert (item["plate_image"], item["frame_image"]) == (None, None)


def test_deleting_a_pass_takes_its_pictures_and_events(server):
    deleted, kept = server.record("AB12CDE"), server.record("LK70XPT")
    assert server.http.delete(f"/v1/plates/{deleted}").status_code == 204
    assert texts(server) == ["LK70XPT"]
    assert server.http.get(f"/v1/plates/{deleted}/frame.jpg").status_code == 404
    with server.subscribe("after=0") as socket:
        gap, seen = receive(socket), receive(socket)
    assert (gap["type"], gap["seq"], seen["plate"]["id"]) == ("gap", 2, kept)
    assert "1 to 2 were deleted" in gap["detail"]


def test_deleting_a_plate_takes_its_passes_and_no_others(server):
    for text in ("AB12CDE", "AB12CDF", "AB12CDE"):
        server.record(text)
    for query in ("", "text=*", "text=AB12CD?", "text=AB12CDE&camera=yard"):
        assert server.http.delete(f"/v1/plates?{query}").status_code == 422
    assert server.http.delete("/v1/plates?text=").json() == {"deleted": 0}
    assert server.http.delete("/v1/plates?text=ab12 cde").json() == {"deleted": 2}
    assert texts(server) == ["AB12CDF"]


def test_look_alikes_are_listed_and_erased_only_if_named(server):
    for text in ("MAI123", "MAI123", "MAI128", "MAI128", "MA1123", "XY99ZZZ"):
        server.record(text)
    assert server.get("/v1/plates/look-alikes", text="m-ai 123") == {
        "text": "MAI123",
        "passes": 2,
        "items": [
            {"text": "MA1123", "passes": 1, "twin": True},
            {"text": "MAI128", "passes": 2, "twin": False},
        ],
    }
    server.http.get("/v1/plates.csv?text=mai 123")
    assert server.http.delete("/v1/plates?text=MAI123&text=MAI128").json() == {"deleted": 4}
    assert texts(server) == ["XY99ZZZ", "MA1123"]
    log = server.get("/v1/audit")["items"]
    assert [entry["action"] for entry in log] == [
        "plate.erased",
        "passes.exported",
        "plate.searched",
    ]
    assert "mai" not in str(log).lower()
