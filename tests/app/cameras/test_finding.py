"""Finding cameras and their streams. Nothing here leaves loopback, or a network of its own."""

import json
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from platewatch.app.cameras.capture.video import VideoError
from platewatch.app.cameras.setup import streams
from platewatch.app.cameras.setup.streams import find_streams, parse_address
from tests.app.cameras.onvif_camera import onvif_camera
from tests.support.links import link_to
from tests.support.rtsp import PASSWORD, USER, RtspServer
from tests.support.tiers import need_program
from tests.support.waiting import free_port

pytestmark = pytest.mark.services

DISCOVER_IN_OWN_NETWORK = """
import socket
assert [name for _, name in socket.if_nameindex()].count("camera0") == 1
from ipycam.discovery import WSDiscoveryServer
from platewatch.app.cli.discover import discover
from tests.app.cameras.onvif_camera import onvif_service
service = onvif_service(80, 554)
service.config.local_ip = "192.0.2.10"
WSDiscoveryServer(service).start()
discover(seconds=1.5, as_json=True)
"""


@pytest.fixture(autouse=True)
def _only_our_own_ports(monkeypatch):
    monkeypatch.setattr(streams, "ONVIF_PORTS", [free_port()])
    monkeypatch.setattr(streams, "RTSP_PORTS", [free_port()])


def find(address, password=PASSWORD):
    url, has_scheme = parse_address(address)
    return find_streams(url.with_login(USER, password), has_scheme)


def test_a_camera_is_discovered_on_a_network_with_no_default_route():
    network = f"{need_program('ip')} link add camera0 type veth peer camera1"
    for step in (
        "addr add 192.0.2.10/24 dev camera0",
        *(f"link set {d} up" for d in ("lo", "camera0", "camera1")),
    ):
        network += f" && {need_program('ip')} {step}"
    own = [need_program("unshare"), "--map-root-user", "--net", "sh", "-c"]
    command = [*own, f'{network} && exec "$0" -c "$1"', sys.executable, DISCOVER_IN_OWN_NETWORK]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)
    assert (found["host"], found["name"]) == ("192.0.2.10", "Gate")
    assert found["address"] == "http://192.0.2.10:80/onvif/device_service"


@pytest.mark.parametrize("form", ["{}", "http://{}", "http://{}/onvif/device_service", "127.0.0.1"])
def test_onvif_gives_both_streams_on_the_host_that_was_asked(form, monkeypatch):
    with onvif_camera(rtsp_port=8554) as camera:
        streams.ONVIF_PORTS.append(int(camera.address.partition(":")[2]))
        camera.onvif.config.local_ip = "camera.invalid"  # as from behind a router
        (channel,) = find(form.format(camera.address))
    assert channel.name == "PythonCam VirtualCam-1"
    assert channel.source.reveal() == f"rtsp://{USER}:{PASSWORD}@127.0.0.1:8554/main"
    assert channel.motion_source == replace(channel.source, path="/small")


def test_a_camera_whose_clock_is_wrong_takes_the_login(monkeypatch):
    then = datetime.now(UTC) - timedelta(days=900)

    def is_timely(created):
        return abs(datetime.fromisoformat(created) - then) < timedelta(minutes=5)

    with onvif_camera(rtsp_port=8554) as camera:
        parts = "year", "month", "day", "hour", "minute", "second"
        told = {part: getattr(then, part) for part in parts}
        onvif, verify = camera.onvif, camera.onvif.verify_usernametoken
        reply = onvif._wrap_envelope(onvif._render("get_system_date_time", **told))
        onvif.get_system_date_time = lambda: reply
        onvif.verify_usernametoken = lambda body: "GetSystemDateAndTime" in body or verify(body)
        monkeypatch.setattr("ipycam.onvif._created_within_skew", is_timely)
        assert (len(find(camera.address)), camera.wrong_logins) == (1, 0)


def test_with_no_onvif_the_usual_paths_are_tried_and_a_wrong_password_locks_nothing(
    tmp_path, parked_h264
):
    with (
        RtspServer(tmp_path, {"any": ""}) as server,
        link_to(server, password=PASSWORD) as link,
        onvif_camera(server.port) as camera,
    ):
        streams.RTSP_PORTS.append(port := link.server_address[1])
        with pytest.raises(VideoError, match="no stream was found"):
            find("127.0.0.1")
        server.publish(parked_h264, "stream1")
        server.publish(parked_h264, "stream2")
        for address in ("127.0.0.1", f"127.0.0.1:{port}", f"rtsp://127.0.0.1:{port}/"):
            (channel,) = find(address)
            assert (channel.source.path, channel.motion_source.path) == ("/stream1", "/stream2")

        with pytest.raises(VideoError, match="wrong user name or password"):
            find(camera.address, "wrong!")
        with pytest.raises(VideoError, match="wrong user name or password"):
            find(f"127.0.0.1:{port}", "wrong")
        assert (camera.wrong_logins, link.wrong_logins) == (1, 1)
