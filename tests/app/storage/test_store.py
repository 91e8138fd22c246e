import stat
import traceback

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from platewatch.app.errors import UsageError
from platewatch.app.settings.cameras import CameraConfig
from platewatch.app.settings.storage import StorageSettings
from platewatch.app.storage.database import connect
from platewatch.app.storage.database.base import Scope
from platewatch.app.storage.database.tables import Counter, metadata
from platewatch.app.storage.errors import NameTakenError, StoreError
from platewatch.app.storage.store import Store
from platewatch.app.storage.transfer import define_every_table
from platewatch.pipeline.errors import PlatewatchError
from tests.support.passes import record, seen
from tests.support.waiting import free_port


def test_the_migrations_make_the_tables_that_the_code_expects(store):
    define_every_table()
    with store.database.read() as connection:
        options = {"version_table": connect.VERSION_TABLE}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, metadata) == []
        assert {counter.read(connection) for counter in Counter} == {0}


def test_a_database_from_a_newer_release_is_refused(settings):
    with Store(settings) as store, store.database.write(Scope.PASSES) as connection:
        connection.exec_driver_sql(f"UPDATE {connect.VERSION_TABLE} SET version_num = '99'")
    for _ in range(2):  # and the refusal leaves no lock behind
        with pytest.raises(StoreError, match=r"newer release \(format 99"):
            Store(settings)


def test_a_data_folder_has_one_user_at_a_time(tmp_path):
    by_folder = StorageSettings(data_dir=tmp_path)
    by_url = StorageSettings(database=f"sqlite:///{tmp_path}/platewatch.db")
    with Store(by_folder), pytest.raises(StoreError, match="in use by another platewatch"):
        Store(by_url)
    Store(by_url).close()


def test_the_files_are_private(tmp_path):
    folder = tmp_path / "new 100% ü?"
    with Store(StorageSettings(data_dir=folder)) as store:
        record(store, seen())
        modes = {stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.iterdir()]}
    assert modes == {0o700, 0o600}


def test_a_wrong_file_or_folder_is_named_and_left_alone(tmp_path):
    path = tmp_path / "platewatch.db"
    path.write_text("a shopping list\n" * 100)
    with pytest.raises(StoreError, match=r"platewatch\.db: file is not a database"):
        Store(StorageSettings(data_dir=tmp_path))
    with pytest.raises(StoreError, match=r"platewatch\.db.*(exists|directory)"):
        Store(StorageSettings(data_dir=path))
    assert path.read_text() == "a shopping list\n" * 100


@pytest.mark.parametrize("url", ["mysql://u:MARKER@127.0.0.1/db", "u:MARKER", "sqlite://"])
def test_a_url_of_another_kind_is_refused(url):
    with pytest.raises(UsageError, match="postgresql://") as raised:
        Store(StorageSettings(database=url))
    assert "MARKER" not in str(raised.value)


@pytest.mark.services
@pytest.mark.parametrize(
    "url",
    [
        "postgresql://platewatch:MARKER@127.0.0.1:{live}/postgres",
        "postgres://platewatch:a@MARKER/#?%@127.0.0.1:{live}/postgres",
        "postgresql://platewatch:MARKER@127.0.0.1:{dead}/postgres",
        "postgresql://platewatch@127.0.0.1:{live}/postgres?password=a@MARKER",
        "postgresql://platewatch:MARKER/postgres",
    ],
)
def test_no_failure_to_connect_shows_the_password(postgres, url):
    settings = StorageSettings(database=url.format(live=postgres.port, dead=free_port()))
    with pytest.raises(PlatewatchError, match=r"authentication|refused|not a URL") as raised:
        Store(settings)
    assert "MARKER" not in "".join(traceback.format_exception(raised.value)) + repr(settings)


def test_cameras_keep_their_ids_and_passwords(store):
    gate = CameraConfig(name="gate", source="rtsp://admin:p@ss@127.0.0.1/main", rotation=90)
    yard = gate.model_copy(update={"name": "yard"})
    id = store.cameras.add(gate)
    assert store.cameras.update(id, gate) and store.cameras.update(id, yard)
    assert store.cameras.all()[id].reveal() == yard.reveal()
    with pytest.raises(NameTakenError):
        store.cameras.add(yard)
    assert store.cameras.remove(id)
    assert not store.cameras.remove(id) and not store.cameras.update(id, gate)


def test_a_view_and_a_report_replace_the_earlier_ones(store):
    for number in (1, 2):
        store.cameras.set_view("gate", {"rotation": number})
        store.cameras.report({"gate": {"fps": number}, f"yard{number}": {}})
    store.cameras.report({})
    assert store.cameras.views() == {"gate": {"rotation": 2}}
    assert store.cameras.reports(max_age_s=600) == {"gate": {"fps": 2}, "yard1": {}, "yard2": {}}
    assert store.cameras.reports(max_age_s=0) == {}


def test_a_bookmark_lasts(settings):
    with Store(settings) as store:
        store.rules.decisions.start_place("webhook", 5)
    with Store(settings) as store:
        assert store.rules.decisions.places(["webhook", "mqtt"]) == {"webhook": 5}
