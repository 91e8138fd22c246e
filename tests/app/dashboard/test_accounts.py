"""Signing in, the shell around every page, and the Users, Audit and API pages."""

import pytest

from tests.app.api.access.people import PASSWORD, TOKEN, add_user, call, quick_hashes, status
from tests.app.dashboard.steps import unanswered
from tests.support.browser import expect
from tests.support.server import bearer, running_service

pytestmark = pytest.mark.services
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module", autouse=True)
def _quick_hashes():
    with quick_hashes():
        yield


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_service(tmp_path_factory.mktemp("accounts"), token=TOKEN) as server:
        add_user(server, "admin", "ann")
        yield server


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def submit(page, fields):
    for label, text in fields.items():
        page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def sign_in(page, name, password=PASSWORD):
    submit(page, {"Name": name, "Password": password})


def test_the_first_admin_adds_a_user_and_a_key_and_reads_the_log(tmp_path, visit):
    with running_service(tmp_path) as server:
        page = visit(server, "/#/users", refused=True)
        passwords = {"Password": PASSWORD, "Type it again": PASSWORD}
        press(page, "Add the first admin")
        submit(page, {"Name": "ann", **passwords})
        press(page, "Add user")
        submit(page, {"Name": "<b>bob", **passwords})
        press(page, "Change the role of <b>bob")
        page.get_by_role("combobox").select_option("operator")
        press(page, "Save")
        expect(page.get_by_role("listitem").filter(has_text="<b>bob")).to_contain_text("Operator")

        press(page, "New key")
        submit(page, {"Name": "barrier"})
        key = bearer(page.locator("pre").inner_text())
        assert (status(server, key), status(server, {})) == (200, 401)
        press(page, "Done")
        press(page, "Revoke barrier")
        press(page, "Revoke")
        expect(page.get_by_text("No keys yet")).to_be_visible()

        page.get_by_role("link", name="Audit").click()
        changed = page.get_by_role("row").filter(has_text="User changed <b>bob")
        expect(changed).to_contain_text("Role: viewer → operator")
        page.get_by_label("What").select_option("Sign-ins")
        expect(page.locator("tbody tr")).to_have_count(1)
        with page.expect_download() as download:
            page.get_by_role("link", name="Export CSV").click()
        assert download.value.path().read_text().count("\n") == 2


def test_signing_out_clears_the_plates_from_every_tab(server, browser):
    server.record("LK70XPT")
    with browser.new_context(base_url=server.url) as context:
        one, other = context.new_page(), context.new_page()
        one.goto("/#/users")
        other.goto("/#/history?text=LK70XPT")
        sign_in(one, "ann", "a wrong password")
        expect(one.get_by_role("alert")).to_have_text("Wrong name or password")
        sign_in(one, "ann")
        expect(other.locator("tbody")).to_contain_text("LK70")
        press(one, "Sign out")
        for tab in (one, other):
            expect(tab.get_by_role("heading", name="Sign in")).to_be_visible()
            assert "LK70" not in tab.content() + tab.url


def test_a_guard_on_a_phone_sees_only_their_pages_and_follows_their_role(server, visit):
    name = add_user(server)
    page = visit(server, "/#/audit", refused=True, viewport=PHONE)
    sign_in(page, name)
    expect(page.get_by_text("This page is for admins")).to_be_visible()
    links = page.get_by_role("navigation").get_by_role("link")
    expect(links).to_have_text(["Live", "History", "Car parks", "Lists"])
    server.http.patch(f"/v1/users/{name}", json={"role": "operator"}).raise_for_status()
    expect(links).to_have_text(["Live", "History", "Review", "Car parks", "Lists"])
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    press(page, "Menu")
    press(page, "Change password")
    new = dict.fromkeys(["New password", "Type it again"], "another password")
    submit(page, {"Current password": PASSWORD, **new})
    expect(page.get_by_text("Your password is changed")).to_be_visible()
    press(page, "Menu")
    page.get_by_role("link", name="Cameras").click()
    expect(page.get_by_role("heading", name="Cameras", exact=True)).to_be_visible()
    call(server, "DELETE", f"/v1/users/{name}", server.headers).raise_for_status()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_the_banner_shows_problems_and_a_service_that_is_silent(server, visit):
    page = visit(server, "/#/users", refused=True)
    health = {"status": "degraded", "problems": [f"camera {n}: offline" for n in range(50)]}
    page.route("**/healthz", lambda route: route.fulfill(json=health))
    press(page, "Use a token instead")
    submit(page, {"Token": TOKEN})
    expect(page.get_by_text("Camera 0: offline")).to_be_visible()
    expect(page.get_by_text("49 more")).to_be_visible()
    with unanswered(page, "**/*"):
        expect(page.get_by_text("The service can't be reached")).to_be_visible()


def test_the_api_reference_shows_every_route_and_can_try_one(server, visit):
    page = visit(server, "/docs")
    routes = sum(map(len, server.get("/openapi.json")["paths"].values()))
    expect(page.locator(".opblock:not(.webhooks *)")).to_have_count(routes)
    operation = page.locator("#operations-Session-get_session")
    operation.get_by_text("Get Session").click()
    press(operation, "Try it out")
    press(operation, "Execute")
    expect(operation.locator(".live-responses-table")).to_contain_text('"role": null')
