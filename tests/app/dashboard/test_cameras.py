"""Adding a camera and drawing on its picture, as people do it."""

import pytest

from platewatch.app.cameras.setup.onvif import FoundCamera
from platewatch.models.training.traffic import Scene, parked, write_clip
from tests.app.cameras.onvif_camera import onvif_camera
from tests.app.dashboard.steps import click_at, dialog, press, unanswered
from tests.support.browser import expect
from tests.support.rtsp import PASSWORD, USER, RtspServer, to_h264
from tests.support.server import running_service
from tests.support.waiting import free_port

pytestmark = pytest.mark.services

TRIANGLE = [(0.1, 0.2), (0.9, 0.2), (0.9, 0.9)]
THEIRS = [{"name": "theirs", "polygon": TRIANGLE}]
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_service(tmp_path_factory.mktemp("service")) as server:
        yield server


@pytest.fixture
def gate(server):
    """The API's path of a camera that is offline."""
    new = {"name": "gate", "source": f"rtsp://admin:old@127.0.0.1:{free_port()}/a?unicast=true"}
    path = f"/v1/cameras/{server.http.post('/v1/cameras', json=new).json()['id']}"
    yield path
    server.http.delete(path)


def page_of(gate):
    return gate.replace("/v1", "/#")


def zone_names(server, gate):
    return [zone["name"] for zone in server.get(gate)["zones"]]


def draw(page, points):
    press(page, "Add zone")
    click_at(page.get_by_role("application"), points)


def test_an_address_and_a_password_lead_to_a_live_plate(server, visit, tmp_path, monkeypatch):
    car = write_clip(tmp_path / "car.avi", Scene([parked("AB12CDE")]), duration_s=1, fps=10)
    with RtspServer(tmp_path) as rtsp, onvif_camera(rtsp.port) as camera:
        rtsp.publish(to_h264(car, tmp_path / "main.mp4"), "main")
        rtsp.publish(to_h264(car, tmp_path / "small.mp4", "-s", "320x180"), "small")
        found = FoundCamera(f"http://{camera.address}/onvif/device_service", "127.0.0.1", "Cam", "")
        monkeypatch.setattr("platewatch.app.api.cameras.setup.discover", lambda _: [found])
        monkeypatch.setattr("platewatch.app.cameras.setup.streams.RTSP_PORTS", [free_port()])
        page = visit(server, "/#/cameras", refused=True)
        press(page, "Add camera")
        press(page, "Search the network")
        press(page, "Cam 127.0.0.1")
        page.get_by_label("User").fill(USER)
        page.get_by_label("Password").fill("wrong")
        press(page, "Connect")
        expect(dialog(page)).to_contain_text("Wrong user name or password")

        page.get_by_label("Password").fill(PASSWORD)
        press(page, "Connect")
        for fact in ("720×576", "AB12CDE, about", "while something moves"):
            expect(dialog(page)).to_contain_text(fact)
        expect(page.get_by_alt_text("What the camera sees")).to_be_visible()
        page.get_by_label("Keep a clip").check()
        press(dialog(page), "Add")
        expect(page.get_by_role("heading", level=1)).to_have_text("PythonCam VirtualCam-1")
        expect(page.locator(".screen .tag")).to_have_text("AB12CDE")
        (added,) = server.get("/v1/cameras")["items"]
        assert (added["clips"], added["motion_source"][-6:]) == (True, "/small")

        with unanswered(page, "**/v1/**"):
            expect(page.locator(".state")).to_have_text("Unknown")
        server.http.delete(f"/v1/cameras/{added['id']}")
        expect(page.get_by_text("This camera has been removed")).to_be_visible()


def test_a_password_or_a_path_is_changed_alone_and_a_test_holds_only_until_then(
    server, gate, visit
):
    page = visit(server, page_of(gate))
    press(page, "Change")
    press(dialog(page), "Test")
    expect(dialog(page)).to_contain_text("refused the connection")
    address = page.get_by_label("Address")
    address.fill(address.input_value().replace("/a?", "/b?"))
    expect(dialog(page)).not_to_contain_text("refused the connection")
    page.get_by_label("Password").fill("new")
    press(dialog(page), "Save")
    expect(page.get_by_text("/b?unicast=true")).to_be_visible()
    source = server.service.cameras.get(gate.rpartition("/")[2]).config.source
    assert source.typed_login == "admin:new"


def test_zones_saved_elsewhere_are_shown_and_never_overwritten_unasked(server, gate, visit):
    page = visit(server, page_of(gate), refused=True)
    page.get_by_role("button", name="Add zone").wait_for()
    server.http.patch(gate, json={"zones": THEIRS})
    page.get_by_label("Zone name").fill("mine")
    zone_id = server.get(gate)["zones"][0]["id"]
    server.http.patch(gate, json={"masks": [TRIANGLE]})
    draw(page, TRIANGLE)
    press(page, "Save")  # in the middle of the drawing
    expect(page.get_by_text("were saved while you drew")).to_be_visible()
    assert zone_names(server, gate) == ["theirs"]

    press(page, "Replace them with mine")
    expect(page.get_by_text("Zones and masks are saved")).to_be_visible()
    assert zone_names(server, gate) == ["mine", "Zone 1"]
    assert server.get(gate)["zones"][0]["id"] == zone_id


def test_on_a_phone_an_outline_closes_near_its_first_corner_and_needs_a_name(server, gate, visit):
    page = visit(server, page_of(gate), **PHONE)
    press(page, "Add zone")
    layer = page.get_by_role("application")
    box = layer.bounding_box()
    for x, y in [*TRIANGLE, (0.1 + 15 / box["width"], 0.2)]:
        layer.tap(position={"x": x * box["width"], "y": y * box["height"]})
    expect(page.locator(".corner")).to_have_count(3)
    expect(page.get_by_role("button", name="Save")).to_be_in_viewport()

    page.get_by_label("Zone name").fill(" ")
    press(page, "Save")
    expect(page.get_by_text("Give each zone a name.")).to_be_in_viewport()
