import json
import re

import pytest
from jsonschema import validate

from platewatch.app.settings.cameras import CameraConfig
from tests.support.fuzzing import confined_cameras, fuzz
from tests.support.server import receive, running_service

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


def test_the_spec_describes_what_the_websocket_sends(tmp_path):
    with running_service(tmp_path) as server, server.subscribe("after=99") as socket:
        spec, gap = server.get("/openapi.json"), receive(socket)
        server.record()
        messages = [gap, receive(socket), receive(socket)]
    assert [message["type"] for message in messages] == ["gap", "seen", "left"]
    for message in messages:
        validate(message, spec | {"$ref": "#/components/schemas/LiveMessage"})
    named = set(re.findall(r'"#/components/schemas/(.*?)"', json.dumps(spec)))
    assert named <= set(spec["components"]["schemas"])


def test_fuzzed_cameras_are_confined():
    with confined_cameras() as stand_in:
        config = CameraConfig(name="any", source="rtsp://user:secret@camera.invalid:554/1")
        assert config.source.address == stand_in


@pytest.mark.services
def test_schemathesis_finds_no_server_error(tmp_path):
    run = fuzz(tmp_path, "--phases=examples,fuzzing", "--max-examples=10", "--seed=1")
    assert run.returncode == 0, run.stdout + run.stderr
