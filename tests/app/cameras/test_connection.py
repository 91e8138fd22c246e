import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import cv2
import pytest

from platewatch.app.cameras.capture import video
from platewatch.app.cameras.capture.connection import connect, log_in
from platewatch.app.cameras.capture.video import VideoError
from platewatch.app.settings.camera_url import CameraUrl
from platewatch.models.training.traffic import still
from tests.app.cameras.conftest import PLATE
from tests.app.cameras.mjpeg import mjpeg_camera
from tests.support.links import link_to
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


@pytest.fixture(scope="module")
def open_server(tmp_path_factory, parked_h264):
    with RtspServer(tmp_path_factory.mktemp("open"), {"any": ""}) as server:
        server.publish(parked_h264)
        yield server


def behind(link, password, scheme="rtsp"):
    return f"{scheme}://cam:{password}@127.0.0.1:{link.server_address[1]}/gate"


@pytest.mark.services
@pytest.mark.parametrize("algorithms", [["SHA-256"], ["MD5", "SHA-256"], ["SHA-256", "MD5"]])
def test_a_camera_that_asks_for_sha256_connects_or_says_what_to_set(open_server, algorithms):
    with link_to(open_server, password="right", algorithms=algorithms) as link:
        found = outcome(behind(link, "right"))
        assert found == "connects" or "digest algorithm to MD5" in found
        assert outcome(behind(link, "wrong")) == "wrong user name or password"


@pytest.mark.services
@pytest.mark.parametrize("typed", ["wrong", "Wrong%2024"])
def test_a_wrong_password_is_tried_too_seldom_to_lock_the_account(open_server, typed):
    with link_to(open_server, password="right") as link:
        channels = [f"{behind(link, typed)}?channel={number}" for number in range(16)]
        assert_outcomes(dict.fromkeys(channels, "wrong user name or password"))
        assert 2 <= link.wrong_logins <= 3

        link.password = typed  # it is set in the camera, and someone presses Test
        log_in(CameraUrl.parse(channels[0]), insists=True)
        assert outcome(behind(link, typed)) == "connects"


@pytest.mark.services
def test_the_spelling_of_a_password_that_worked_is_kept(open_server):
    with link_to(open_server, password="Pass%2024") as link:
        assert [outcome(behind(link, "Pass%2024")) for _ in range(3)] == ["connects"] * 3
        assert link.wrong_logins == 1


@pytest.mark.services
def test_a_camera_that_knows_only_rsa_key_exchange_connects(open_server, tmp_path):
    certify = "req -x509 -newkey rsa:2048 -nodes -keyout key -out crt -subj /CN=cam"
    command = [need_program("openssl"), *certify.split()]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "crt", tmp_path / "key")
    tls.maximum_version = ssl.TLSVersion.TLSv1_2
    tls.set_ciphers("AES128-SHA")
    with link_to(open_server, tls=tls) as link:
        assert outcome(behind(link, "any", "rtsps")) == "connects"


def test_on_windows_ffmpeg_is_silenced_in_the_runtime_that_it_reads(monkeypatch):
    written = []
    runtime = SimpleNamespace(msvcrt=SimpleNamespace(_putenv=written.append))
    monkeypatch.setattr(video, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(video, "ctypes", SimpleNamespace(cdll=runtime))
    video.configure_libraries()
    assert b"OPENCV_FFMPEG_LOGLEVEL=-8" in written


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
