import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest
from sqlalchemy import event as sql_event

from platewatch.app.clock import Clock
from platewatch.app.delivery.senders import http
from platewatch.app.lists.entries import Entry, ListKind
from platewatch.app.passes.records import Event, EventKind, Facet
from platewatch.app.rules.rule import Standing
from platewatch.app.settings.root import Settings
from platewatch.app.storage.errors import StoreDamagedError, StoreFullError
from platewatch.app.storage.names import Named
from platewatch.app.storage.store import Store
from platewatch.app.storage.transfer import back_up
from platewatch.pipeline.video.passes import Direction
from tests.app.delivery import kills
from tests.app.delivery.receiver import (
    BARE_OK,
    HANG,
    PASSWORD,
    RESET,
    TRICKLED_BODY,
    TRICKLED_HEAD,
    USER,
    Receiver,
)
from tests.support.passes import left, record, seen
from tests.support.postgres import PostgresServer
from tests.support.waiting import free_port, wait_until

RESIDENTS = {"lists": ["residents"]}
PERHAPS = "perhaps opened: residents, Flat 4"
OPENED = "opened: residents, Flat 4, relay answered 204"


def gate(relay, **more):
    return [{"name": "gate", "url": relay.url, "lists": "residents"} | more]


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


def test_a_relay_that_answers_oddly_is_called_once_for_each_car(
    store, delivering, residents, decided, monkeypatch
):
    monkeypatch.setattr(http, "TIMEOUT_S", 1.5)
    shown = {
        303: f"{PERHAPS}, relay answered 303, and redirects are not followed",
        422: "not opened: relay answered 422",
        500: "not opened: relay answered 500",
        410: "not opened: relay answered 410",
        BARE_OK: f"{PERHAPS}, it hung up, or its answer was not HTTP",
        RESET: f"{PERHAPS}, it hung up, or its answer was not HTTP",
        HANG: f"{PERHAPS}, no answer in 1.5 s",
        TRICKLED_HEAD: f"{PERHAPS}, no answer in 1.5 s",
        TRICKLED_BODY: "opened: residents, Flat 4, relay answered 200",
        204: OPENED,
    }
    cars = [seen() for _ in shown]
    with Receiver(*shown) as relay, delivering(webhooks=gate(relay)):
        for count, car in enumerate(cars, 1):
            record(store, car, left(car))
            wait_until(lambda count=count: len(relay.requests) >= count)
        assert [decided(car) for car in cars] == [[summary] for summary in shown.values()]
    assert [r.event["plate"]["id"] for r in relay.requests] == [str(c.pass_.id) for c in cars]


def test_the_next_resident_does_not_wait_for_a_call_that_hangs(
    store, delivering, residents, decided, monkeypatch
):
    monkeypatch.setattr(http, "TIMEOUT_S", 3600)
    monkeypatch.setattr("platewatch.app.delivery.deliveries.STOP_WAIT_S", 0.5)
    with Receiver(HANG) as relay, delivering(webhooks=gate(relay)):
        record(store, first := seen())
        wait_until(lambda: relay.requests)
        record(store, second := seen())
        assert decided(second) == [OPENED]
    with delivering():
        assert decided(first)[0].endswith("the service stopped while sending")


@pytest.mark.parametrize("login", ["Basic", "MD5", "SHA-256"])
def test_a_login_in_the_url_is_given_as_the_relay_asks(
    store, delivering, residents, add_rule, decided, login
):
    with Receiver(login=login) as relay, delivering():
        url = relay.origin.replace("//", f"//{USER}:{PASSWORD}@") + "/relay/0?turn=on&plate={text}"
        add_rule(url, when=RESIDENTS)
        record(store, car := seen())
        assert decided(car) == [OPENED]
    [call] = relay.requests
    assert (call.method, call.path, call.body) == ("GET", "/relay/0?turn=on&plate=AB12CDE", b"")
    assert relay.turned_away == [None]


def test_a_webhook_answers_digest_and_a_wrong_password_is_named(
    store, delivering, residents, add_rule, decided
):
    with Receiver(login="SHA-256") as relay:
        url = relay.url.replace("//", f"//{USER}:{quote(PASSWORD, safe='')}@")
        add_rule(relay.url, http={"username": USER, "password": "wrong"})
        with delivering(webhooks=gate(relay, url=url)):
            record(store, car := seen())
            refusal = "not opened: relay answered 401: check the user name and password"
            assert decided(car) == [refusal, OPENED]


