"""Correcting, reviewing and erasing passes, and what a pass shows."""

from zipfile import ZipFile

import pytest

from platewatch.app.cameras.messages import ClipMessage
from platewatch.models.training.traffic import Scene, write_clip
from tests.app.dashboard.steps import dialog, open_section, plates, press, rows
from tests.app.delivery.receiver import Receiver
from tests.support.browser import expect
from tests.support.passes import seen
from tests.support.rtsp import to_h264
from tests.support.server import grey_pictures, running_service
from tests.support.sightings import add_silent_camera, unread_plate_camera, wait_for_unread
from tests.support.waiting import wait_until

pytestmark = pytest.mark.services

COUNT_TONES = """
window.tones = 0;
const { start } = OscillatorNode.prototype;
OscillatorNode.prototype.start = function (time) { window.tones++; start.call(this, time); };
"""


@pytest.fixture
def server(tmp_path):
    with running_service(tmp_path) as server:
        yield server


def add_list(server, name, kind="allow", **entry):
    server.http.post("/v1/lists", json={"name": name, "kind": kind}).raise_for_status()
    if entry:
        server.http.post(f"/v1/lists/{name}/entries", json=entry).raise_for_status()


def test_a_correction_moves_a_pass_between_open_searches_and_keeps_a_long_table(server, visit):
    server.submit(*(seen(f"AB{n:02}", time_s=1.6e9 + n, pictures=None) for n in range(60)))
    page, other = visit(server, "/#/history?text=AB*"), visit(server, "/#/history?text=XY9")
    expect(other.get_by_text("No pass matches")).to_be_visible()
    press(page, "Show more")
    press(page, "AB03")
    page.get_by_label("Right text").fill("xy 9")
    page.keyboard.press("Enter")
    expect(rows(page)).to_have_count(59)
    expect(page.locator(".chart")).to_contain_text("59 passes")
    expect(rows(other)).to_contain_text("XY9Corrected")
    press(page, "Undo")
    expect(rows(other)).to_have_count(0)
    expect(plates(page).nth(56)).to_have_text("AB03")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="AB03")).to_be_focused()


def test_erasing_takes_what_is_ticked_from_every_open_page_and_the_audit_log(server, visit):
    id, *_ = [server.record(text) for text in ("MAI123", "MAI123", "MAI128", "MA1123")]
    live, own = visit(server, "/"), visit(server, f"/#/passes/{id}", refused=True)
    searching = visit(server, "/#/history?text=mai 123")
    page = visit(server, "/#/history", refused=True)
    expect(live.locator(".feed li")).to_have_count(4)
    expect(own.get_by_text("This is the first.")).to_be_visible()
    expect(rows(searching)).to_have_count(3)
    press(page, "MAI123")
    press(page, "Delete")
    expect(page.get_by_label("MA1123 · 1 pass, looks the same")).not_to_be_checked()
    page.get_by_label("Delete every pass of MAI123 (2)").check()
    page.get_by_label("MAI128 · 1 pass, one character off").check()
    press(dialog(page), "Delete")
    for tab in (page, searching):
        expect(plates(tab)).to_have_text(["MA1123"])
        expect(tab.locator(".chart")).to_contain_text("1 pass from")
        expect(tab.get_by_label("Plate", exact=True)).to_have_value("")
    expect(live.locator(".feed .plate")).to_have_text(["MA1123"])
    expect(own.get_by_text("There is no such pass")).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert "mai" not in f"{searching.url} {server.get('/v1/audit')}".lower()


def test_a_plates_page_shows_its_visits(server, visit):
    entry, exit = (add_silent_camera(server, name) for name in ("in", "out"))
    lanes = {"entries": [{"camera": "in"}], "exits": [{"camera": "out"}]}
    server.http.post("/v1/sites", json={"name": "North park"} | lanes).raise_for_status()
    for camera in (entry, exit):
        server.record(camera=camera)
    wait_until(lambda: server.get("/v1/visits", site="North park")["items"])
    page = visit(server, "/#/plates/AB12CDE")
    expect(page.get_by_role("region", name="Visits")).to_contain_text("North park")
    expect(page.locator(".passes .plate")).to_have_count(2)


