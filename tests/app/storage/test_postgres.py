"""Each `Store` here has its own connections, as another process would."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from platewatch.app.lists.matcher import Matcher
from platewatch.app.settings.storage import StorageSettings
from platewatch.app.storage.errors import StoreUnavailableError
from platewatch.app.storage.passes import backlog
from platewatch.app.storage.passes.recorder import Recorder
from platewatch.app.storage.store import Store
from tests.support.passes import PICTURES, left, record, seen
from tests.support.waiting import wait_until

pytestmark = pytest.mark.services


@pytest.fixture
def stores(postgres):
    settings = StorageSettings(database=postgres.emptied_database())
    with ExitStack() as stack:
        # Opened one by one: Alembic can't migrate on two threads of one process.
        yield [stack.enter_context(Store(settings)) for _ in range(3)]


def once_reachable(call):
    def attempt():
        with suppress(StoreUnavailableError):
            return call()

    return wait_until(attempt)


def test_a_reader_skips_nothing_among_concurrent_writers(stores, monkeypatch):
    monkeypatch.setattr(backlog, "BATCH_MESSAGES", 1)
    follower, seqs = stores[0].feed.follow(), []
    with ThreadPoolExecutor() as pool:
        for store in stores[1:] * 2:
            pool.submit(record, store, *(seen() for _ in range(25)))
        wait_until(lambda: seqs.extend(event.seq for event in follower.next(1)) or len(seqs) >= 100)
    assert seqs == list(range(1, 101))


def test_another_process_wakes_a_follower_even_after_a_restart(stores, postgres):
    postgres.stop()
    postgres.start()
    follower = stores[0].feed.follow()
    assert follower.next(0) == []
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(wait_until, lambda: follower.next(timeout_s=60))
        record(stores[1], seen())
        assert [event.seq for event in waiting.result(timeout=30)] == [1]


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_restart_under_load_loses_and_repeats_nothing(stores, postgres, end, monkeypatch):
    monkeypatch.setattr(backlog, "BATCH_MESSAGES", 4)
    store = stores[0]
    recorder = Recorder(store, Matcher(store.lists))
    messages = [m for _ in range(150) for first in [seen()] for m in (first, left(first))]
    for message in messages[:-2]:
        recorder.submit(message)
    recorder.start()
    wait_until(store.log.newest_seq)
    getattr(postgres, end)()
    for message in messages[-2:]:
        recorder.submit(message)
    assert "PostgreSQL" in wait_until(lambda: recorder.health().error)
    postgres.start()
    assert recorder.flush(60)
    recorder.stop()
    stored = [(event.type, event.pass_.id) for event in store.log.read(0)]
    assert stored == [(message.type, message.pass_.id) for message in messages]
    assert store.picture_bytes() == 150 * len(PICTURES.plate + PICTURES.frame)
    assert recorder.health().error is None


def test_a_lease_has_one_holder_until_it_is_released_or_its_holder_is_gone(stores):
    first, second, third = (store.database for store in stores)
    assert first.hold_lease("gate") and first.hold_lease("gate")
    assert not second.hold_lease("gate") and second.hold_lease("yard")
    first.release_lease("gate")
    assert second.hold_lease("gate") and not first.hold_lease("gate")
    stores[1].close()
    assert wait_until(lambda: third.hold_lease("gate"))


def test_a_holder_learns_that_a_restart_cost_it_the_lease(stores, postgres):
    first, second, _ = (store.database for store in stores)
    assert first.hold_lease("gate")
    postgres.stop()
    with pytest.raises(StoreUnavailableError):
        second.hold_lease("gate")
    postgres.start()
    assert once_reachable(lambda: second.hold_lease("gate"))
    with suppress(StoreUnavailableError):
        assert not first.hold_lease("gate")
    assert not first.hold_lease("gate")
