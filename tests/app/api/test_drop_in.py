"""Other products' own clients, unmodified, against the real server."""

import shlex
from base64 import b64encode, encodebytes

import cv2
import pytest
from codeprojectai.core import CodeProjectAIException, process_image
from pyzm.ml.backends.alpr import AlprBackend
from pyzm.models.config import ModelConfig

from platewatch.app.api.drop_in import VEHICLE_TYPES
from platewatch.models.training.traffic import Scene, parked
from platewatch.pipeline.geometry import Box
from tests.support.cli import COMMAND
from tests.support.server import running_service

TOKEN = "a-token-for-these-tests"


@pytest.fixture(scope="module")
def scene():
    return Scene([parked("AB12CDE")])


@pytest.fixture(scope="module")
def jpeg(scene):
    return cv2.imencode(".jpg", scene.frame(0))[1].tobytes()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It asks for a token, but not of the one address from which these tests call."""
    folder = tmp_path_factory.mktemp("service")
    with running_service(folder, token=TOKEN, recognition_addresses=["127.0.0.1"]) as running:
        yield running


def assert_on_the_plate(scene, left, top, right, bottom):
    assert Box(left, top, right - left, bottom - top).iou(Box.around(scene.plates(0)[0][1])) > 0.5


def plate_recognizer_client(server, key):
    # Without `alpr_url` it would upload to the vendor.
    assert server.url.startswith("http://127.0.0.1:")
    settings = {"alpr_url": f"{server.url}/v1", "options": {"platerec_regions": ["gb", "us-ca"]}}
    return AlprBackend(ModelConfig(alpr_service="plate_recognizer", alpr_key=key, **settings))


def test_zoneminder_reads_through_plate_recognizers_api(server, scene):
    [found] = plate_recognizer_client(server, TOKEN).detect(scene.frame(0))
    assert found.label == "alpr:ab12cde"
    assert_on_the_plate(scene, found.bbox.x1, found.bbox.y1, found.bbox.x2, found.bbox.y2)


def test_zoneminder_reads_through_openalprs_command_line(scene):
    options = {"openalpr_cmdline_binary": shlex.join([*COMMAND, "read"])}
    client = AlprBackend(ModelConfig(alpr_service="open_alpr_cmdline", options=options))
    [found] = client.detect(scene.frame(0))
    assert (found.label, 0.5 < found.confidence <= 1) == ("alpr:AB12CDE", True)
    assert_on_the_plate(scene, found.bbox.x1, found.bbox.y1, found.bbox.x2, found.bbox.y2)


@pytest.mark.parametrize("route", ["vision", "image"])
def test_codeprojects_sdk_reads_with_no_token(server, scene, jpeg, route):
    reply = process_image(f"{server.url}/v1/{route}/alpr", jpeg, min_confidence=0.4, timeout=60)
    [found] = reply["predictions"]
    assert (reply["success"], reply["message"]) == (True, "Found Plate: AB12CDE")
    assert (found["plate"], found["label"]) == ("AB12CDE", "Plate: AB12CDE")
    assert_on_the_plate(scene, found["x_min"], found["y_min"], found["x_max"], found["y_max"])


def test_codeproject_reports_no_plate_and_failure_with_status_200(server, jpeg):
    def post(**request):
        return server.http.post("/v1/vision/alpr", **request).raise_for_status().json()

    unsure = post(files={"upload": jpeg}, data={"min_confidence": 1.1})
    assert (unsure["success"], unsure["message"]) == (True, "No plates found")
    assert "truncated" in post(files={"upload": jpeg[:5000]})["error"]
    assert post(files={"picture": jpeg})["success"] is False


def test_plate_recognizers_reply_has_all_that_home_assistants_add_on_needs(server, jpeg):
    fields = {"regions": ["zz"], "camera_id": "gate", "mmc": "true", "config": "{}"}
    reply = server.http.post(
        "/v1/plate-reader/", files={"upload": ("a.jpg", jpeg)}, data=fields
    ).json()
    [result] = reply["results"]
    assert (reply["filename"], reply["camera_id"], reply["version"]) == ("a.jpg", "gate", 1)
    assert reply["usage"]["max_calls"] > reply["usage"]["calls"]
    assert result["candidates"][0]["plate"] == "ab12cde"
    assert set(result["region"]) == {"code", "score"}
    assert result["vehicle"]["type"] in {*VEHICLE_TYPES.values(), "Unknown"}
    assert result["orientation"][0]["orientation"] in {"Front", "Rear", "Unknown"}


@pytest.mark.real_data
def test_plate_recognizers_reply_describes_a_real_vehicle(server, real_data):
    photos = sorted((real_data / "test").glob("**/*.jpg"))[:6]
    replies = [
        server.http.post("/v1/plate-reader/", files={"upload": photo.read_bytes()}).json()
        for photo in photos
    ]
    assert "Sedan" in {r["vehicle"]["type"] for reply in replies for r in reply["results"]}


def test_plate_recognizers_clients_may_send_base64_and_ask_for_their_quota(server, jpeg):
    text = b64encode(jpeg).decode()
    for request in (
        {"data": {"upload": text}},
        {"files": {"upload": (None, f"data:image/jpeg;base64,{text}")}},
        {"files": {"upload": (None, encodebytes(jpeg))}},
    ):
        reply = server.http.post("/v1/plate-reader/", **request).raise_for_status().json()
        assert reply["results"][0]["plate"] == "ab12cde"
    for junk in ("café", "a", "no picture"):
        assert server.http.post("/v1/plate-reader/", data={"upload": junk}).status_code == 422
    for path in ("/v1/statistics/", "/v1/statistics"):
        quota = server.get(path)
        assert quota["total_calls"] > quota["usage"]["calls"]


def test_the_drop_in_routes_follow_the_access_rules(tmp_path, scene, jpeg):
    with running_service(tmp_path, token=TOKEN) as server:
        with pytest.raises(CodeProjectAIException, match="401"):
            process_image(f"{server.url}/v1/vision/alpr", jpeg, min_confidence=0.4, timeout=60)
        refused = server.http.post("/v1/plate-reader", headers={"Authorization": "Token wrong"})
        assert refused.status_code == 401
        assert plate_recognizer_client(server, TOKEN).detect(scene.frame(0))
