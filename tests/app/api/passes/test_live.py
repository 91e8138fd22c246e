import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.passes import left, seen
from tests.support.server import receive, running_service
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_service(tmp_path_factory.mktemp("live"), max_subscribers=6) as server:
        yield server


@pytest.fixture
def seq(server):
    """The newest, once it has been published."""
    with server.subscribe() as socket:
        id = server.record()
        while (event := receive(socket))["plate"]["id"] != id or event["type"] != "left":
            pass
    wait_until(lambda: "platewatch_subscribers 0.0" in server.http.get("/metrics").text)
    return event["seq"]


def take(socket, count):
    return [receive(socket) for _ in range(count)]


def test_a_pass_is_seen_and_then_leaves(server, seq):
    with server.subscribe() as socket:
        server.submit(message := seen("LK70XPT"))
        first = receive(socket)
        assert first == {
            "seq": seq + 1,
            "type": "seen",
            "plate": server.get("/v1/plates")["items"][0],
        }
        server.submit(left(message, reads=20))
        second = receive(socket)
    assert (second["seq"], second["type"], second["plate"]["reads"]) == (seq + 2, "left", 20)
    assert second["plate"]["id"] == first["plate"]["id"]


def test_what_was_missed_is_marked_and_what_follows_is_not(server, seq):
    with server.subscribe(f"after={seq - 2}") as socket:
        server.record()
        events = take(socket, 4)
    assert [event["seq"] for event in events] == [seq - 1, seq, seq + 1, seq + 2]
    assert [event.get("replayed") for event in events] == [True, True, None, None]


def test_a_subscriber_that_keeps_reconnecting_gets_each_event_once(server, seq):
    def publish():
        for _ in range(60):
            server.submit(*(seen(pictures=None) for _ in range(10)))

    received = [seq]
    with ThreadPoolExecutor(1) as background:
        background.submit(publish)
        for count in (5, 10, 15, 20, 250, 300):
            with server.subscribe(f"after={received[-1]}", max_queue=None) as socket:
                received += [event["seq"] for event in take(socket, count)]
    assert received == list(range(seq, seq + 601))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("camera=yard", ["seen B2", "left B2"]),
        ("camera=yard&camera=gate&type=left", ["left A1", "left B2"]),
        ("list=Residents&type=seen", ["seen C3"]),
    ],
)
def test_filters_hold_live_and_in_replay(server, seq, query, expected):
    server.http.post("/v1/lists", json={"name": "residents"})
    server.http.post("/v1/lists/residents/entries", json={"plate": "C3"}).raise_for_status()
    with server.subscribe(query) as live:
        for text, camera in [("A1", "gate"), ("B2", "yard"), ("C3", "road")] * 2:
            server.record(text, camera=camera)
        with server.subscribe(f"{query}&after={seq}") as replay:
            for socket in (live, replay):
                events = take(socket, 2 * len(expected))
                assert [f"{e['type']} {e['plate']['text']}" for e in events] == 2 * expected


def test_a_place_in_another_database_is_called_a_gap(server, seq):
    with server.subscribe(f"after={10**30}") as socket:
        gap = receive(socket)
        server.record()
        assert (gap["type"], gap["seq"], receive(socket)["seq"]) == ("gap", seq, seq + 1)


def test_a_sighting_that_comes_late_opens_no_gate(server, seq):
    with server.subscribe() as socket:
        server.submit(seen(time_s=time.time() - 120))
        assert receive(socket)["replayed"]


@pytest.mark.parametrize("query", ["after=-1", "after=x", "type=arrived"])
def test_a_wrong_parameter_is_named(server, query):
    with pytest.raises(InvalidStatus, match="422") as refused, server.subscribe(query):
        pass
    assert query.partition("=")[0].encode() in refused.value.response.body


def test_subscribers_past_the_limit_are_refused(server, seq):
    with ExitStack() as sockets:
        for _ in range(6):
            sockets.enter_context(server.subscribe())
        with pytest.raises(InvalidStatus, match="429"):
            sockets.enter_context(server.subscribe())


def test_chatter_is_ignored_and_a_large_message_ends_the_connection(server, seq):
    with server.subscribe() as socket:
        socket.send("hello")
        server.record()
        assert [event["seq"] for event in take(socket, 2)] == [seq + 1, seq + 2]
        socket.send("x" * 10_000)
        with pytest.raises(ConnectionClosed, match="1009"):
            receive(socket)
