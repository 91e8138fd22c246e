import json
import time
from contextlib import suppress
from datetime import datetime

import pytest

from platewatch.app.storage.database.base import Room
from platewatch.app.storage.errors import StoreError
from tests.app.delivery.receiver import PASSWORD, USER, Receiver
from tests.support.server import bearer, running_service
from tests.support.waiting import wait_until

ADMIN_TOKEN, READ_TOKEN = "admin-token-of-some-length", "read-token-of-some-length"
CALL = {"http": {"method": "GET", "url": "http://127.0.0.1:1/open"}}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    tokens = {"token": ADMIN_TOKEN, "read_token": READ_TOKEN}
    with running_service(tmp_path_factory.mktemp("rules"), **tokens) as running:
        yield running


@pytest.fixture
def server(shared):
    shared.http.post("/v1/lists", json={"name": "residents"}).raise_for_status()
    yield shared
    for kind in ("rules", "lists"):
        for each in shared.get(f"/v1/{kind}")["items"]:
            shared.http.delete(f"/v1/{kind}/{each['name']}").raise_for_status()


def create(server, do=CALL, **fields):
    rule = {"name": "open", "when": {"lists": ["residents"]}, "do": do} | fields
    return server.http.post("/v1/rules", json=rule)


def call(url, **more):
    return {"http": {"method": "GET", "url": url} | more}


def summaries(server, id, count=1):
    def settled():
        items = server.get(f"/v1/plates/{id}/decisions")["items"]
        return sum(item["outcome"] != "sending" for item in items) >= count and items

    return [item["summary"] for item in wait_until(settled)]


def test_a_rule_is_in_force_at_once_and_shows_present_names(server):
    server.http.post("/v1/lists/residents/entries", json={"plate": "AB12CDE", "label": "Flat 4"})
    with Receiver(answer=200) as relay:
        made = create(server, call(relay.origin + "/relay/0?turn=on&plate={text}"))
        assert (made.status_code, made.json()["mode"]) == (201, "command")
        id = server.record()
        assert summaries(server, id) == ["opened: residents, Flat 4, relay answered 200"]
    assert [request.path for request in relay.requests] == ["/relay/0?turn=on&plate=AB12CDE"]
    server.http.patch("/v1/lists/residents", json={"name": "tenants"}).raise_for_status()
    assert server.get("/v1/rules/OPEN")["when"] == {"lists": ["tenants"], "types": ["seen"]}
    assert server.get("/v1/rules/open/decisions")["items"][0]["pass_id"] == id
    assert create(server, name="Open", when={}).status_code == 409
    server.http.delete(f"/v1/plates/{id}").raise_for_status()
    assert server.get("/v1/rules/open/decisions")["items"] == []


def test_a_rule_s_hours_follow_its_zone(server):
    when = {"hours": ["Fri 08:00-12:00"], "time_zone": "Asia/Tokyo"}
    with Receiver() as relay:
        create(server, call(relay.url), when=when).raise_for_status()
        for moment, shown in [
            ("2099-01-01T23:30Z", "opened: relay answered 204"),  # Friday morning in Tokyo
            ("2099-01-02T09:00Z", "not opened: outside its hours"),
        ]:
            id = server.record(time_s=datetime.fromisoformat(moment).timestamp())
            assert summaries(server, id) == [shown]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"when": {"lists": []}}, "lists is empty"),
        ({"when": {"lists": ""}}, "lists is empty"),
        ({"when": {"lists": None}}, "lists is empty"),
        ({"when": {"list": "residents"}}, "Extra inputs"),
        ({"when": {"lists": ["resdents"]}}, "no list named 'resdents'"),
        ({"when": {"cameras": ["gat"]}}, "no camera named 'gat'"),
        ({"when": {"types": []}}, "at least 1"),
        ({"when": {"hours": ["now and then"]}}, "not weekly hours"),
        ({"when": {"time_zone": "Mars/Olympus"}}, "no such time zone"),
        ({"when": {"lists": ["residents"], "unlisted": True}}, "both unlisted and on a list"),
        ({"when": {"lists": ["residents"], "types": ["problem"]}}, "leave out lists"),
        ({"max_age_s": 3600}, "600 s at most"),
        ({"name": "webhook:gate"}, "settings file"),
        ({"do": {}}, "give one of"),
        ({"do": call("127.0.0.1/open")}, "like http://HOST/PATH"),
        ({"do": call("http://{labels}/open")}, "fixed host"),
        ({"do": call("http://127.0.0.1:1/{plat}")}, "no value named {plat}"),
        ({"do": call("http://127.0.0.1:1/", headers={"A": "b\r\nC: d"})}, "one line"),
        ({"do": call("http://127.0.0.1:1/", username="a", password="***")}, "type the secret"),
        ({"do": {"mqtt": {"topic": "gate/#"}}}, "no + or #"),
        ({"do": {"mqtt": {"topic": "gate"}}}, "no MQTT broker"),
        pytest.param(
            {"do": {"notify": {"url": "nonesuch://127.0.0.1"}}},
            "Apprise can't use",
            marks=pytest.mark.logs_errors,  # to Apprise's own logger, which goes nowhere
        ),
    ],
)
def test_a_rule_that_could_not_work_as_meant_is_refused(server, fields, cause):
    refusal = create(server, **fields)
    assert (refusal.status_code, cause in refusal.text) == (422, True), refusal.text


