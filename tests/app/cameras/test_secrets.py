"""The whole service, with a marker password taken through every way that a camera can fail."""

import signal
import socket
from contextlib import ExitStack
from select import select

import pytest

from tests.app.cameras.conftest import PLATE
from tests.app.cameras.mjpeg import mjpeg_camera
from tests.support.cli import run_platewatch
from tests.support.rtsp import PASSWORD
from tests.support.server import receive, serve_process
from tests.support.waiting import free_port, wait_until

MARK = PASSWORD[-6:]
VERBOSE = {
    "PLATEWATCH_LOG_LEVEL": "debug",
    "OPENCV_LOG_LEVEL": "DEBUG",
    "OPENCV_FFMPEG_LOGLEVEL": "56",
}
PAGES = ["/v1/cameras", "/v1/plates", "/v1/plates.csv", "/healthz", "/metrics"]

pytestmark = pytest.mark.services


@pytest.fixture
def hung():
    with ExitStack() as stack:
        yield [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(10)]


@pytest.fixture
def failing(server, hung):
    """Camera URLs by name."""
    with mjpeg_camera(PASSWORD) as web:
        login = f"cam:{MARK}@#/?%{MARK}"
        yield {
            "password": server.url(password=f"wrong-{MARK}"),
            "path": server.url(f"nothing?pwd={MARK}"),
            "refused": f"rtsp://{login}@127.0.0.1:{free_port()}/gate",
            "tls": f"https://{login}@{web}/video",
            "web-password": f"http://{login}@{web}/video?pwd={MARK}",
            "web-path": f"http://cam:{PASSWORD}@{web}/nothing?pwd={MARK}",
            "web-page": f"http://cam:{PASSWORD}@{web}/",
        } | {
            f"hung-{number}": f"{scheme}://{login}@127.0.0.1:{hung[number].getsockname()[1]}/gate"
            for number, scheme in enumerate(["rtsp", "http"] * 5)
        }


def test_dead_cameras_delay_nothing_and_show_no_password(
    server, hung, failing, parked_h264, tmp_path
):
    sources = [*map("=".join, failing.items()), f"good={server.publish(parked_h264)}"]
    with serve_process(tmp_path, *sources, env=VERBOSE) as service:

        def states():
            return {item["name"]: item["state"] for item in service.get("/v1/cameras")["items"]}

        with service.subscribe("after=0") as websocket:
            event = receive(websocket, 30)
        assert event["plate"]["text"] == PLATE
        # Opened in turn, the hung ones would either not have begun yet, or have taken 40 s.
        assert len(select(hung, [], [], 0)[0]) == len(hung)

        shown = [str(event), service.http.get("/v1/cameras").text]
        for source in [f"rstp://cam:{MARK}@127.0.0.1/", f"cam:{MARK}@127.0.0.1", [MARK]]:
            refusal = service.http.post("/v1/cameras", json={"name": "new", "source": source})
            assert refusal.status_code == 422
            shown.append(refusal.text)
        wait_until(lambda: states()["password"] == states()["hung-0"] == "offline")
        server.kill()
        wait_until(lambda: states()["good"] == "offline")
        shown += [service.http.get(page).text for page in PAGES]

        service.process.send_signal(signal.SIGINT)
        assert service.process.wait(20) == 0
    assert "wrong user name or password" in service.output()
    assert MARK not in "".join([*shown, service.output()])


def test_commands_that_fail_show_no_password(failing):
    for command, source, status in [
        ("check", failing["web-path"], 1),
        ("scan", failing["refused"], 2),
        ("serve", failing["refused"].replace("://", ":/"), 2),
    ]:
        result = run_platewatch(command, source, env=VERBOSE)
        assert (result.returncode, result.stderr.count("error: ")) == (status, 1)
        assert MARK not in result.stdout + result.stderr
