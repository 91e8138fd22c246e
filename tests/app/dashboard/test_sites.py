import time

import pytest

from tests.app.dashboard.steps import dialog, press
from tests.support.browser import expect
from tests.support.parking import served_park

pytestmark = pytest.mark.services

A, B = "AB24CDE", "AB24CDF"
NAME = "<b>Yard & 100%"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with served_park(tmp_path_factory.mktemp("sites")) as server:
        yield server


def test_a_car_park_is_made_changed_reported_and_deleted(server, visit):
    page = visit(server, "/#/sites", refused=True)
    press(page, "New car park")
    form = dialog(page)
    form.get_by_role("textbox", name="Name").fill(NAME)
    form.get_by_label("Spaces").fill("120")
    form.get_by_label("Entry camera").select_option("in")
    form.get_by_label("Exit camera").select_option("in")
    press(form, "Create")
    expect(form).to_contain_text("both an entry and an exit")
    form.get_by_label("Exit camera").select_option("out")
    press(form, "Create")
    expect(page.get_by_text("120 spaces free")).to_be_visible()

    press(page, "Settings")
    dialog(page).get_by_label("Stay limit").fill("90")
    (site,) = server.get("/v1/sites")["items"]
    server.http.patch(f"/v1/sites/{site['id']}", json={"capacity": 7})  # as from another tab
    press(dialog(page), "Save")
    expect(page.get_by_text("Stay limit 1 h 30 min")).to_be_visible()
    expect(page.get_by_text("7 spaces free")).to_be_visible()
    expect(page.get_by_role("heading", name=NAME)).to_be_visible()

    press(page, "Report")
    with page.expect_download() as download:
        press(dialog(page), "Download")
    assert download.value.path().read_text("utf-8-sig").startswith("day,entries,")
    press(page, "Settings")
    press(dialog(page), "Delete")
    expect(dialog(page)).to_contain_text("for good")
    press(dialog(page), "Delete")
    expect(page.get_by_text("No car parks yet")).to_be_visible()


def test_an_operator_works_the_page_on_a_phone(server, visit):
    with server.site(capacity=3, max_stay_s=3600):
        page = visit(server, "/#/sites/PARK", refused=True, viewport={"width": 375, "height": 800})
        visits, queue = (page.get_by_role("region", name=n) for n in ("Visits", "Doubtful exits"))
        expect(visits).to_contain_text("Nobody is inside")
        late = server.cross("in", "LK70XPT", time_s=time.time() - 5000)
        server.cross("in", A)
        server.cross("in", B)
        server.cross("out", {A: 0.5, B: 0.45})
        expect(page.get_by_role("region", name="Occupancy")).to_contain_text("Full")
        expect(queue.locator(".frame img")).to_have_count(3)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        press(queue.get_by_role("figure").filter(has_text=B), "This one")
        expect(queue).to_be_hidden()
        expect(visits).not_to_contain_text(B)

        press(visits.get_by_role("row").filter(has_text=A), "Close")
        press(dialog(page), "Close visit")
        expect(page.get_by_text("2 spaces free")).to_be_visible()
        press(visits, "Overstays")
        expect(visits.get_by_role("row").filter(has_text="LK70XPT")).to_contain_text("Overstay")
        server.http.delete(f"/v1/plates/{late}")
        expect(visits).to_contain_text("No overstays")
        press(page, "Set the count")
        dialog(page).get_by_label("Vehicles inside").fill("2")
        press(dialog(page), "Save")
        expect(page.get_by_text("2 counted by hand")).to_be_visible()
    expect(page.get_by_text("No such car park")).to_be_visible()