def test_a_command_that_never_left_is_sent_when_the_relay_is_back(
    store, delivering, residents, add_rule, decided
):
    add_rule(f"http://127.0.0.1:{(port := free_port())}/", when=RESIDENTS)
    with delivering() as deliveries:
        record(store, car := seen())
        assert wait_until(deliveries.problems) == [
            "delivery to rule open: cannot connect: Connection refused"
        ]
        with Receiver(port=port) as relay:
            assert decided(car) == [OPENED]
        assert (len(relay.requests), deliveries.problems()) == (1, [])


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda store, entry: store.lists.remove("residents", entry.id), "not on its lists"),
        (lambda store, _: store.lists.add("no", Entry("AB12CDE")), "on the block list no"),
        (lambda store, _: store.rules.delete("open"), "the rule was changed"),
    ],
)
def test_a_retry_stops_when_the_car_may_no_longer_enter(
    store, delivering, residents, add_rule, decided, change, why
):
    store.lists.create("no", kind=ListKind.BLOCK)
    add_rule(f"http://127.0.0.1:{free_port()}/", when=RESIDENTS)
    with delivering() as deliveries:
        record(store, car := seen())
        wait_until(deliveries.problems)
        change(store, residents)
        assert decided(car) == [f"not opened: cannot connect: Connection refused, and then: {why}"]


def test_a_command_is_never_sent_late(store, delivering, add_rule, decided):
    add_rule(f"http://127.0.0.1:{free_port()}/", max_age_s=2)
    with delivering():
        record(store, stale := seen(time_s=time.time() - 3), unlucky := seen())
        assert decided(stale) == ["not opened: too late, as the event was over 2 s old"]
        assert decided(unlucky)[0].startswith(
            ("not opened: cannot connect", "not opened: too late")
        )


def test_a_blocked_plate_opens_no_gate_unless_that_is_asked_for(
    store, delivering, residents, blocked, add_rule, decided
):
    store.lists.create("older", kind=ListKind.WATCH)
    store.lists.add("older", Entry("AB12CDE"))
    with Receiver() as relay:
        add_rule(f"{relay.origin}/a", "a", when=RESIDENTS)
        add_rule(f"{relay.origin}/b", "b", when={"lists": ["older"]})
        add_rule(f"{relay.origin}/c", "c")
        add_rule(f"{relay.origin}/exit", "exit", when={"even_if_blocked": True})
        add_rule(f"{relay.origin}/siren", "siren", when={"lists": ["blocked"]})
        with delivering(webhooks=gate(relay, lists="older")):
            record(store, car := seen())
            summaries = decided(car)
    assert sorted(request.path for request in relay.requests) == ["/exit", "/siren"]
    assert summaries.count("not opened: on the block list blocked") == 4
    assert "sent: blocked, Unpaid, relay answered 204" in summaries


def test_each_car_that_is_not_let_in_is_told_why(store, delivering, residents, add_rule, decided):
    store.lists.add("residents", Entry("OLD1", valid_until=datetime.now(UTC) - timedelta(days=1)))
    cars = {
        "not on its lists": seen("XY99ZZZ"),
        "expired": seen("OLD1"),
        "the read is not sure enough": seen(confidence=0.5, direction=Direction.APPROACHING),
        "not going its way": seen(direction=Direction.RECEDING),
    }
    when = RESIDENTS | {"min_confidence": 0.9, "directions": ["approaching"]}
    with Receiver() as relay, delivering():
        add_rule(relay.url, when=when)
        record(store, *cars.values())
        assert [decided(car) for car in cars.values()] == [[f"not opened: {why}"] for why in cars]
    assert relay.requests == []


def test_hours_open_no_gate_while_the_clock_is_wrong(
    store, delivering, add_rule, decided, monkeypatch
):
    monkeypatch.setattr(Clock, "problem", "the clock has jumped back by 60 minutes")
    with Receiver() as relay, delivering():
        add_rule(f"{relay.origin}/day", "day", when={"hours": ["Mon-Sun"], "time_zone": "UTC"})
        add_rule(f"{relay.origin}/always", "always")
        record(store, car := seen())
        assert "the clock has jumped" in decided(car)[1]
    assert [request.path for request in relay.requests] == ["/always"]


