import json
import signal
import socket
import time

import pytest

from platewatch.models.training.traffic import Scene, drive_by, write_clip
from tests.support.cli import run_platewatch
from tests.support.rtsp import PASSWORD, RtspServer, to_h264
from tests.support.server import bearer, receive, serve_process
from tests.support.subscribers import stalled_subscriber

PROMPT_S = 15  # an idle machine needs one; a hung stop would take a minute or for ever


def check_camera_to_api(folder, clip, text, region):
    with RtspServer(folder) as cameras:
        url = cameras.publish(clip)
        with serve_process(folder, f"gate={url}", "--region", region) as server:
            with server.subscribe("after=0") as live:
                event = receive(live)
            assert (event["type"], event["plate"]["text"]) == ("seen", text)
            found = server.get("/v1/plates", text=text, camera="gate")["items"]
            assert event["plate"]["id"] in [item["id"] for item in found]
            [camera] = server.get("/v1/cameras")["items"]
            assert (camera["name"], camera["state"]) == ("gate", "live")
            shown = json.dumps(camera) + server.http.get("/metrics").text
            server.process.kill()
        assert PASSWORD not in shown + server.output()
    with serve_process(folder) as restarted:
        found = restarted.get("/v1/plates", text=text)["items"]
        assert event["plate"]["id"] in [item["id"] for item in found]
        assert restarted.http.get(event["plate"]["frame_image"]).content.startswith(b"\xff\xd8")


@pytest.mark.services
@pytest.mark.real_data
def test_a_real_clip_goes_from_rtsp_to_the_api_and_outlasts_a_restart(tmp_path, real_data):
    labels = map(json.loads, (real_data / "video/labels.jsonl").read_text("utf-8").splitlines())
    label = next(label for label in labels if label["camera"] == "fixed")
    clip = to_h264(real_data / "video" / label["clip"], tmp_path / "real.mp4")
    check_camera_to_api(tmp_path, clip, label["passes"][0]["text"], label["region"])


@pytest.mark.services
def test_a_generated_clip_goes_from_rtsp_to_the_api_and_outlasts_a_restart(tmp_path):
    write_clip(tmp_path / "drawn.avi", Scene([drive_by("AB12CDE", stop_s=2)]), 6, fps=10)
    clip = to_h264(tmp_path / "drawn.avi", tmp_path / "drawn.mp4")
    check_camera_to_api(tmp_path, clip, "AB12CDE", "gb")


@pytest.mark.parametrize("signals", [[signal.SIGINT] * 2, [signal.SIGTERM]], ids=["ctrl-c", "term"])
def test_it_stops_promptly_with_a_hung_camera_and_a_stalled_subscriber(tmp_path, signals):
    with (
        socket.create_server(("127.0.0.1", 0)) as hung,
        serve_process(tmp_path, f"rtsp://127.0.0.1:{hung.getsockname()[1]}/1") as server,
        stalled_subscriber(server),
    ):
        started_s = time.monotonic()
        for number in signals:
            server.process.send_signal(number)
            time.sleep(0.01)  # or the two would arrive as one
        assert server.process.wait(60) == 0
    assert time.monotonic() - started_s < PROMPT_S
    assert server.output().endswith("Stopped\n")
    assert "Traceback" not in server.output()


def test_off_loopback_it_makes_a_token_and_says_where(tmp_path):
    with serve_process(tmp_path, "--host", "0.0.0.0") as server:
        token = (tmp_path / "data/token").read_text().strip()
        assert server.http.get("/v1/plates").status_code == 401
        assert server.http.get("/v1/plates", headers=bearer(token)).status_code == 200
        second = run_platewatch("serve", "--port", 0, "--data-dir", tmp_path / "data")
    assert str(tmp_path / "data/token") in server.output()
    assert token not in server.output()
    assert (second.returncode, second.stderr.count("\n")) == (1, 1)
    assert "another" in second.stderr.lower()


@pytest.mark.parametrize(
    ("argument", "status", "cause"),
    [("missing.mp4", 1, "missing.mp4: no such file"), ("rtsp:/u:marker@x", 2, "source 1")],
)
def test_a_wrong_source_gets_one_line(tmp_path, argument, status, cause):
    result = run_platewatch("serve", argument, "--port", 0, "--data-dir", tmp_path)
    assert (result.returncode, result.stderr.count("\n")) == (status, 1)
    assert cause in result.stderr
    assert "marker" not in result.stderr
