import pytest

from tests.app.api.access.people import TOKEN, quick_hashes
from tests.support.postgres import PostgresServer
from tests.support.server import running_service


@pytest.fixture(scope="package", autouse=True)
def _quick_hashes():
    with quick_hashes():
        yield


@pytest.fixture(scope="package")
def postgres():
    with PostgresServer() as server:
        yield server


@pytest.fixture(scope="package")
def _two_processes(postgres, tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("two"), {"database": postgres.new_database()}
    with (
        running_service(folder, token=TOKEN, **settings) as one,
        running_service(folder, token=TOKEN, **settings) as other,
    ):
        yield one, other


@pytest.fixture(scope="package")
def _one_process(tmp_path_factory):
    with running_service(tmp_path_factory.mktemp("one"), token=TOKEN) as server:
        yield server, server


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.services)])
def pair(request):
    """Two services that share nothing but PostgreSQL, or one on SQLite twice. Tests share them."""
    return request.getfixturevalue(
        "_one_process" if request.param == "sqlite" else "_two_processes"
    )


@pytest.fixture
def server(_one_process):
    return _one_process[0]
