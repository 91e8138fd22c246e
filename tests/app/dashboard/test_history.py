"""Searching, in a browser in Berlin. None of these tests changes the store."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from platewatch.pipeline.video.passes import Direction
from tests.app.dashboard.steps import dialog, exported_rows, plates, press, rows
from tests.support.browser import TIME_ZONE, expect
from tests.support.server import running_service
from tests.support.sightings import add_silent_camera, record_vehicle

pytestmark = pytest.mark.services

# Berlin's clocks went back at 03:00 on 25 October 2020.
AUTUMN = {
    "SAT1": "2020-10-24T23:30+02:00",
    "FIRST2": "2020-10-25T02:30+02:00",
    "SECOND2": "2020-10-25T02:30+01:00",
    "LATE1": "2020-10-25T23:59+01:00",
    "MON1": "2020-10-26T00:00+01:00",
}
THAT_SUNDAY = "/#/history?since=2020-10-25&until=2020-10-26"
DAYS_AGO = 3


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    noon = datetime.now(ZoneInfo(TIME_ZONE)).replace(hour=12) - timedelta(days=DAYS_AGO)
    with running_service(tmp_path_factory.mktemp("history")) as server:
        for text, time in AUTUMN.items():
            server.record(text, time_s=datetime.fromisoformat(time).timestamp())
        server.http.post("/v1/lists", json={"name": "staff"})
        server.http.post("/v1/lists/staff/entries", json={"plate": "VA11NNN", "label": "Ann Lee"})
        entering = {"zones": ("entry",), "direction": Direction.APPROACHING}
        record_vehicle(server, "VA11 NNN", "white van", time_s=noon.timestamp(), **entering)
        record_vehicle(server, "CA22 RRR", "white car", "rear", time_s=noon.timestamp() + 1)
        zone = {"name": "entry", "polygon": [[0, 0], [1, 0], [1, 1]]}
        gate, yard = (
            add_silent_camera(server, "old", zones=[zone]),
            add_silent_camera(server, "yard"),
        )
        record_vehicle(server, "VA33 NNN", "white van", camera=yard, confidence=0.6)
        server.record("OLD1", camera=gate)
        server.http.patch(f"/v1/cameras/{gate}", json={"name": "new"})
        server.http.delete(f"/v1/cameras/{yard}")
        yield server


def choose(page, label, option):
    page.get_by_role("combobox", name=label, exact=True).select_option(label=option)


def test_the_white_van_on_one_day_is_one_search_and_other_filters_find_it_too(server, visit):
    page = visit(server, "/#/history")
    choose(page, "Colour", "White")
    choose(page, "Vehicle", "Van")
    expect(plates(page)).to_have_text(["VA33 NNN", "VA11 NNN"])
    page.get_by_role("combobox", name="Time").select_option(str(DAYS_AGO))
    expect(plates(page)).to_have_text(["VA11 NNN"])
    expect(rows(page)).to_contain_text("White van")
    page.goto("/#/history")
    press(page, "More filters")
    for label, option, plate in [
        ("Zone", "entry", "VA11 NNN"),
        ("View", "Rear", "CA22 RRR"),
        ("Direction", "Approaching", "VA11 NNN"),
        ("Reads", "Doubtful", "VA33 NNN"),
    ]:
        choose(page, label, option)
        expect(plates(page)).to_have_text([plate])
        choose(page, label, "Any")
    page.get_by_label("Label").fill("lee")
    expect(plates(page)).to_have_text(["VA11 NNN"])


def test_renamed_and_removed_cameras_still_reach_their_passes(server, visit):
    page = visit(server, "/#/history")
    choose(page, "Camera", "yard (removed)")
    expect(plates(page)).to_have_text(["VA33 NNN"])
    choose(page, "Camera", "new (was old)")
    expect(plates(page)).to_have_text(["OLD1"])


def test_days_with_no_time_are_whole_days_and_a_wrong_period_is_explained(server, visit):
    page = visit(server, "/#/history")
    choose(page, "Time", "Between…")
    start, end = (page.get_by_label(label, exact=True) for label in ("From", "To"))
    start.fill("2020-10-25")
    end.fill("2020-10-25")
    expect(plates(page)).to_have_text(["LATE1", "SECOND2", "FIRST2"])
    assert [row["first_seen_local"][11:16] for row in exported_rows(page)] == [
        "23:59",
        "02:30",
        "02:30",
    ]
    for day, cause in [("2020-10-27", "From must be before To"), ("202020-10-25", "four digits")]:
        start.fill(day)
        expect(page.get_by_role("alert")).to_contain_text(cause)
        expect(page.get_by_role("table")).to_be_hidden()
        expect(page.get_by_role("link", name="Export CSV")).to_have_count(0)
    start.fill("")
    page.get_by_label("From time").fill("08:00")
    expect(page.get_by_role("alert")).to_contain_text("From needs a whole date")
    page.goto("/#/history?period=custom&since=soon")
    expect(page.get_by_role("alert")).to_contain_text("no valid time for From")


def test_each_bar_of_an_hour_that_comes_twice_gives_its_own_pass_and_back_returns(server, visit):
    page = visit(server, THAT_SUNDAY)
    for zone, plate in [("CEST", "FIRST2"), ("CET", "SECOND2")]:
        expect(page.locator(".bars button")).to_have_count(25)
        page.get_by_role("button", name=f"02:00 {zone}: 1 pass").click()
        expect(plates(page)).to_have_text([plate])
        bookmark = page.url
        page.go_back()
        expect(rows(page)).to_have_count(3)
    expect(plates(visit(server, bookmark, timezone_id="Asia/Tokyo"))).to_have_text(["SECOND2"])


def test_the_axis_names_the_day_that_is_above_it(server, visit):
    page = visit(server, "/#/history?since=2020-10-24T23:00&until=2020-10-26T23:00")
    marks = ["23:00Sat 24 Oct", "10:00Sun 25 Oct", "22:00Sun 25 Oct", "10:00Mon 26 Oct"]
    expect(page.locator(".axis > span")).to_have_text(
        [re.compile(m.replace(" 2", ",? 2")) for m in marks]
    )


def test_the_chart_of_any_time_covers_the_whole_table(server, visit):
    page = visit(server, "/#/history")
    expect(rows(page)).to_have_count(9)
    expect(page.locator(".chart")).to_contain_text("9 passes from")
    page.get_by_role("button", name="2020: 5 passes").click()
    expect(rows(page)).to_have_count(5)


def test_near_matches_take_wildcards_and_an_export_is_of_what_was_just_typed(server, visit):
    page = visit(server, "/#/history?text=SEKOND*")
    page.get_by_label("Near matches").check()
    expect(plates(page)).to_have_text(["SECOND2"])
    page.clock.install()
    page.clock.pause_at(datetime.now() + timedelta(hours=1))  # the table's pause never ends
    page.get_by_label("Plate", exact=True).fill("late1")
    assert [row["text"] for row in exported_rows(page)] == ["LATE1"]


def test_a_double_click_opens_a_pass_and_closing_gives_the_focus_back(server, visit):
    page = visit(server, THAT_SUNDAY)
    rows(page).first.dblclick(position={"x": 8, "y": 8})
    expect(dialog(page)).to_contain_text("25 Oct 2020, 23:59:00")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="LATE1")).to_be_focused()
    page.keyboard.press("Enter")
    expect(dialog(page)).to_be_visible()
    page.mouse.click(5, 5)
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_pass_and_a_plate_have_their_own_addresses(server, visit):
    page = visit(server, "/#/history", refused=True)
    press(page, "VA11 NNN")
    page.get_by_role("link", name="Link to this pass").click()
    page.reload()
    expect(page.locator(".pass")).to_contain_text("White van, from the front")
    page.get_by_role("link", name="All visits").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("VA11 NNN")
    expect(rows(page)).to_contain_text("staff Ann Lee")
    page.goto("/#/passes/nonsense")
    expect(page.get_by_text("There is no such pass")).to_be_visible()
    page.goto("/#/history")
    press(page, "Export corrections")
    expect(page.get_by_text("is corrected or confirmed yet")).to_be_visible()


def test_no_time_is_cut_off_on_a_phone(server, visit):
    page = visit(server, THAT_SUNDAY, viewport={"width": 360, "height": 740}, locale="en-US")
    expect(page.locator(".axis > span")).to_have_count(4)
    expect(rows(page)).to_have_count(3)
    is_cut = "(each) => each.scrollWidth > each.clientWidth"
    parts = page.locator("html, .axis > span, .when, .bound")
    assert parts.evaluate_all(f"(all) => all.filter({is_cut}).map((e) => e.innerText)") == []
    assert page.get_by_label("From time").bounding_box()["width"] > 120
