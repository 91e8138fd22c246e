import re

import cv2
import psutil

from platewatch.app.cameras.health import FROZEN_SAMPLES, PictureHealth
from platewatch.app.cli.demo import _frame
from platewatch.app.service import demo
from platewatch.models.training.traffic import still
from tests.support.server import receive, serve_process
from tests.support.waiting import wait_until

# Python imports this at start-up. It reports each look-up and connection that the service makes.
WATCH = """
import sys
OUTWARD = {"socket.connect", "socket.sendto", "socket.gethostbyname", "socket.getaddrinfo"}
sys.addaudithook(lambda event, args: event in OUTWARD and print("OUTWARD", event, args, flush=True))
"""


def test_the_demo_runs_a_car_park_and_connects_only_to_itself(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(WATCH)
    with serve_process(tmp_path, command="demo", env={"PYTHONPATH": str(tmp_path)}) as server:
        with server.subscribe("after=0&type=entered") as live:
            entered = receive(live)
        assert (entered["plate"]["text"], entered["inside"]) == ("AB12CDE", 1)
        assert entered["plate"]["lists"][0]["label"] == "Flat 1"
        wait_until(lambda: 'platewatch_delivery_delivered_total{target="rule:' in metrics(server))
        wait_until(lambda: "socket.connect" in server.output())
        picture = {"image": cv2.imencode(".jpg", still("LK70XPT"))[1].tobytes()}
        assert server.http.post("/v1/recognize", files=picture).json()["plates"]
        for path in ("/", "/docs", "/openapi.json", "/metrics", "/healthz", "/v1/plates.csv"):
            assert server.http.get(path).status_code == 200
        native = psutil.Process(server.process.pid).net_connections()
    port = int(server.url.rpartition(":")[2])
    assert all(("127.0.0.1", port) in (each.laddr, each.raddr) for each in native)
    outward = [line for line in server.output().splitlines() if "OUTWARD" in line]
    assert [line for line in outward if not re.search(rf"'127.0.0.1', (0|{port})\b", line)] == []


def metrics(server):
    return server.http.get("/metrics").text


def test_the_demos_first_minute_has_an_exit_an_overstay_and_a_full_site():
    def starts(camera):
        return {t.number: t.start_s for s in range(600) for t in demo.trips_near(camera, s)}

    entries, exits = starts(demo.ENTRY_CAMERA), starts(demo.EXIT_CAMERA)
    inside = {s: sum(entries[n] <= s < exits[n] for n in exits) for s in range(500)}
    assert max(inside[s] for s in range(50)) == max(inside.values()) == demo.CAPACITY
    assert min(entries[n] for n in exits if exits[n] - entries[n] > demo.MAX_STAY_S) < 10
    assert len(set(exits.values())) == len(exits)


def test_the_demos_empty_lane_is_not_a_frozen_picture():
    park, health = demo.DemoCarPark(), PictureHealth()
    for time_s in range(2 * FROZEN_SAMPLES):
        health.observe(_frame(park, demo.EXIT_CAMERA, time_s), time_s)
        assert health.fault is None
