from contextlib import ExitStack

import pytest

from platewatch.app.delivery import courier, outbox
from platewatch.app.passes.records import Event, EventKind
from platewatch.app.settings.root import Settings
from platewatch.app.storage.errors import StoreFullError
from platewatch.app.storage.store import Store
from tests.app.delivery.receiver import Receiver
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


def test_an_event_that_is_never_accepted_is_given_up(store, delivering, monkeypatch):
    monkeypatch.setattr(courier, "GIVE_UP_AFTER_S", 0.3)
    with (
        Receiver(answer=400) as receiver,
        delivering(webhooks=[{"url": receiver.url}]) as deliveries,
    ):
        record(store, seen("REFUSED"))
        wait_until(lambda: deliveries.health()[0].skipped == 1)
        monkeypatch.setattr(courier, "GIVE_UP_AFTER_S", 3600)
        receiver.answer = 200
        record(store, seen("NEXT"))
        assert receiver.texts(1) == ["NEXT"]


def test_a_pass_deleted_while_it_waited_is_not_sent(store, delivering, monkeypatch):
    monkeypatch.setattr(outbox, "RECHECK_AFTER_S", 0)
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
    monkeypatch.setattr(store.log, "set_bookmark", refuse)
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
        wait_until(lambda: one.log.bookmark(standby.health()[0].name) == 3)
        postgres.stop()
        postgres.start()
        record(one, seen("FOURTH"))
        assert receiver.texts(4) == ["FIRST", "SECOND", "THIRD", "FOURTH"]
