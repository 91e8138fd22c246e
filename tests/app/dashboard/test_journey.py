"""From a camera's URL to a known car at the gate, with nothing but the dashboard."""

import re

import numpy as np
import pytest

from platewatch.models.training.traffic import Scene, parked, write_clip
from tests.app.dashboard.steps import choose_file, click_at, dialog, open_section, press
from tests.support.browser import expect
from tests.support.rtsp import PASSWORD, RtspServer, to_h264
from tests.support.server import running_service

pytestmark = pytest.mark.services

CAMERA = "<img src=x onerror=alert(1)> gate"
LABEL = "<b>Müller</b> & <script>alert(1)</script>"
ZONE = [(0.1, 0.2), (0.9, 0.2), (0.9, 0.95), (0.1, 0.95)]


def clip(folder, name, *vehicles):
    drawn = write_clip(folder / f"{name}.avi", Scene(vehicles), duration_s=1, fps=10)
    return to_h264(drawn, folder / f"{name}.mp4")


@pytest.fixture
def server(tmp_path):
    with running_service(tmp_path) as server:
        yield server


def test_an_operator_gets_from_a_url_to_a_known_car(tmp_path, server, visit):
    with RtspServer(tmp_path) as camera:
        page = visit(server, "/")
        add_camera(page, camera.publish(clip(tmp_path, "empty")))
        draw_zone(page)
        (zone,) = server.get("/v1/cameras")["items"][0]["zones"]
        assert np.allclose(zone["polygon"], ZONE, atol=0.01)
        import_list(page)
        open_section(page, "Live")
        expect(page.get_by_text("Waiting for a vehicle")).to_be_visible()
        expect(page.get_by_role("heading", name=CAMERA)).to_be_visible()
        camera.publish(clip(tmp_path, "car", parked("AB12CDE")))
        for text in ("AB12 CDE", f"{CAMERA} · Entry", f"residents {LABEL}"):
            expect(page.locator(".feed .fresh")).to_contain_text(text)
        expect(page.locator(".screen .tag")).to_have_text(["Entry", re.compile("AB12 ?CDE")])
        search_and_correct(page, server)
    (pass_,) = server.get("/v1/plates", text="AB12CDF")["items"]
    assert (pass_["original_text"], pass_["camera"]) == ("AB12CDE", CAMERA)


def add_camera(page, url):
    press(page, "Add camera")
    page.get_by_label("Name").fill(CAMERA)
    page.get_by_label("Address").fill(url)
    press(dialog(page), "Test")
    expect(dialog(page)).to_contain_text("720×576")
    press(dialog(page), "Add")
    expect(page.get_by_role("heading", level=1)).to_have_text(CAMERA)
    expect(page.get_by_role("img", name=f"The picture of {CAMERA}")).to_be_visible()
    assert PASSWORD not in page.content()


def draw_zone(page):
    press(page, "Add zone")
    click_at(page.get_by_role("application"), [*ZONE, ZONE[0]])
    page.get_by_label("Zone name").fill("Entry")
    press(page, "Save")
    expect(page.get_by_text("Zones and masks are saved")).to_be_visible()


def import_list(page):
    open_section(page, "Lists")
    press(page, "New list")
    page.get_by_label("Name").fill("residents")
    press(page, "Create")
    press(page, "Import")
    choose_file(page, f"Plate;Name\r\nab-12 cde;{LABEL}\r\n0123;Van\r\n".encode("utf-8-sig"))
    press(dialog(page), "Import")
    expect(page.get_by_text("Imported 2 entries.")).to_be_visible()
    expect(page.get_by_role("cell", name=LABEL)).to_be_visible()


def search_and_correct(page, server):
    server.record("XY99ZZZ")
    open_section(page, "History")
    expect(page.locator("tbody tr")).to_have_count(2)
    page.get_by_label("Plate", exact=True).fill("ав-12*")
    expect(page.locator("tbody tr")).to_have_count(1)
    press(page, "AB12 CDE")
    page.get_by_label("Right text").fill("ab12 cdf")
    press(page, "Correct")
    expect(dialog(page)).to_contain_text("Read asAB12CDE")
    page.keyboard.press("Escape")
    expect(page.locator("tbody tr")).to_contain_text("AB12CDFCorrected")