def test_a_pause_outlasts_a_restart_and_follows_only_a_real_opening(
    store, delivering, add_rule, decided
):
    with Receiver(500) as relay:
        add_rule(relay.url + "?plate={text}", when={"pause_s": 600})
        with delivering():
            for _ in range(2):
                record(store, car := seen())
                decided(car)
        with delivering():
            record(store, again := seen(), other := seen("XY99ZZZ"), twice := seen("XY99ZZZ"))
            assert decided(again) == decided(twice) == ["not opened: within its pause of 600 s"]
            decided(other)
    assert [r.query["plate"] for r in relay.requests] == ["AB12CDE", "AB12CDE", "XY99ZZZ"]


def test_two_rules_for_one_relay_call_it_once(store, delivering, residents, add_rule, decided):
    with Receiver() as relay, delivering():
        add_rule(relay.url, "residents", when=RESIDENTS)
        add_rule(relay.url, "visitors")
        record(store, car := seen())
        assert decided(car) == [OPENED, "not repeated: the rule residents sent the same command"]
    assert len(relay.requests) == 1


def test_a_rule_acts_only_while_it_is_on(store, delivering, add_rule, decided):
    def turn(enabled):
        store.rules.change("open", lambda rule: rule.model_copy(update={"enabled": enabled}))

    record(store, seen("BEFORE"))
    with Receiver() as relay, delivering():
        add_rule(relay.url + "?plate={text}")
        record(store, first := seen("FIRST"))
        decided(first)
        turn(False)
        record(store, seen("OFF"))
        turn(True)
        record(store, last := seen("LAST"))
        decided(last)
    assert [request.query["plate"] for request in relay.requests] == ["FIRST", "LAST"]


def test_references_outlast_a_rename_and_one_to_nothing_is_a_problem(
    store, delivering, residents, add_rule, decided
):
    store.names.note(Facet.CAMERA, [Named("gate", "gate")])
    with Receiver() as relay:
        add_rule(f"{relay.origin}/rule", when=RESIDENTS | {"cameras": ["GATE"]})
        typo = {"name": "typo", "url": relay.url, "lists": "resdents"}
        with delivering(webhooks=[*gate(relay, cameras="gate"), typo]) as deliveries:
            store.names.note(Facet.CAMERA, [Named("gate", "north")])
            store.lists.change("residents", new_name="tenants")
            record(store, car := replace(seen(), camera="north"))
            assert decided(car) == [OPENED.replace("residents", "tenants")] * 2
            assert deliveries.problems() == ["webhook typo: there is no list named 'resdents'"]
            store.lists.delete("tenants")
            wait_until(lambda: len(deliveries.problems()) == 3)
            assert "rule open: its list 'tenants' was deleted" in deliveries.problems()


@pytest.mark.parametrize("error", [StoreFullError("full"), StoreDamagedError("damaged")])
def test_the_gate_opens_once_when_nothing_can_be_stored(
    store, delivering, residents, add_rule, decided, monkeypatch, error
):
    record(store, car := seen())
    pass_ = store.passes.get(car.pass_.id)
    with Receiver() as relay:
        add_rule(relay.url, when=RESIDENTS | {"pause_s": 60})
        with delivering(), monkeypatch.context() as broken:
            broken.setattr(store.database, "writing", raising(error))
            if isinstance(error, StoreDamagedError):
                broken.setattr(store.database, "read", raising(error))
            store.feed.publish_unstored(Event(EventKind.SEEN, pass_) for _ in range(2))
            relay.accepted(1)
            broken.undo()
            wait_until(lambda: len(decided(car)) == 2)
            assert decided(car) == [OPENED, "not opened: within its pause of 60 s"]
    assert len(relay.requests) == 1


def test_a_command_that_could_not_be_recorded_is_not_repeated_by_a_restart(
    store, delivering, add_rule, decided, monkeypatch
):
    with Receiver() as relay:
        add_rule(relay.url)
        with monkeypatch.context() as full:
            for write in ("claim", "save"):
                full.setattr(store.rules.decisions, write, raising(StoreFullError("full")))
            with delivering():
                record(store, car := seen())
                relay.accepted(1)
        with delivering():
            assert decided(car) == ["not opened: the service was restarting"]
    assert len(relay.requests) == 1