def test_a_blocked_plate_stands_out_and_sounds_once_if_asked(server, visit):
    add_list(server, "banned", "block", plate="XX66BAD", label="Unpaid")
    add_list(server, "residents", plate="XX66BAD")
    page = visit(server, "/")
    page.evaluate(f"() => {{ {COUNT_TONES} }}")
    expect(page.locator(".feed-card .state")).to_have_text("Live")
    server.record("XX66BAD")
    expect(page.locator(".feed .blocked")).to_contain_text("Blocked: banned Unpaid")
    assert page.evaluate("tones") == 0
    page.get_by_label("Sound if blocked").check()
    sample = page.wait_for_function("() => tones").json_value()
    for text in ("AB12CDE", "XX66BAD", "LK70XPT"):
        server.record(text)
    expect(page.locator(".feed li")).to_have_count(4)
    assert page.evaluate("tones") == 2 * sample
    page.reload()
    expect(page.get_by_label("Sound if blocked")).to_be_checked()
    page.locator(".feed .blocked").first.click()
    expect(dialog(page).get_by_role("link", name="Not residents on a block list")).to_be_visible()


def test_a_waiting_car_that_is_listed_from_its_pass_is_offered_the_gate(server, visit, tmp_path):
    add_list(server, "residents")
    with Receiver(answer=200) as relay:
        when, do = {"lists": ["residents"]}, {"http": {"method": "GET", "url": relay.url}}
        server.http.post("/v1/rules", json={"name": "Gate", "when": when, "do": do})
        server.submit(waiting := seen("AB12CDE", pictures=grey_pictures()))
        page = visit(server, f"/#/passes/{waiting.pass_.id}")
        press(page, "Add to a list")
        page.get_by_label("Label").fill("Flat 4")
        press(dialog(page), "Add")
        expect(dialog(page)).to_contain_text("Run “Gate”?")
        assert relay.requests == []
        press(dialog(page), "Run")
        expect(page.locator(".decided")).to_contain_text("Flat 4, relay answered 200")
        assert len(relay.requests) == 1
    mp4 = to_h264(write_clip(tmp_path / "a.avi", Scene(), 0.5, fps=4), tmp_path / "a.mp4")
    server.submit(ClipMessage(waiting.pass_.id, mp4.read_bytes()))
    page.wait_for_function("() => document.querySelector('video')?.videoWidth === 720")


def test_reads_are_reviewed_by_keyboard_least_sure_first_and_exported(tmp_path, visit):
    with running_service(tmp_path, cameras=[unread_plate_camera()]) as server:
        wait_for_unread(server)
        for text, confidence in {"CC3": 0, "BB2": 0, "AA1": 0, "SURE": 0.99}.items():
            server.record(text, confidence=confidence)
        page = visit(server, "/#/review")
        text = page.get_by_label("Right text")
        expect(text).to_be_focused()
        for shown, keys in [
            ("AA1", ["Enter"]),
            ("BB2", ["X", "Enter"]),
            ("CC3", ["ArrowUp"]),
            ("BB2", [*"bb8", "Enter"]),
            ("CC3", ["ArrowDown"]),
        ]:
            expect(text).to_have_value(shown)
            for key in keys:
                page.keyboard.press(key)
        expect(page.get_by_text("Made no pass")).to_be_visible()
        text.fill("AB12 CDE")
        with page.expect_response("**/v1/review/*"):
            page.keyboard.press("Enter")
        with page.expect_download() as download:
            press(page, "Export corrections")
        labels = ZipFile(download.value.path()).read("labels.jsonl").decode()
        assert sorted(line.split('"')[-2] for line in labels.splitlines()) == [
            "AA1",
            "AB12CDE",
            "BB8",
        ]
        open_section(page, "History")
        expect(rows(page)).to_contain_text(["SURE", "AA1Confirmed", "BB8Corrected", "CC3"])
        page.close()
