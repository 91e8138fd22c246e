import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import cv2
import pytest

from platewatch.app.cameras.capture.connection import connect
from platewatch.app.cameras.capture.video import VideoError
from platewatch.app.settings.camera_url import CameraUrl
from platewatch.models.training.traffic import still
from tests.app.cameras.conftest import PLATE
from tests.app.cameras.mjpeg import mjpeg_camera
from tests.support.rtsp import RtspServer, hashed
from tests.support.tiers import need_program
from tests.support.waiting import free_port

AWKWARD = "a@b#c/d?e%f!g+h"


def outcome(url):
    try:
        with closing(connect(CameraUrl.parse(url))) as capture:
            next(iter(capture))
            return "connects"
    except VideoError as error:
        return str(error)


def assert_outcomes(expected):
    """All at once, as MediaMTX is slow to refuse a password."""
    with ThreadPoolExecutor(len(expected)) as threads:
        for url, found in zip(expected, threads.map(outcome, expected), strict=True):
            assert expected[url] in found, url


@pytest.mark.services
@pytest.mark.parametrize("method", ["digest", "basic"])
def test_a_wrong_password_path_and_host_are_told_apart(tmp_path, parked_h264, method):
    with RtspServer(tmp_path, rtspAuthMethods=[method]) as server:
        expected = {
            server.publish(parked_h264): "connects",
            server.url("nothing"): "wrong path",
            f"rtsp://127.0.0.1:{server.port}/gate": "needs a user name and password",
            f"rtsp://127.0.0.1:{free_port()}/gate": "unreachable: the host refused",
        }
        if method == "digest":
            expected[server.url(password="wrong")] = "wrong user name or password"
        assert_outcomes(expected)


@pytest.mark.services
def test_awkward_passwords_connect_raw_or_encoded_and_over_tls(tmp_path, parked_h264):
    certify = "req -x509 -newkey ed25519 -nodes -keyout server.key -out server.crt -subj /CN=cam"
    command = [need_program("openssl"), *certify.split()]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    secure = f"127.0.0.1:{free_port()}"
    options = {"rtspAuthMethods": ["basic"], "rtspEncryption": "optional", "rtspsAddress": secure}
    with RtspServer(tmp_path, {"cam": hashed(AWKWARD)}, **options) as server:
        server.publish(parked_h264)
        expected = {
            f"rtsp://cam:{AWKWARD}@127.0.0.1:{server.port}/gate": "connects",
            server.url(password=AWKWARD): "connects",
            f"rtsps://cam:{AWKWARD}@{secure}/gate": "connects",
            f"rtsps://cam:{AWKWARD}@{secure}/nothing": "wrong path",
            f"rtsp://cam:{AWKWARD}@{secure}/gate": "does not speak RTSP",
        }
        assert_outcomes(expected)


def test_an_http_camera_is_diagnosed_too_and_a_raw_password_may_look_encoded():
    with mjpeg_camera("Pass%2024", [cv2.imencode(".jpg", still(PLATE))[1].tobytes()]) as address:
        expected = {
            f"http://cam:Pass%2024@{address}/video": "connects",
            f"http://cam:Pass%252024@{address}/video": "connects",
            f"http://cam:wrong@{address}/video": "wrong user name or password",
            f"http://cam:Pass%2024@{address}/nothing": "wrong path",
            f"http://cam:Pass%2024@{address}/": "a web page",
            f"https://cam:Pass%2024@{address}/video": "try http://",
        }
        assert_outcomes(expected)


def test_a_server_that_accepts_and_says_nothing_is_called_hung(monkeypatch):
    monkeypatch.setattr("platewatch.app.cameras.capture.probe.TIMEOUT_S", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as hung:
        assert "may have hung" in outcome(f"rtsp://127.0.0.1:{hung.getsockname()[1]}/gate")
