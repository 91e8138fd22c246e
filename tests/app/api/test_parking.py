import csv
import io
import time

import pytest

from tests.support.parking import LANES, served_park
from tests.support.server import receive
from tests.support.waiting import wait_until

A, B, C = "AB24CDE", "AB24CDF", "LK70XPT"
URL = "/v1/sites/park"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with served_park(tmp_path_factory.mktemp("parking")) as server:
        yield server


@pytest.fixture
def server(running):
    with running.site(capacity=2):
        yield running


def visits(server, **query):
    return server.get("/v1/visits", **{"site": "park"} | query)["items"]


def test_a_site_counts_and_tells_those_who_ask(server):
    kinds = "type=entered&type=exited&type=full&site=PARK"
    with server.subscribe(kinds) as asking, server.subscribe() as usual:
        server.cross("in", "YG9X2G", time_s=time.time() - 600)
        server.cross("in", C)
        server.cross("out", {"WG9X2G": 0.6, "YG9X2G": 0.35})
        told = [receive(asking) for _ in range(4)]
        assert [receive(usual)["type"] for _ in range(3)] == ["seen"] * 3
    counts = [("entered", 1), ("entered", 0), ("full", 0), ("exited", 1)]
    assert [(event["type"], event["free"]) for event in told] == counts
    assert told[3]["visit"] == told[0]["visit"]
    site = server.get(URL)
    assert (site["inside"], site["entries"][0]["camera"], site["capacity"]) == (1, "in", 2)
    first = server.get("/v1/visits", site="park", limit=1)
    (older,) = visits(server, cursor=first["next"])
    assert (first["items"][0]["exited"], older["text"]) == (None, "YG9X2G")
    assert 600 <= older["stay_s"] == told[3]["stay_s"]
    assert [each["id"] for each in server.get("/v1/visits", text="wg9 x2g")["items"]] == [
        older["id"]
    ]
    wait_until(lambda: 'site_inside{site="park"} 1.0' in server.http.get("/metrics").text)
    report = server.http.get(f"{URL}/report.csv").content.decode("utf-8-sig")
    days = list(csv.DictReader(io.StringIO(report)))
    assert (len(days), sum(int(day["entries"]) for day in days)) == (31, 2)


def test_an_operator_settles_a_doubt_closes_a_visit_and_sets_the_count(server):
    server.cross("in", A)
    server.cross("in", B)
    server.cross("out", {A: 0.5, B: 0.45})
    (doubt,) = visits(server, status="doubtful")
    first, second = (option["visit"]["id"] for option in doubt["options"])
    paired = server.http.post(f"/v1/visits/{doubt['id']}/pair", json={"entry": second}).json()
    assert (paired["id"], paired["text"], paired["status"]) == (second, B, "complete")
    assert (
        server.http.post(f"/v1/visits/{doubt['id']}/pair", json={"entry": first}).status_code == 404
    )
    assert server.http.post(f"/v1/visits/{first}/close").json()["status"] == "closed"
    assert "no longer inside" in server.http.post(f"/v1/visits/{first}/close").text
    assert server.http.put(f"{URL}/count", json={"inside": 5}).json()["free"] == 0
    wait_until(lambda: server.get("/v1/audit")["items"][0]["action"] == "site.counted")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"entries": [{"camera": "nowhere"}]}, "no camera named 'nowhere'"),
        ({"entries": [{"camera": "in", "zone": "lane"}]}, "no zone named 'lane' at 'in'"),
        ({"entries": [{"camera": "OUT"}]}, "both an entry and an exit"),
        ({"entries": [{"camera": "out", "direction": "up"}]}, "both an entry and an exit"),
        ({"exits": []}, "at least 1"),
        ({"exempt_lists": ["nobody"]}, "no list named 'nobody'"),
        ({"time_zone": "Mars/Olympus"}, "no such time zone"),
        ({"max_stay_s": 60, "expire_after_s": 30}, "expire before they overstay"),
        ({"name": "a/b"}, "slash"),
        ({"name": None}, "valid string"),
    ],
)
def test_a_wrong_site_is_refused_with_the_cause(server, change, cause):
    made = server.http.post("/v1/sites", json={"name": "other"} | LANES | change)
    for reply in (made, server.http.patch(URL, json=change)):
        assert (reply.status_code, cause in reply.text) == (422, True), reply.text


def test_a_site_outlasts_renames_and_says_what_it_has_lost(server):
    server.http.post("/v1/lists", json={"name": "staff"})
    server.http.patch(URL, json={"exempt_lists": ["staff"]})
    server.http.patch("/v1/lists/staff", json={"name": "crew"})
    assert server.http.post("/v1/sites", json={"name": "PARK"} | LANES).status_code == 409
    assert server.http.patch(URL, json={"name": "yard"}).json()["exempt_lists"] == ["crew"]
    server.http.delete("/v1/lists/crew")
    changed = server.http.patch("/v1/sites/yard", json={"capacity": None}).json()
    assert (changed["free"], changed["problems"]) == (None, ["there is no list named 'crew'"])
    wait_until(lambda: "site yard: there is no list" in server.http.get("/healthz").text)
    assert server.http.get("/v1/visits?site=park").status_code == 404


def test_a_rule_refuses_entry_and_the_vehicle_is_not_counted(server):
    relay = {"http": {"method": "GET", "url": f"{server.url}/v1/sites"}}
    when = {"cameras": ["in"], "unless_full": True, "unless_inside": True}
    server.http.post(
        "/v1/rules", json={"name": "open", "when": when, "do": relay}
    ).raise_for_status()
    messages = [server.sighting("in", text) for text in (A, A, C, "XX11XXX")]
    messages += [server.sighting("out", A), server.sighting("in", "XX11XXX")]
    server.submit(*messages)
    del messages[4]

    def verdicts():
        found = [server.service.store.rules.decisions.of_pass(m.pass_.id) for m in messages]
        return all(found) and [d.detail if d.outcome == "skipped" else None for (d,) in found]

    assert wait_until(verdicts) == [None, "already inside park", None, "park is full", None]
    statuses = [each["status"] for each in reversed(visits(server))]
    assert statuses == ["complete", "refused", "inside", "refused", "inside"]
    server.http.delete("/v1/rules/open")
