import subprocess
from contextlib import contextmanager

import pytest

from platewatch.app.delivery import courier
from platewatch.app.delivery.deliveries import Deliveries
from platewatch.app.lists.entries import Entry
from platewatch.app.settings.root import Settings
from platewatch.app.storage.store import Store
from tests.support.tiers import need_program


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(courier, "IDLE_S", 0.05)
    monkeypatch.setattr(courier, "FIRST_PAUSE_S", 0.01)
    monkeypatch.setattr(courier, "LONGEST_PAUSE_S", 0.1)
    monkeypatch.setattr(courier, "LONGEST_PAUSE_AT_A_GATE_S", 0.1)


@pytest.fixture
def store(tmp_path):
    with Store(Settings(data_dir=tmp_path / "data")) as opened:
        yield opened


@pytest.fixture
def delivering(store):
    @contextmanager
    def running(cameras=(), store=store, **settings):
        deliveries = Deliveries(Settings(**settings), store, lambda: list(cameras))
        deliveries.start()
        try:
            yield deliveries
        finally:
            deliveries.stop()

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
    store.lists.add("residents", Entry("AB12CDE", "Flat 4"))
