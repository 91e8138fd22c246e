import pytest

from platewatch.app.settings.cameras import CameraConfig
from tests.support.fuzzing import confined_cameras, fuzz
from tests.support.server import running_service

FIXED_PATHS = {"/v1/plates", "/v1/plates.csv", "/v1/plates/{id}", "/v1/recognize", "/v1/cameras"}


def test_the_spec_describes_every_route_with_examples(tmp_path):
    with running_service(tmp_path) as server:
        spec = server.get("/openapi.json")
    operations = [operation for path in spec["paths"].values() for operation in path.values()]
    assert FIXED_PATHS | {"/healthz", "/metrics"} <= set(spec["paths"])
    assert [op["operationId"] for op in operations if not op.get("description")] == []
    assert len({op["operationId"] for op in operations}) == len(operations)
    assert spec["paths"]["/v1/plates"]["get"]["security"] == [{"token": []}]
    assert spec["components"]["schemas"]["PassShape"]["properties"]["text"]["examples"]


def test_fuzzed_cameras_are_confined():
    with confined_cameras() as stand_in:
        config = CameraConfig(name="any", source="rtsp://user:secret@camera.invalid:554/1")
        assert config.source.address == stand_in


@pytest.mark.services
def test_schemathesis_finds_no_server_error(tmp_path):
    run = fuzz(tmp_path, "--phases=examples,fuzzing", "--max-examples=10", "--seed=1")
    assert run.returncode == 0, run.stdout + run.stderr
