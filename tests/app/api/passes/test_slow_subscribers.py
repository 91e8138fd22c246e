from contextlib import ExitStack

from platewatch.app.api.passes import hub
from tests.support.passes import seen
from tests.support.server import receive, running_service
from tests.support.subscribers import BULKY, reset, stalled_subscriber
from tests.support.waiting import wait_until


def metric(server, name):
    lines = server.http.get("/metrics").text.splitlines()
    return next(float(x.split()[1]) for x in lines if x.startswith(f"platewatch_{name} "))


def publish_to(server, healthy, count):
    for _ in range(count):
        server.submit(message := seen(**BULKY))
        event = receive(healthy)
        assert (event["plate"]["id"], "replayed" in event) == (str(message.pass_.id), False)


def test_one_never_reads_one_resets_and_a_third_gets_everything(tmp_path, monkeypatch):
    monkeypatch.setattr(hub, "MAX_WAITING_EVENTS", 10)
    with running_service(tmp_path) as server, stalled_subscriber(server) as stalled:
        with server.subscribe() as healthy, server.subscribe() as crashing:
            publish_to(server, healthy, 2)
            reset(crashing)
            while not metric(server, "subscriber_overflows_total"):
                publish_to(server, healthy, 10)
            assert metric(server, "subscribers") == 2
        newest = server.get("/v1/plates", limit=1)["seq"]
        caught_up = [receive(stalled) for _ in range(newest)]
        assert [event["seq"] for event in caught_up] == list(range(1, newest + 1))
        assert caught_up[-1]["replayed"]
        publish_to(server, stalled, 1)


def test_a_subscriber_that_stays_stalled_loses_its_place(tmp_path, monkeypatch):
    monkeypatch.setattr("platewatch.app.api.passes.live.STALL_S", 0.2)
    with running_service(tmp_path) as server, stalled_subscriber(server):
        server.submit(*(seen(**BULKY) for _ in range(150)))
        wait_until(lambda: metric(server, "subscriber_stalls_total"))
        assert metric(server, "subscribers") == 0


def test_200_subscribers_get_every_event_while_one_is_stalled(tmp_path):
    with ExitStack() as sockets, running_service(tmp_path) as server:
        sockets.enter_context(stalled_subscriber(server))
        options = {"max_queue": None, "ping_interval": None}
        crowd = [sockets.enter_context(server.subscribe("camera=a", **options)) for _ in range(200)]
        server.submit(*(seen(camera="b", **BULKY) for _ in range(150)))
        server.submit(*(seen(camera="a", pictures=None) for _ in range(20)))
        for socket in crowd:
            assert [receive(socket)["seq"] for _ in range(20)] == list(range(151, 171))
