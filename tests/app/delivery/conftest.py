import subprocess
from contextlib import contextmanager

import pytest

from platewatch.app.delivery import commands, deliveries, dispatcher, outbox
from platewatch.app.delivery.deliveries import Deliveries
from platewatch.app.delivery.senders import http
from platewatch.app.lists.entries import Entry, ListKind
from platewatch.app.rules.rule import Rule
from platewatch.app.settings.root import Settings
from platewatch.app.storage.store import Store
from tests.support.tiers import need_program
from tests.support.waiting import wait_until


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(deliveries, "TEND_INTERVAL_S", 0.05)
    monkeypatch.setattr(dispatcher, "IDLE_S", 0.1)
    for module in (commands, outbox):
        monkeypatch.setattr(module, "FIRST_PAUSE_S", 0.01)
        monkeypatch.setattr(module, "LONGEST_PAUSE_S", 0.1)
    monkeypatch.setattr(outbox, "LONGEST_URGENT_PAUSE_S", 0.1)
    monkeypatch.setattr(http, "THROTTLED_S", 0.01)


@pytest.fixture
def store(tmp_path):
    with Store(Settings(data_dir=tmp_path / "data")) as opened:
        yield opened


@pytest.fixture
def delivering(store):
    @contextmanager
    def running(cameras=(), store=store, parking=(), **settings):
        started = Deliveries(Settings(**settings), store, lambda: list(cameras), *parking)
        started.start()
        try:
            yield started
        finally:
            started.stop()

    return running


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """A PEM file with a self-signed certificate for 127.0.0.1, and its key."""
    path = tmp_path_factory.mktemp("tls") / "loopback.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = [
        "-addext",
        "subjectAltName=IP:127.0.0.1",
        "-keyout",
        "/dev/stdout",
        "-out",
        "/dev/stdout",
    ]
    command = [need_program("openssl"), *options.split(), *files]
    path.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
    return path


@pytest.fixture
def residents(store):
    store.lists.create("residents", near_matches=False)
    return store.lists.add("residents", Entry("AB12CDE", "Flat 4"))


@pytest.fixture
def blocked(store):
    store.lists.create("blocked", kind=ListKind.BLOCK)
    store.lists.add("blocked", Entry("AB12CDE", "Unpaid"))


@pytest.fixture
def add_rule(store):
    """A rule that calls a URL, unless it is told what to `do`."""

    def add(url=None, name="open", store=store, http=None, **fields):
        do = {"http": {"method": "GET", "url": url} | (http or {})}
        rule = Rule.model_validate({"name": name, "when": {}, "do": do} | fields)
        when = store.names.directory().pinned(rule.when)
        return store.rules.create(rule.model_copy(update={"when": when}))

    return add


@pytest.fixture
def decided(store):
    """What is shown on a pass, once all has been sent."""

    def summaries(message, store=store):
        def settled():
            decisions = store.rules.decisions.of_pass(message.pass_.id)
            return (
                all(each.outcome not in ("sending", "waiting") for each in decisions) and decisions
            )

        return [decision.summary for decision in wait_until(settled)]

    return summaries
