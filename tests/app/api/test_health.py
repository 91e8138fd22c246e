import socket

import pytest
from prometheus_client.parser import text_string_to_metric_families

from platewatch.app.storage.database.base import Room
from tests.support.server import receive, running_service
from tests.support.waiting import wait_until


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


def metrics(server):
    families = text_string_to_metric_families(server.http.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_a_working_service_is_ok_and_counts_its_events(tmp_path):
    with running_service(tmp_path) as server, server.subscribe() as subscriber:
        server.record(camera='the "gate"')
        receive(subscriber), receive(subscriber)
        health, counted = server.get("/healthz"), metrics(server)
        assert server.http.head("/healthz").status_code == 200
    assert (health["status"], health["problems"]) == ("ok", [])
    assert counted["platewatch_events_total", 'the "gate"', "seen"] == 1
    assert counted["platewatch_subscribers",] == counted["platewatch_storage_up",] == 1
    assert "AB12CDE" not in str(counted)


def test_a_dead_camera_and_webhook_are_named_without_their_secrets(tmp_path, closed_port):
    address = f"user:marker@127.0.0.1:{closed_port}"
    cameras = [{"name": "gate", "source": f"rtsp://{address}/1?pwd=marker"}]
    webhooks = [{"name": "barrier", "url": f"http://{address}/marker"}]
    with running_service(tmp_path, cameras=cameras, webhooks=webhooks) as server:
        server.record()
        wait_until(lambda: len(server.get("/healthz")["problems"]) == 2)
        health, counted = server.get("/healthz"), metrics(server)
    assert (health["status"], health["cameras"]) == ("degraded", {"gate": "offline"})
    assert "camera gate" in health["problems"][0]
    assert "barrier" in health["problems"][1]
    assert counted["platewatch_camera_live", "gate"] == 0
    assert "marker" not in str(health) + str(counted)


def test_on_a_full_disk_events_go_on_and_health_says_so(tmp_path, monkeypatch):
    with running_service(tmp_path) as server, server.subscribe("type=seen") as subscriber:
        monkeypatch.setattr(server.service.store.database, "room", lambda: Room.RECORDS_ONLY)
        server.record()
        assert receive(subscriber)["plate"]["frame_image"] is None
        assert "without pictures" in server.get("/healthz")["problems"][0]

        monkeypatch.setattr(server.service.store.database, "room", lambda: Room.NONE)
        server.record("LK70XPT")
        event, health = receive(subscriber), server.http.get("/healthz")
        assert (event["seq"], event["stored"], event["plate"]["text"]) == (None, False, "LK70XPT")
        assert (health.status_code, health.json()["status"]) == (503, "failing")
        assert "the disk is full" in health.json()["problems"][0]

        monkeypatch.undo()
        server.record("GV19RSZ")
        assert receive(subscriber)["seq"] == 3
        assert server.get("/healthz")["status"] == "ok"
