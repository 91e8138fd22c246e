import socket
from uuid import uuid4

import pytest

from platewatch.app.errors import UsageError
from platewatch.app.service.registry import CameraFixedError, Origin
from platewatch.app.settings.cameras import CameraConfig
from platewatch.app.storage.errors import NameTakenError
from tests.support.server import running_service

ZONES = [{"id": uuid4(), "name": "entry", "polygon": [[0, 0], [1, 0], [1, 1]]}]


@pytest.fixture
def camera():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        source = f"rtsp://127.0.0.1:{reserved.getsockname()[1]}/1"
        yield lambda name, **fields: CameraConfig(name=name, source=source, **fields)


def test_cameras_of_every_origin_run_and_keep_their_ids(tmp_path, camera):
    sources = {"given": [camera("typed/1")], "cameras": [camera("filed")]}
    with running_service(tmp_path, **sources) as server:
        server.service.cameras.add(camera("added"))
        before = server.service.cameras.all()
    with running_service(tmp_path, **sources) as server:
        assert server.service.cameras.all() == before
        assert set(server.service.fleet.statuses()) == {camera.id for camera in before}
    assert [c.origin for c in before] == [Origin.SETTINGS, Origin.COMMAND_LINE, Origin.STORED]


def test_only_the_view_of_a_typed_camera_can_change_and_it_lasts(tmp_path, camera):
    sources = {"given": [camera("typed")], "cameras": [camera("filed")]}
    with running_service(tmp_path, **sources) as server:
        registry = server.service.cameras
        filed, typed = registry.all()
        registry.change(typed.id, camera("renamed", zones=ZONES))
        with pytest.raises(CameraFixedError, match="settings file"):
            registry.change(filed.id, camera("filed", zones=ZONES))
        with pytest.raises(CameraFixedError, match="command line"):
            registry.remove(typed.id)
        with pytest.raises(NameTakenError):
            registry.add(camera("filed"))
    with running_service(tmp_path, **sources) as server:
        assert server.service.cameras.get(typed.id).config == camera("typed", zones=ZONES)


def test_a_camera_that_moved_to_the_settings_does_not_run_twice(tmp_path, camera):
    with running_service(tmp_path) as server:
        stored = server.service.cameras.add(camera("gate"))
    with running_service(tmp_path, cameras=[camera("gate")]) as server:
        assert len(server.service.fleet.statuses()) == 1
        assert "already a camera" in server.service.supervisor.statuses()[stored.id].error
        assert server.service.cameras.remove(stored.id)


def test_an_unknown_region_stops_the_start_and_frees_the_folder(tmp_path, camera):
    wrong = running_service(tmp_path, cameras=[camera("gate", regions="atlantis")])
    with pytest.raises(UsageError, match=r"camera 'gate'.*atlantis"), wrong:
        pass
    with running_service(tmp_path) as server:
        assert server.get("/healthz")["status"] == "ok"