def test_a_car_park_that_is_full_or_unreadable_keeps_its_gate_shut(
    store, delivering, add_rule, decided
):
    def standing(event):
        known = {"FULL1": Standing(full="park"), "IN2": Standing(inside="park"), "NEW3": Standing()}
        return known.get(event.pass_.plate.text) or raising(StoreDamagedError("damaged"))()

    with Receiver() as relay, delivering(parking=[standing]):
        add_rule(relay.url, when={"unless_full": True, "unless_inside": True})
        record(store, *(cars := [seen(text) for text in ("FULL1", "IN2", "NEW3", "ANY4")]))
        assert [decided(car)[0] for car in cars] == [
            "not opened: park is full",
            "not opened: already inside park",
            "opened: relay answered 204",
            "not opened: the car park's count can't be read",
        ]


def test_kills_and_a_faulty_relay_repeat_no_call_and_hide_no_miss(tmp_path):
    found = kills.run(
        {"data_dir": str(tmp_path)}, arrivals=30, kills=2, answers=kills.QUICK_ANSWERS
    )
    assert found.faults == 0, found
    assert found.outcomes["done", 1] > 0


def test_a_camera_outage_fires_a_rule(store, delivering, add_rule):
    store.names.note(Facet.CAMERA, [Named("1", "gate"), Named("2", "yard")])
    with Receiver() as receiver, delivering():
        when = {"types": ["problem"], "cameras": ["gate"]}
        add_rule(receiver.url + "?camera={camera}&what={summary}", when=when)
        for id, name in (("2", "yard"), ("1", "gate")):
            facts = {"detail": f"camera {name}: offline", "camera": name}
            store.log.append(Event(EventKind.PROBLEM, None, facts, Facet.CAMERA.tags(id, name)))
        receiver.accepted(1)
    [request] = receiver.requests
    assert request.query == {"camera": "gate", "what": "Problem: camera gate: offline"}


def test_other_rules_cost_no_thread_and_no_query(store, delivering, residents, add_rule, decided):
    def cost():
        queries = []

        def count(_connection, _cursor, statement, *_):
            if threading.current_thread().name == "rules":
                queries.append(statement)

        with delivering():
            sql_event.listen(store.database._engine, "before_cursor_execute", count)
            record(store, car := seen())
            assert decided(car) == [OPENED]
            sql_event.remove(store.database._engine, "before_cursor_execute", count)
            return sum("decisions" in query for query in queries), threading.active_count()

    with Receiver() as relay:
        add_rule(relay.url, when=RESIDENTS | {"pause_s": 0.001})
        queries, threads = cost()
        for number in range(60):
            when = {"text": f"OTHER{number}", "pause_s": 5}
            add_rule(relay.url, f"other {number}", when=when, mode=("log", "command")[number % 2])
        more_queries, more_threads = cost()
    assert more_queries == queries
    assert more_threads < threads + 10


@pytest.mark.services
def test_of_several_processes_one_sends_each_command(tmp_path, delivering, add_rule, decided):
    with PostgresServer() as postgres, Receiver() as relay, ExitStack() as stack:
        settings = Settings(database=postgres.new_database(), data_dir=tmp_path)
        stores = [stack.enter_context(Store(settings)) for _ in range(3)]
        for each in stores:
            stack.enter_context(delivering(store=each))
        add_rule(relay.url + "?plate={text}", store=stores[0], when={"pause_s": 60})
        cars = [seen(f"CAR{number % 10}") for number in range(20)]
        for number, car in enumerate(cars):
            record(stores[number % 3], car)
        assert [len(decided(car, stores[1])) for car in cars] == [1] * 20
        back_up(stores[0].database, tmp_path / "backup", lambda *_: None)
        with Store(Settings(data_dir=tmp_path / "backup")) as restored:
            assert restored.rules.get("open").rule == stores[0].rules.get("open").rule
            assert decided(cars[0], restored) == decided(cars[0], stores[0])
    assert sorted(r.query["plate"] for r in relay.requests) == [f"CAR{n}" for n in range(10)]
