"""The main journeys, in Firefox."""

from datetime import datetime

import pytest

from platewatch.models.training.traffic import parked
from tests.app.dashboard.steps import read_csv
from tests.app.dashboard.test_journey import clip
from tests.support.firefox import ENTER, ESCAPE, firefox
from tests.support.rtsp import RtspServer
from tests.support.server import running_service
from tests.support.waiting import wait_until

pytestmark = pytest.mark.services

TOKEN = "admin-token-0123456789"


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as window:
        yield window


@pytest.fixture
def server(tmp_path, window):
    with running_service(tmp_path, token=TOKEN) as server:
        window.open(server.url)
        window.fill("Token", TOKEN + ENTER)
        window.see("nav a", "History")
        yield server
        window.open("about:blank")
    assert window.errors == []


def test_an_operator_gets_from_a_url_to_a_known_car(tmp_path, server, window):
    window.click("nav a", "Lists")
    window.press("New list")
    window.fill("Name", "residents" + ENTER)
    window.press("Add plate")
    window.fill("Plate", "ab12 cde")
    window.fill("Label", "Flat 4" + ENTER)
    window.see("tbody tr", "Flat 4")
    with RtspServer(tmp_path) as camera:
        window.click("nav a", "Cameras")
        window.press("Add camera")
        window.fill("Name", "gate")
        window.fill("Address", camera.publish(clip(tmp_path, "car", parked("AB12CDE"))))
        window.click("dialog [type=submit]")
        window.see("h1", "gate")
        window.click("nav a", "Live")
        window.see(".screen canvas")
        window.click(".feed button", "residents Flat 4")
        window.see("dialog .screen img")


def test_passes_are_searched_exported_reviewed_and_erased(server, window):
    for text, offset in {"FIRST2": "+02:00", "SECOND2": "+01:00"}.items():
        time_s = datetime.fromisoformat(f"2020-10-25T02:30{offset}").timestamp()
        server.record(text, time_s=time_s, confidence=0.5)
    window.open(f"{server.url}/#/history?since=2020-10-25&until=2020-10-26")
    window.click(".bars :enabled")
    window.see_no("tbody tr", "FIRST2")
    window.press("Export CSV")
    saved = window.downloads / "plates.csv"
    [row] = wait_until(lambda: saved.exists() and read_csv(saved))
    assert (row["text"], row["first_seen_local"]) == ("SECOND2", "2020-10-25 02:30:00")
    window.back()
    window.click("tbody tr", "FIRST2", times=2)
    window.fill("Right text", "fixed 1" + ENTER)
    window.see("tbody tr", "FIXED1")
    window.type(ESCAPE)
    window.see("tbody :focus", "FIXED1")

    window.click("nav a", "Review")
    window.see(".review :focus")
    window.type(ENTER)
    window.see(".empty", "Nothing to review")
    window.open(f"{server.url}/#/plates/SECOND2")
    window.see("tbody tr", "Confirmed")
    window.press("Erase")
    window.click("dialog [type=submit]", "Delete")
    window.see("tbody tr", "FIXED1")
    assert [item["text"] for item in server.get("/v1/plates")["items"]] == ["FIXED1"]