@pytest.mark.parametrize(
    "do",
    [
        call("http://admin:marker@127.0.0.1:1/relay/0?turn=on"),
        call("http://127.0.0.1:1/cm?user=admin&password=marker&cmnd=Power%20On"),
        call("http://127.0.0.1:1/api/webhook/marker", headers={"X-Key": "marker"}),
        call("http://127.0.0.1:1/T0/marker0123456789abcdefgh", body={"token": "a marker"}),
        {"mqtt": {"topic": "gate", "url": "mqtt://user:marker@127.0.0.1:1"}},
        {"notify": {"url": "json://127.0.0.1:1/marker"}},
    ],
)
def test_secrets_are_never_shown_again_and_outlast_an_edit(server, do):
    made = create(server, do).raise_for_status()
    before = server.service.store.rules.get("open").rule
    shown = {"do": made.json()["do"], "when": made.json()["when"], "name": "renamed"}
    changed = server.http.patch("/v1/rules/open", json=shown).raise_for_status()
    after = server.service.store.rules.get("renamed").rule
    assert (after.do, after.name) == (before.do, "renamed")
    pages = [server.http.get(page).text for page in ("/v1/rules", "/v1/audit", "/healthz")]
    assert "marker" not in "".join([made.text, changed.text, *pages, repr(after)])


def test_a_secret_does_not_follow_a_rule_to_another_server(server):
    shown = create(server, call("http://admin:marker@127.0.0.1:1/")).json()["do"]
    moved = json.loads(json.dumps(shown).replace(":1/", ":2/"))
    refusal = server.http.patch("/v1/rules/open", json={"do": moved})
    assert (refusal.status_code, "type the secret" in refusal.text) == (422, True)


def test_a_viewer_sees_no_action_and_opens_no_gate(server):
    create(server)
    headers = bearer(READ_TOKEN)
    assert server.http.get("/v1/rules/open", headers=headers).json()["do"] is None
    for action in ("run", "test"):
        assert server.http.post(f"/v1/rules/open/{action}", headers=headers).status_code == 403


def test_the_test_button_tells_what_the_relay_answered(server):
    with Receiver(200, 404, login="SHA-256") as relay:
        create(server, call(relay.url + "?plate={text}", username=USER, password=PASSWORD))
        good, bad = (server.http.post("/v1/rules/open/test") for _ in range(2))
    assert good.json()["summary"] == "opened: relay answered 200"
    assert (bad.status_code, bad.json()["detail"]) == (502, "not opened: relay answered 404")
    assert relay.requests[0].query == {"plate": "TEST123"}


def test_a_waiting_car_that_is_added_to_the_list_can_be_let_in(server):
    with Receiver() as relay:
        create(server, call(relay.url + "?who={labels}"))
        id = server.record("NEW123", time_s=time.time() - 1)
        assert summaries(server, id) == ["not opened: not on its lists"]
        assert server.get(f"/v1/plates/{id}/decisions")["offers"][0]["obstacle"]
        server.http.post("/v1/lists/residents/entries", json={"plate": "NEW123", "label": "Ann"})
        [offer] = server.get(f"/v1/plates/{id}/decisions")["offers"]
        assert (offer["rule"], offer["obstacle"]) == ("open", None)
        server.http.post("/v1/rules/open/run", json={"pass_id": id}).raise_for_status()
        server.http.post("/v1/rules/open/run").raise_for_status()
    assert [request.query for request in relay.requests] == [{"who": "Ann"}, {}]
    assert summaries(server, id, 2)[1].endswith(", residents, Ann, relay answered 204")
    assert [entry["action"] for entry in server.get("/v1/audit")["items"][:2]] == [
        "gate.opened"
    ] * 2


def test_a_webhook_is_listed_without_its_address_and_its_refusals_can_be_resent(tmp_path):
    with (
        Receiver(413, 204, 413) as archive,
        running_service(tmp_path, webhooks=[{"name": "archive", "url": archive.url}]) as server,
    ):
        [shown] = server.get("/v1/rules")["items"]
        assert (shown["name"], shown["do"], shown["mode"]) == ("webhook:archive", None, "log")
        assert server.http.delete("/v1/rules/webhook:archive").status_code == 409
        target = {"target": "webhook:archive"}
        for method, path in [("DELETE", "refused"), ("POST", "resend")]:
            id = server.record()
            [refused] = wait_until(lambda: server.get("/v1/deliveries/refused", **target)["items"])
            assert (refused["pass_id"], refused["summary"]) == (
                id,
                "not sent: receiver answered 413",
            )
            answer = server.http.request(method, f"/v1/deliveries/{path}", params=target)
            assert answer.json() == {"events": 1}
        assert sorted(request.event["seq"] for request in archive.accepted(3)) == [2, 3, 4]


def test_the_gate_opens_once_on_a_full_disk_and_with_the_database_deleted(tmp_path, monkeypatch):
    with Receiver() as relay, suppress(StoreError), running_service(tmp_path) as server:
        server.http.post("/v1/lists", json={"name": "residents"})
        server.http.post("/v1/lists/residents/entries", json={"plate": "AB12CDE"})
        create(server, call(relay.url + "?id={id}")).raise_for_status()
        with monkeypatch.context() as full:
            full.setattr(server.service.store.database, "room", lambda: Room.NONE)
            ids = [server.record()]
            relay.accepted(1)
        wait_until(lambda: server.http.get(f"/v1/plates/{ids[0]}").is_success)
        assert summaries(server, ids[0]) == ["opened: residents, relay answered 204"]
        server.service.store.database.path.unlink()
        ids.append(server.record())
        relay.accepted(2)
    assert [request.query["id"] for request in relay.requests] == ids
    assert len(ids) == 2
