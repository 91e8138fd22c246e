import time
from contextlib import ExitStack
from email.utils import formatdate, parsedate_to_datetime

import pytest

from platewatch.app.delivery import outbox
from platewatch.app.delivery.senders import http
from platewatch.app.passes.records import Event, EventKind
from platewatch.app.settings.root import Settings
from platewatch.app.storage.errors import StoreFullError
from platewatch.app.storage.store import Store
from tests.app.delivery.receiver import TRICKLED_BODY, TRICKLED_HEAD, Receiver
from tests.support.passes import record, seen
from tests.support.postgres import PostgresServer
from tests.support.waiting import wait_until


def test_a_restart_sends_what_was_missed_and_nothing_twice(store, delivering):
    record(store, seen("HISTORY"))
    with Receiver(200, answer=500) as receiver:
        with delivering(webhooks=[{"url": receiver.url}]):
            record(store, seen("SENT"), seen("FAILED"))
            wait_until(lambda: len(receiver.requests) > 1)
        record(store, seen("WHILEDOWN"))
        receiver.answer = 200
        with delivering(webhooks=[{"url": receiver.url}]):
            assert receiver.texts(3) == ["SENT", "FAILED", "WHILEDOWN"]


def test_a_backlog_of_many_pages_arrives_whole(store, delivering):
    with (
        Receiver(answer=500) as receiver,
        delivering(webhooks=[{"url": receiver.url}]) as deliveries,
    ):
        record(store, *(seen(f"CAR{number}") for number in range(600)))
        wait_until(lambda: deliveries.health()[0].backlog == 600)
        receiver.answer = 200
        assert receiver.texts(600) == [f"CAR{number}" for number in range(600)]


def test_an_event_that_is_never_accepted_is_set_aside(store, delivering, monkeypatch):
    monkeypatch.setattr(outbox, "GIVE_UP_AFTER_S", 0.3)
    with (
        Receiver(answer=500) as receiver,
        delivering(webhooks=[{"url": receiver.url}]) as deliveries,
    ):
        record(store, seen("REFUSED"))
        wait_until(lambda: deliveries.health()[0].refused == 1)
        monkeypatch.setattr(outbox, "GIVE_UP_AFTER_S", 3600)
        receiver.answer = 200
        record(store, seen("NEXT"))
        assert receiver.texts(1) == ["NEXT"]


def test_a_pass_deleted_while_it_waited_is_not_sent(store, delivering, monkeypatch):
    private = seen("PRIVATE")
    with Receiver(answer=500) as receiver, delivering(webhooks=[{"url": receiver.url}]):
        record(store, seen("FIRST"), private, seen("LAST"))
        wait_until(lambda: receiver.requests)
        store.passes.delete(private.pass_.id)
        receiver.answer = 200
        assert receiver.texts(2) == ["FIRST", "LAST"]


def test_events_go_on_when_the_disk_is_full(store, delivering, monkeypatch):
    def refuse(*_):
        raise StoreFullError("the disk is full")

    record(store, message := seen())
    monkeypatch.setattr(store.database, "writing", refuse)
    with Receiver() as receiver, delivering(webhooks=[{"url": receiver.url}]):
        unstored = Event(EventKind.SEEN, store.passes.get(message.pass_.id))
        store.feed.publish_unstored([unstored])
        [request] = receiver.accepted(1)
    assert (request.event["seq"], request.event["stored"]) == (None, False)


@pytest.mark.services
def test_two_processes_on_postgresql_send_each_event_once(tmp_path, delivering):
    with PostgresServer() as postgres, Receiver() as receiver, ExitStack() as stack:
        settings = Settings(database=postgres.new_database(), data_dir=tmp_path)
        one, other = (stack.enter_context(Store(settings)) for _ in range(2))
        webhooks = [{"url": receiver.url}]
        with delivering(store=one, webhooks=webhooks):
            record(other, seen("FIRST"))
            receiver.accepted(1)
            standby = stack.enter_context(delivering(store=other, webhooks=webhooks))
            wait_until(lambda: standby.health()[0].state == "standby")
            record(other, seen("SECOND"))
            receiver.accepted(2)
        record(one, seen("THIRD"))
        receiver.accepted(3)
        wait_until(lambda: not one.rules.decisions.count_open())
        postgres.stop()
        postgres.start()
        record(one, seen("FOURTH"))
        assert receiver.texts(4) == ["FIRST", "SECOND", "THIRD", "FOURTH"]


