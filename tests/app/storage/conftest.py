"""Every test that takes `settings` or `store` runs on SQLite and on PostgreSQL."""

import pytest

from platewatch.app.settings.storage import StorageSettings
from platewatch.app.storage.search import index
from platewatch.app.storage.store import Store
from tests.support.postgres import PostgresServer


@pytest.fixture(scope="package")
def postgres():
    with PostgresServer() as server:
        yield server


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.services)])
def settings(request, tmp_path):
    if request.param == "sqlite":
        return StorageSettings(data_dir=tmp_path / "data")
    return StorageSettings(database=request.getfixturevalue("postgres").emptied_database())


@pytest.fixture
def store(settings):
    with Store(settings) as store:
        yield store


@pytest.fixture
def small_index(monkeypatch):
    """So that a few hundred passes fill several spans and blocks."""
    monkeypatch.setattr(index, "SPAN_PASSES", 16)
    monkeypatch.setattr(index, "BLOCK_PASSES", 64)
    monkeypatch.setattr("platewatch.app.storage.search.matching.BATCH_PASSES", 4)
    monkeypatch.setattr("platewatch.app.storage.passes.maintenance.PAUSE_S", 0)
