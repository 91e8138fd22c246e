import base64
import logging
import ssl
import time

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from platewatch.app.delivery.senders import http
from platewatch.app.errors import UsageError
from platewatch.app.settings.load import load_settings
from tests.app.delivery.receiver import HANG, RESET, Receiver
from tests.support.passes import PICTURES, left, record, seen
from tests.support.server import receive, running_service
from tests.support.waiting import free_port, wait_until

SECRET = "whsec_" + base64.b64encode(b"a key of twenty-four long").decode()


def test_the_service_posts_what_its_websocket_says_and_reports_a_dead_receiver(tmp_path):
    with Receiver() as receiver:
        dead = {"name": "dead", "url": f"http://127.0.0.1:{free_port()}"}
        with running_service(tmp_path, webhooks=[{"url": receiver.url}, dead]) as server:
            with server.subscribe("after=0") as websocket:
                server.record("AB12CDE")
                told = [receive(websocket), receive(websocket)]
            posted = [request.event for request in receiver.accepted(2)]
            assert [event["plate"] for event in posted] == [event["plate"] for event in told]
            wait_until(lambda: "cannot connect" in server.http.get("/healthz").text)
            assert 'target="webhook:dead"' in server.http.get("/metrics").text


def test_the_reference_library_accepts_the_signature(store, delivering):
    with Receiver() as receiver, delivering(webhooks=[{"url": receiver.url, "secret": SECRET}]):
        record(store, seen("湘A12345"))
        [request] = receiver.accepted(1)
    assert Webhook(SECRET).verify(request.body, request.headers)["plate"]["text"] == "湘A12345"
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(request.body.replace(b"12345", b"12346"), request.headers)


def test_pictures_headers_and_a_login_are_sent_when_set(store, delivering):
    with Receiver() as receiver:
        url = receiver.url.replace("//", "//me:p%40ss@")
        with delivering(webhooks=[{"url": url, "pictures": True, "headers": {"X-Key": "k"}}]):
            record(store, seen())
            [request] = receiver.accepted(1)
    pictures = {name: base64.b64decode(data) for name, data in request.event["pictures"].items()}
    assert pictures == {"plate": PICTURES.plate, "frame": PICTURES.frame}
    assert request.headers["authorization"] == "Basic " + base64.b64encode(b"me:p@ss").decode()
    assert request.headers["x-key"] == "k"


def test_a_receiver_that_hangs_and_fails_gets_all_in_order_with_stable_ids(
    store, delivering, monkeypatch
):
    monkeypatch.setattr(http, "TIMEOUT_S", 1)
    passes = [seen(f"CAR{number}") for number in range(10)]
    messages = [message for car in passes for message in (car, left(car))]
    script = [200, HANG, 500, RESET, 302, 204, 401, 429]
    with Receiver(*script) as receiver, delivering(webhooks=[{"url": receiver.url}]) as deliveries:
        record(store, *messages)
        wait_until(lambda: deliveries.health()[0].delivered == 20)
    tries = [(r.event["seq"], r.headers["webhook-id"]) for r in receiver.requests]
    assert tries == sorted(tries)
    assert len(set(tries)) == len({id for _, id in tries}) == 20
    assert {request.event["seq"] for request in receiver.accepted()} == set(range(1, 21))
    [health] = deliveries.health()
    assert (health.state, health.skipped) == ("ok", 0)
    assert health.failures >= 6


