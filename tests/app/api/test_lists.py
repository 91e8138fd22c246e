import pytest

from platewatch.app.api.lists.files import MAX_IMPORT_BYTES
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
    (match,) = pass_["lists"]
    entry = {"list": "residents", "plate": "AB1OCDE", "label": "Flat 4", "exact": True}
    assert match.items() > (entry | {"kind": "allow"}).items()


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
    assert (refusal.status_code, refusal.json()["detail"]) == (422, "row 3: the plate is missing")
    assert entries(server) == {"AB1": "Ann"}


def test_an_import_updates_its_plates_and_removes_others_only_if_asked(server):
    import_csv(server, "plate,label\nAB1,Ann\nAB2,Bob")
    report = import_csv(server, "plate,label,colour,camera\nab 2,Cy,red,gaet").json()
    told = [report[name] for name in ("imported", "ignored_columns", "unknown_cameras")]
    assert told == [1, ["colour"], ["gaet"]]
    assert (entries(server), server.get(URL)["entries"]) == ({"AB1": "Ann", "AB2": "Cy"}, 2)
    import_csv(server, "AB3", replace=True)
    assert entries(server) == {"AB3": ""}


def test_a_dry_run_shows_the_changes_and_an_import_can_be_undone(server):
    import_csv(server, "plate,label\nAB1,Ann\nAB2,Bob\nAB3,Cy")
    before, file = server.get(f"{URL}/entries"), "plate,label\nAB1,Ann\nAB2,Di\nAB4,Ed"
    shown = import_csv(server, file, replace=True, dry_run=True).json()
    assert [shown[count] for count in ("added", "changed", "removed", "unchanged")] == [1, 1, 1, 1]
    assert [side["label"] for side in shown["changes"]["changed"][0].values()] == ["Bob", "Di"]
    assert server.get(f"{URL}/entries") == before
    done = import_csv(server, file, replace=True, revision=shown["revision"]).json()
    assert done == shown | {"dry_run": False}
    assert import_csv(server, file, revision=shown["revision"]).status_code == 409
    assert import_csv(server, file, replace=True).json()["unchanged"] == 3
    assert server.http.post(f"{URL}/import/undo?at=2020-01-01T00:00Z").status_code == 409
    at = server.get(URL)["last_import"]["at"]
    assert server.http.post(f"{URL}/import/undo", params={"at": at}).json()["last_import"] is None
    assert server.get(f"{URL}/entries") == before


@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize(
    "limit", [{"valid_until": "2030-01-01"}, {"cameras": ["gate"]}, {"hours": ["Fri"]}, {"uses": 0}]
)
def test_an_import_gives_a_visitor_no_lasting_access_unasked(server, limit, replace):
    (name,) = limit
    visitor = server.http.post(f"{URL}/entries", json={"plate": "AB1"} | limit).json()
    file = "plate,name\nab 1,Ann"
    refusal = import_csv(server, file, replace=replace)
    assert (refusal.status_code, "missing_limits" in refusal.json()["detail"]) == (422, True)
    for answer, keeps in (("keep", True), ("drop", False)):
        import_csv(server, file, replace=replace, missing_limits=answer)
        (entry,) = server.get(f"{URL}/entries")["items"]
        assert (entry["label"], entry[name] == visitor[name]) == ("Ann", keeps)


def test_a_file_with_no_labels_leaves_each_booking_its_own(server):
    import_csv(server, "plate,name,until\nAB1,Ann,2030-01-01\nAB1,Bob,2031-01-01")
    report = import_csv(server, "plate,until\nAB1,2031-01-01\nAB1,2030-01-01").json()
    assert (report["imported"], report["unchanged"]) == (2, 2)


def test_a_plate_that_is_added_twice_and_removed_once_is_said_to_be_listed(server):
    first, second, _, other = (
        server.http.post(f"{URL}/entries", json={"plate": typed}).json()
        for typed in ("M-A 1234", "m a 1234", "M-A I234", "M-AI 234")
    )
    assert (first["warning"], other["warning"]) == (None, None)
    assert "already" in second["warning"] and second["others"][0]["id"] == first["id"]
    removal = server.http.delete(f"{URL}/entries/{first['id']}")
    assert removal.headers["Platewatch-Still-Listed"] == "2"
    removal = server.http.delete(f"{URL}/entries/{second['id']}?others=true")
    assert "Platewatch-Still-Listed" not in removal.headers
    assert entries(server) == {"MAI234": ""}


def test_a_renamed_list_keeps_its_entries_and_its_passes(server):
    made = server.http.post("/v1/lists", json={"name": "a", "kind": "block"}).json()
    for url in (URL, "/v1/lists/A"):
        server.http.post(f"{url}/entries", json={"plate": "RE12NAM"})
    pass_ = server.get(f"/v1/plates/{server.record('RE12NAM')}")
    assert [match["kind"] for match in pass_["lists"]] == ["block"]
    assert server.http.patch("/v1/lists/a", json={"name": "RESIDENTS"}).status_code == 409
    renamed = server.http.patch("/v1/lists/a", json={"name": "b"}).json()
    assert renamed == server.get(f"/v1/lists/{made['id']}") == made | {"name": "b", "entries": 1}
    assert [found["id"] for found in server.get("/v1/plates", list="b")["items"]] == [pass_["id"]]
    refusal = server.http.delete("/v1/lists/a")
    assert (refusal.status_code, "now 'b'" in refusal.text) == (404, True)
    server.http.delete("/v1/lists/b")


def test_a_guest_with_one_use_matches_one_pass(server):
    server.http.post(f"{URL}/entries", json={"plate": "GU12EST", "uses": 1})
    assert lists_of(server, "GU12EST")
    import_csv(server, "plate,name,uses\nGU12EST,Gus,1")
    second = server.get(f"/v1/plates/{server.record('GU12EST')}")
    assert (second["lists"], second["misses"][0]["reason"]) == ([], "used_up")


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
        ("/v1/lists/none/entries", {"json": {"plate": "AB1"}}, 404, "no such list"),
        (f"{URL}/entries", {"json": {"plate": "AB*"}}, 422, "not a plate"),
        (f"{URL}/entries", {"json": {"plate": "AB1", "hours": ["9-5"]}}, 422, "weekly hours"),
        (f"{URL}/import?columns=plate,colour", {"content": "AB1"}, 422, "columns"),
        (f"{URL}/import/undo", {}, 409, "no import"),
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
