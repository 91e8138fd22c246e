import tomllib
from datetime import UTC, datetime

import pytest

from platewatch.app.settings.camera_source import Drawn
from platewatch.app.settings.cameras import CameraConfig
from platewatch.models.training.traffic import Scene
from tests.app.dashboard.steps import choose_file, dialog, open_section, press
from tests.support.browser import expect
from tests.support.server import running_service

pytestmark = pytest.mark.services

LONG_NAME = "The north gate of the multi-storey car park by the station " + "x" * 30
TOKENS = {"token": "admin-token-0123456789", "read_token": "reader-token-0123456789"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    in_file = [CameraConfig(name=LONG_NAME, source=Drawn(Scene().frame, fps=2))]
    folder = tmp_path_factory.mktemp("pages")
    with running_service(folder, cameras=in_file) as server:
        server.http.post("/v1/lists", json={"name": "staff"})
        entry = {"plate": "LK70XPT", "label": LONG_NAME, "cameras": [LONG_NAME]}
        server.http.post("/v1/lists/staff/entries", json=entry)
        server.record("LK70XPT", camera=LONG_NAME)
        yield server


def test_a_reader_signs_in_and_is_offered_no_change(tmp_path, visit):
    with running_service(tmp_path, **TOKENS) as server:
        page = visit(server, "/#/cameras", refused=True)
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("Wrong token")
        page.get_by_label("Token").fill(TOKENS["read_token"])
        page.keyboard.press("Enter")
        expect(page.get_by_text("An admin can add one.")).to_be_visible()
        expect(page.get_by_role("button", name="Add camera")).to_have_count(0)
        press(page, "Sign out")
        expect(page.get_by_label("Token")).to_be_visible()


def test_an_outage_is_shown_and_the_feed_catches_up_after_it(tmp_path, visit):
    with running_service(tmp_path) as server:
        page = visit(server, "/", refused=True)
        expect(page.locator(".feed-card .state")).to_have_text("Live")
    expect(page.get_by_text("The service can't be reached")).to_be_visible()
    with running_service(tmp_path, port=server.http.base_url.port) as server:
        server.record("AB12CDE")
        expect(page.locator(".feed li")).to_contain_text("AB12CDE")
        expect(page.get_by_text("The service can't be reached")).to_be_hidden()


def test_no_page_is_wider_than_a_phone(server, visit):
    page = visit(server, "/", viewport={"width": 360, "height": 740}, color_scheme="dark")
    id = server.get("/v1/plates", text="LK70XPT")["items"][0]["id"]
    for address in (
        "live",
        "history",
        f"passes/{id}",
        "plates/LK70XPT",
        "review?sure=1",
        "lists",
        "cameras",
    ):
        page.goto(f"/#/{address}")
        page.reload()
        expect(page.get_by_text(LONG_NAME).last).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_history_is_in_local_time_and_leads_to_earlier_visits_and_deletion(server, visit):
    for day in (3, 10):
        server.record("VAN123", time_s=datetime(2020, 3, day, 23, 30, tzinfo=UTC).timestamp())
    address = "/#/history?text=VAN128&fuzzy=true&period=custom&since=2020-03-04&until=2020-03-12"
    page = visit(server, address, refused=True, timezone_id="Asia/Tokyo")
    page.get_by_role("button", name="11 Mar: 1 pass").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator("tbody tr")).to_contain_text("11 Mar 2020 08:30:00")
    press(page, "VAN123")
    expect(dialog(page).get_by_role("button", name="4 Mar 2020")).to_be_visible()
    press(page, "Delete")
    page.get_by_label("Delete every pass").check()
    press(dialog(page), "Delete")
    expect(page.locator("tbody tr")).to_have_count(0)
    assert server.get("/v1/plates", text="VAN123")["items"] == []


def test_a_refused_import_names_its_row(server, visit):
    page = visit(server, "/#/lists/staff", refused=True)
    press(page, "Import")
    choose_file(page, b"plate,until\nAB1,\nAB2,soon")
    press(dialog(page), "Import")
    expect(page.get_by_role("alert")).to_contain_text("Row 3: 'soon' is not a date")


def test_a_zone_is_drawn_by_keyboard_and_given_as_lines_for_the_settings_file(server, visit):
    page = visit(server, f"/#/cameras/{server.get('/v1/cameras')['items'][0]['id']}")
    page.get_by_role("button", name="Add zone").focus()
    for key in ("Enter", "Enter", "Shift+ArrowLeft", "Tab", "Delete"):
        page.keyboard.press(key)
    press(page, "Show as settings")
    table = tomllib.loads(dialog(page).locator("pre").inner_text())
    (zone,) = CameraConfig(name="gate", source="clip.mp4", **table).zones
    assert zone.polygon == ((0.15, 0.3), (0.8, 0.9), (0.2, 0.9))


def test_an_unsaved_zone_outlasts_a_look_at_another_page(server, visit):
    page = visit(server, f"/#/cameras/{server.get('/v1/cameras')['items'][0]['id']}")
    press(page, "Add zone")
    press(page, "Finish zone")
    open_section(page, "History")
    expect(page.get_by_label("Zone name")).to_have_count(0)
    page.go_back()
    expect(page.get_by_label("Zone name")).to_have_value("Zone 1")
    with page.expect_event("dialog") as warning:
        page.evaluate("setTimeout(() => location.reload())")
    warning.value.dismiss()
    press(page, "Discard")
    expect(page.get_by_label("Zone name")).to_have_count(0)
