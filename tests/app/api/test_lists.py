import pytest

from platewatch.app.api.lists.routes import MAX_IMPORT_BYTES
from tests.support.server import running_service

URL = "/v1/lists/residents"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with running_service(tmp_path_factory.mktemp("lists")) as server:
        yield server


@pytest.fixture
def server(running):
    assert running.http.post("/v1/lists", json={"name": "residents"}).status_code == 201
    yield running
    running.http.delete(URL)


def import_csv(server, content, **options):
    return server.http.post(f"{URL}/import", content=content, params=options)


def entries(server, **query):
    return {e["plate"]: e["label"] for e in server.get(f"{URL}/entries", **query)["items"]}


def lists_of(server, text):
    return server.get(f"/v1/plates/{server.record(text)}")["lists"]


def test_a_pass_shows_its_entry_and_keeps_the_text_as_read(server):
    server.http.post(f"{URL}/entries", json={"plate": "ab-1o cde", "label": "Flat 4"})
    id = server.record("AB10CDE")
    assert server.http.delete(URL).status_code == 204
    (pass_,) = server.get("/v1/plates", list="residents", text="AB10CDE")["items"]
    assert (pass_["id"], pass_["text"]) == (id, "AB10CDE")
    entry = {"list": "residents", "plate": "AB1OCDE", "label": "Flat 4", "exact": True}
    assert [match | entry for match in pass_["lists"]] == pass_["lists"] != []


def test_near_matches_are_off_until_a_list_opts_in(server):
    import_csv(server, "plate\nXY99ZZZ")
    assert lists_of(server, "XY98ZZZ") == []
    assert server.http.patch(URL, json={"near_matches": True}).json()["near_matches"]
    assert [match["exact"] for match in lists_of(server, "XY98ZZZ")] == [False]


def test_an_entry_is_changed_and_removed(server):
    added = server.http.post(f"{URL}/entries", json={"plate": 4269}).json()
    url, change = f"{URL}/entries/{added['id']}", {"plate": "4269", "valid_until": "2020-01-31"}
    assert lists_of(server, "4269")
    changed = server.http.put(url, json=change, params={"time_zone": "Europe/Berlin"}).json()
    assert changed["valid_until"] == "2020-01-31T22:59:59Z"
    assert not lists_of(server, "4269")
    assert [server.http.delete(url).status_code for _ in range(2)] == [204, 404]


def test_a_bad_row_is_named_and_nothing_is_imported(server):
    import_csv(server, "plate,label\nAB1,Ann")
    refusal = import_csv(server, "plate,label\nAB2,Bob\n,Cy", replace=True)
    assert (refusal.status_code, refusal.json()) == (422, {"detail": "row 3: the plate is missing"})
    assert entries(server) == {"AB1": "Ann"}


def test_an_import_updates_its_plates_and_removes_others_only_if_asked(server):
    import_csv(server, "plate,label\nAB1,Ann\nAB2,Bob")
    report = import_csv(server, "plate,label,colour,camera\nab 2,Cy,red,gaet").json()
    assert report == {"imported": 1, "ignored_columns": ["colour"], "unknown_cameras": ["gaet"]}
    assert (entries(server), server.get(URL)["entries"]) == ({"AB1": "Ann", "AB2": "Cy"}, 2)
    import_csv(server, "AB3", replace=True)
    assert entries(server) == {"AB3": ""}


def test_an_export_runs_no_formula_and_comes_back_unchanged(server):
    import_csv(server, "plate,label\n0123,=1+1")
    exported = server.http.get(f"{URL}/entries.csv").content
    assert b"0123,'=1+1" in exported
    import_csv(server, exported, replace=True)
    assert entries(server) == {"0123": "=1+1"}


def test_entries_come_in_pages_and_are_searched(server):
    import_csv(server, "plate,label\nAB1,Ann\nAB2,Bob\nXY3,Joanna")
    first = server.get(f"{URL}/entries", limit=2)
    assert entries(server, cursor=first["next"]) == {"AB1": "Ann"}
    assert entries(server, search="ann").keys() == {"AB1", "XY3"}
    assert entries(server, search="x-у").keys() == {"XY3"}


@pytest.mark.parametrize(
    ("path", "request_", "status", "cause"),
    [
        ("/v1/lists", {"json": {"name": "Residents"}}, 409, "already a list"),
        ("/v1/lists", {"json": {"name": "a/b"}}, 422, "slash"),
        ("/v1/lists/none/entries", {"json": {"plate": "AB1"}}, 404, "no list"),
        (f"{URL}/entries", {"json": {"plate": "AB*"}}, 422, "not a plate"),
        (f"{URL}/import?time_zone=Mars", {"content": "AB1"}, 422, "time zone"),
        (f"{URL}/import?encoding=rot13", {"content": "AB1"}, 422, "encoding"),
        (f"{URL}/import", {"files": {"file": b"AB1"}}, 422, "--data-binary"),
    ],
)
def test_a_refusal_names_its_cause(server, path, request_, status, cause):
    refusal = server.http.post(path, **request_)
    assert (refusal.status_code, cause in refusal.text) == (status, True)


def test_a_file_past_the_limit_is_refused(server):
    assert import_csv(server, b"A" * (MAX_IMPORT_BYTES + 1)).status_code == 413
