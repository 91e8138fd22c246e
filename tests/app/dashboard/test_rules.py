from datetime import datetime

import pytest

from tests.app.dashboard.steps import choose_file, dialog, open_section, press
from tests.app.delivery.mailbox import Mailbox
from tests.app.delivery.receiver import PASSWORD, Receiver
from tests.support.browser import expect
from tests.support.server import grey_pictures, running_service

pytestmark = pytest.mark.services

RESIDENTS = (
    b"plate,name,hours\nAB12 CDE,Flat 4,\nCL34 NER,Cleaner,Fri 08:00-12:00\nXX66 BAD,Flat 9,"
)
FRIDAY, SATURDAY = (datetime.fromisoformat(f"2099-01-0{day}T09:00Z").timestamp() for day in (2, 3))


@pytest.fixture
def server(tmp_path):
    with running_service(tmp_path) as running:
        yield running


def import_list(page, name, kind, content):
    open_section(page, "Lists")
    press(page, "New list")
    dialog(page).get_by_label("Name").fill(name)
    dialog(page).get_by_label("Kind").select_option(kind)
    press(dialog(page), "Create")
    expect(page.get_by_role("heading", name=name, level=2)).to_be_visible()
    press(page, "Import")
    choose_file(page, content)
    expect(dialog(page)).to_contain_text("to add")
    press(dialog(page), "Import")
    expect(page.get_by_text("Imported ")).to_be_visible()


def start_rule(page, name, plate_list, action):
    open_section(page, "Rules")
    press(page, "New rule")
    form = dialog(page)
    form.get_by_label("Name", exact=True).fill(name)
    form.get_by_label(plate_list, exact=True).check()
    form.get_by_label("Action").select_option(label=action)
    return form


def test_an_estate_is_set_up_from_an_empty_store(server, visit):
    with Receiver(answer=200, login="SHA-256") as relay, Mailbox() as mailbox:
        page = visit(server, "/", timezone_id="Europe/London")
        import_list(page, "residents", "allow", RESIDENTS)
        import_list(page, "banned", "block", b"plate,name\nXX66 BAD,Unpaid")

        form = start_rule(page, "Tell the guard", "banned", "Send a notification")
        form.get_by_role("textbox", name="URL").fill(mailbox.url)
        press(form, "Create")
        form = start_rule(page, "Open the gate", "residents", "Shelly Plus, Pro, Gen3 or Gen4")
        press(form, "Create")
        expect(form.get_by_role("alert")).to_contain_text("Put the relay's address")
        url = form.get_by_role("textbox", name="URL")
        url.fill(url.input_value().replace("http://ADDRESS", relay.origin))
        form.get_by_label("Password").fill(PASSWORD)
        press(form, "Create")
        page.get_by_role("link", name="Open the gate").click()

        server.record("AB12CDE")
        server.record("XX66BAD")
        server.record("CL34NER", time_s=FRIDAY)
        server.record("CL34NER", time_s=SATURDAY)
        expect(page.locator(".decision")).to_have_count(4)
        for shown in (
            "Opened: residents, Flat 4, relay answered 200",
            "Not opened: on the block list banned",
            "Opened: residents, Cleaner, relay answered 200",
            "Not opened: outside its hours",
        ):
            expect(page.get_by_text(shown, exact=True)).to_be_visible()
        [mail] = mailbox.messages(1)
    assert [call.path for call in relay.requests] == [
        "/rpc/Switch.Set?id=0&on=true&toggle_after=1"
    ] * 2
    assert "XX66BAD at gate (banned, Unpaid)" in mail.get_body().get_content()
    assert [part.get_content() for part in mail.iter_attachments()] == [grey_pictures().frame]


def test_an_edit_keeps_what_the_form_hides_and_a_test_shows_the_answer(server, visit):
    with Receiver(404, answer=200, login="MD5") as relay:
        server.http.post("/v1/lists", json={"name": "<i>old"})
        http = {"url": relay.url, "username": "admin", "password": PASSWORD, "headers": {"K": "v"}}
        when = {"lists": ["<i>old"], "text": "AB*", "min_confidence": 0.85, "pause_s": 20}
        rule = {"name": "open", "when": when, "do": {"http": http}}
        server.http.post("/v1/rules", json=rule).raise_for_status()
        before = server.service.store.rules.get("open").rule
        page = visit(server, "/#/rules", refused=True, viewport={"width": 390, "height": 800})
        press(page, "Change")
        dialog(page).get_by_label("Name", exact=True).fill("renamed")
        press(dialog(page), "Save")
        expect(page.get_by_role("region", name="renamed")).to_contain_text("on <i>old")
        after = server.service.store.rules.get("renamed").rule
        assert (after.do, after.when.changed(time_zone=None)) == (before.do, before.when)

        press(page, "Test")
        press(dialog(page), "Test")
        expect(dialog(page).get_by_role("alert")).to_contain_text("relay answered 404")
        press(dialog(page), "Test")
        expect(page.get_by_text("Opened: relay answered 200")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 390

        server.http.delete("/v1/lists/" + server.get("/v1/lists")["items"][0]["id"])
        press(page, "Change")
        press(dialog(page), "Save")
        expect(dialog(page).get_by_role("alert")).to_contain_text("no list named '<i>old'")
        press(dialog(page), "Delete rule")
        press(dialog(page), "Delete")
        expect(page.get_by_text("No rules yet")).to_be_visible()


def test_a_refused_event_is_shown_and_sent_again(tmp_path, visit):
    with (
        Receiver(413) as archive,
        running_service(tmp_path, webhooks=[{"name": "archive", "url": archive.url}]) as server,
    ):
        server.record()
        page = visit(server, "/#/rules", refused=True)
        press(page, "See 1 refused")
        expect(dialog(page)).to_contain_text("Not sent: receiver answered 413")
        press(dialog(page), "Close")
        press(page, "Send again")
        assert [request.event["type"] for request in archive.accepted(2)] == ["left", "seen"]
