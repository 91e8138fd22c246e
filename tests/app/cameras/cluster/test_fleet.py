"""The short form of `benchmarks.cluster`."""

from contextlib import ExitStack

import pytest

from platewatch.models.training.traffic import Scene, parked, write_clip
from tests.support.postgres import PostgresServer
from tests.support.ray_nodes import RayNodes
from tests.support.rtsp import PASSWORD, RtspServer, to_h264
from tests.support.server import receive, serve_process
from tests.support.waiting import wait_until

PLATE = "AB12CDE"
SETTINGS = {"PLATEWATCH_RAY_CPUS_PER_CAMERA": "1"}
QUICK_HEALTH_CHECKS = {
    "RAY_health_check_period_ms": "300",
    "RAY_health_check_initial_delay_ms": "0",
}


def live(server, camera):
    reply = server.http.get(f"{camera}/live").raise_for_status()
    return reply.json() if reply.content else {}


@pytest.fixture
def nodes():
    with RayNodes(workers=1, **QUICK_HEALTH_CHECKS) as running:
        yield running


@pytest.fixture
def camera_url(tmp_path):
    clip = write_clip(tmp_path / "parked.avi", Scene([parked(PLATE)]), 1, fps=10)
    with RtspServer(tmp_path) as rtsp:
        yield rtsp.publish(to_h264(clip, tmp_path / "parked.mp4"))


@pytest.fixture
def start_api(nodes, tmp_path):
    with PostgresServer() as postgres, ExitStack() as stack:
        options = [tmp_path, "--ray", nodes.address, "--database", postgres.new_database()]
        yield lambda: stack.enter_context(serve_process(*options, env=nodes.env | SETTINGS))


@pytest.mark.services
def test_a_camera_outlives_its_node_with_its_open_pass(nodes, camera_url, start_api):
    owner = start_api()
    added = owner.http.post(
        "/v1/cameras", json={"name": "gate", "source": camera_url, "clips": True}
    )
    camera = f"/v1/cameras/{added.raise_for_status().json()['id']}"
    other = start_api()
    with other.subscribe("after=0") as websocket:
        seen = receive(websocket)
        clip = wait_until(lambda: other.get(f"/v1/plates/{seen['plate']['id']}")["clip"])
        assert b"ftyp" in other.http.get(clip).content[:8]

        nodes.kill_node()
        wait_until(lambda: "waiting for Ray" in (owner.get(camera)["error"] or ""))
        assert not live(owner, camera)
        nodes.add_node()
        wait_until(lambda: live(other, camera).get("plates"))

        owner.http.patch(camera, json={"rotation": 90}).raise_for_status()
        wait_until(lambda: live(other, camera).get("width") == 576)
        owner.http.delete(camera).raise_for_status()
        left = receive(websocket)

    assert (seen["type"], left["type"], left["plate"]["text"]) == ("seen", "left", PLATE)
    assert [item["id"] for item in other.get("/v1/plates")["items"]] == [seen["plate"]["id"]]
    assert PASSWORD not in nodes.logs() + owner.output() + other.output()