def test_a_hanging_receiver_delays_neither_another_nor_the_stop(store, delivering, monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT_S", 3600)
    monkeypatch.setattr("platewatch.app.delivery.deliveries.STOP_WAIT_S", 0.1)
    with (
        Receiver(answer=HANG) as stuck,
        Receiver() as good,
        delivering(webhooks=[{"url": stuck.url}, {"url": good.url}]),
    ):
        record(store, seen("ONE1"), seen("TWO2"))
        assert good.texts(2) == ["ONE1", "TWO2"]
        wait_until(lambda: stuck.requests)


def test_a_list_target_opens_no_gate_for_a_stale_or_leaving_car(store, delivering, residents):
    stale, fresh = seen("AB12CDE", time_s=time.time() - 31), seen("AB12CDE")
    with Receiver() as gate, Receiver() as log:
        webhooks = [{"url": gate.url, "lists": "Residents"}, {"url": log.url}]
        with delivering(webhooks=webhooks) as deliveries:
            record(store, stale, left(stale), fresh, left(fresh), seen("XY99ZZZ"), seen("AB12CDE"))
            logged = [request.event for request in log.accepted(6)]
            assert sorted(request.event["seq"] for request in gate.accepted(2)) == [3, 6]
    assert [health.skipped for health in deliveries.health()] == [1, 0]
    assert (logged[0].get("replayed"), logged[2].get("replayed")) == (True, None)


def test_a_webhook_with_lists_is_a_log_if_it_says_so(store, delivering, residents):
    with Receiver(503) as told, Receiver(503) as ageless:
        webhooks = [
            {"url": told.url, "lists": "residents", "mode": "log"},
            {"url": ageless.url, "lists": "residents", "max_age_s": 0},
        ]
        with delivering(webhooks=webhooks):
            record(store, seen("AB12CDE", time_s=time.time() - 60))
            assert told.texts(1) == ageless.texts(1) == ["AB12CDE"]


def test_a_webhook_gets_other_kinds_of_event_only_if_it_asks(store, delivering):
    with Receiver() as plain, Receiver() as asking:
        with delivering(webhooks=[{"url": plain.url}, {"url": asking.url, "types": "Deleted"}]):
            record(store, car := seen())
            plain.accepted(1)
            store.passes.delete(car.pass_.id)
            record(store, seen("NEXT"))
            assert plain.texts(2) == ["AB12CDE", "NEXT"]
            assert asking.accepted(1)[0].event["id"] == str(car.pass_.id)
        typo = delivering(webhooks=[{"url": plain.url, "types": "sen"}])
        with pytest.raises(UsageError, match="types: Input should be 'seen'"), typo:
            pass


@pytest.mark.parametrize(
    ("filters", "expected"),
    [({"cameras": ["exit"]}, [3, 4]), ({"zones": "lane,bay"}, [1, 2]), ({"types": "left"}, [2, 4])],
)
def test_filters_choose_the_events(store, delivering, filters, expected):
    first, second = seen(camera="entry", zones=("lane",)), seen(camera="exit")
    with Receiver() as receiver, delivering(webhooks=[{"url": receiver.url} | filters]):
        record(store, first, left(first), second, left(second))
        assert [request.event["seq"] for request in receiver.accepted(2)] == expected


def test_a_failure_shows_no_secret_of_the_url(store, delivering, caplog):
    caplog.set_level(logging.DEBUG, "platewatch")
    with Receiver(RESET, answer=500) as receiver:
        urls = [receiver.url, f"http://127.0.0.1:{free_port()}/hook"]
        urls = [url.replace("//", "//me:marker@") + "/marker?key=marker" for url in urls]
        with delivering(webhooks=[{"url": url} for url in urls]) as deliveries:
            record(store, seen())
            wait_until(lambda: all(health.failures >= 2 for health in deliveries.health()))
    assert "answered 500" in str(deliveries.health())
    assert "marker" not in caplog.text + str(deliveries.health())


@pytest.mark.services
def test_https_needs_a_trusted_certificate(store, delivering, certificate):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    with Receiver(tls=tls) as receiver:
        trusting = {"name": "trusting", "url": receiver.url, "ca_file": certificate}
        with delivering(webhooks=[{"url": receiver.url}, trusting]) as deliveries:
            record(store, seen())
            assert "CERTIFICATE_VERIFY_FAILED" in wait_until(lambda: deliveries.health()[0].error)
            assert receiver.texts(1) == ["AB12CDE"]


@pytest.mark.parametrize(
    ("webhooks", "message"),
    [
        ([{"url": "127.0.0.1/hook"}], "valid URL"),
        ([{"url": "http://127.0.0.1", "secret": "hunter2"}], "base64"),
        ([{"url": "http://127.0.0.1", "headers": {"X-Key": "a\r\nHost: b"}}], "one line"),
        ([{"url": "http://me:12/34@127.0.0.1"}], "percent-encode"),
        ([{"url": "http://127.0.0.1", "lists": []}], "lists is empty"),
        ([{"url": "http://127.0.0.1", "lists": ""}], "lists is empty"),
        ([{"url": "http://127.0.0.1", "lists": [" "]}], "lists is empty"),
        ([{"url": "http://127.0.0.1", "cameras": []}], "cameras is empty"),
        ([{"url": "http://127.0.0.1"}] * 2, "its own name"),
    ],
)
def test_a_webhook_that_could_not_work_is_refused_at_the_start(webhooks, message):
    with pytest.raises(UsageError, match=message):
        load_settings(webhooks=webhooks)