@pytest.mark.parametrize("status", [400, 413, 422])
def test_a_refused_event_holds_no_other_back_and_can_be_sent_again(store, delivering, status):
    with Receiver(status) as archive:
        webhooks = [{"name": "archive", "url": archive.url}]
        with delivering(webhooks=webhooks):
            record(store, seen("REFUSED"), seen("NEXT"))
            assert archive.texts(1) == ["NEXT"]
        with delivering(webhooks=webhooks) as deliveries:
            [problem] = wait_until(deliveries.problems)
            assert problem.startswith("webhook archive has refused events")
            assert deliveries.send_again(deliveries.configured[0]) == 1
            assert archive.texts(2) == ["NEXT", "REFUSED"]
            assert deliveries.problems() == []


def test_after_a_410_nothing_is_sent_until_a_person_says_so(store, delivering):
    with Receiver(410) as archive, Receiver() as other:
        webhooks = [{"url": archive.url}, {"url": other.url}]
        with delivering(webhooks=webhooks) as deliveries:
            record(store, seen("FIRST"), seen("SECOND"))
            wait_until(lambda: deliveries.health()[0].halted)
        with delivering(webhooks=webhooks) as deliveries:
            record(store, seen("THIRD"))
            other.accepted(3)
            wait_until(lambda: deliveries.health()[0].backlog == 3)
            assert (len(archive.requests), "410" in deliveries.problems()[0]) == (1, True)
            deliveries.send_again(deliveries.configured[0])
            assert archive.texts(3) == ["FIRST", "SECOND", "THIRD"]


def test_retry_after_is_obeyed_as_seconds_or_as_a_date(store, delivering):
    date = formatdate(time.time() + 2.5, usegmt=True)
    with (
        Receiver((429, {"retry-after": "1"})) as limited,
        Receiver((503, {"retry-after": date})) as busy,
        delivering(webhooks=[{"url": limited.url}, {"url": busy.url}]),
    ):
        record(store, seen())
        busy.accepted(1)
        assert time.time() >= parsedate_to_datetime(date).timestamp()
        assert limited.accepted(1)[0].time_s - limited.requests[0].time_s >= 1


def test_an_answer_that_trickles_does_not_stop_the_target(store, delivering, monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT_S", 1)
    with (
        Receiver(TRICKLED_BODY, TRICKLED_HEAD) as archive,
        delivering(webhooks=[{"url": archive.url}]),
    ):
        record(store, seen("FIRST"), seen("SECOND"))
        archive.accepted(1)
    assert [request.event["seq"] for request in archive.requests][:3] == [1, 2, 2]


def test_a_rule_s_entries_wait_in_order_and_follow_its_new_address(
    store, delivering, add_rule, decided
):
    with Receiver(answer=503) as old, Receiver() as new, delivering():
        moved = add_rule(new.url, "model", http={"method": "POST"}, enabled=False).rule.do
        add_rule(old.url, mode="log", http={"method": "POST"})
        record(store, *(cars := [seen(f"CAR{number}") for number in range(5)]))
        wait_until(lambda: old.requests)
        store.rules.change("open", lambda rule: rule.model_copy(update={"do": moved}))
        assert new.texts(5) == [f"CAR{number}" for number in range(5)]
        assert decided(cars[4]) == ["sent: receiver answered 204"]


def test_a_place_kept_by_an_earlier_version_is_gone_on_from(store, delivering):
    record(store, seen("SENT"), seen("WAITING"))
    store.rules.decisions.start_place("webhook:archive", 1)
    with Receiver() as archive, delivering(webhooks=[{"name": "archive", "url": archive.url}]):
        assert archive.texts(1) == ["WAITING"]
