import pytest

from tests.app.dashboard.steps import choose_file, dialog, press
from tests.support.browser import expect
from tests.support.server import running_service

pytestmark = pytest.mark.services

URL = "/v1/lists/residents"
PAGE = "/#/lists/residents"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with running_service(tmp_path_factory.mktemp("lists")) as server:
        yield server


@pytest.fixture
def server(running):
    id = running.http.post("/v1/lists", json={"name": "residents"}).json()["id"]
    yield running
    running.http.delete(f"/v1/lists/{id}")


def entries(server):
    return {entry["plate"]: entry for entry in server.get(f"{URL}/entries")["items"]}


def test_an_import_asks_shows_its_changes_and_is_undone(server, visit):
    server.http.post(f"{URL}/entries", json={"plate": "A123BC77", "label": "Guest", "uses": 1})
    before = entries(server)
    page = visit(server, PAGE, refused=True)
    press(page, "Import")
    rows = ["Номер;ФИО;Номер автомобиля;Договор", "1;Анна;А123ВС77;31.12.99", "2;Борис;нет;"]
    rows += ["3;Вера;Е617РУ 77 RUS;бессрочно", "4;Глеб;К001ХХ99;скоро"]
    choose_file(page, "\r\n".join(rows).encode("cp1251"))
    form = dialog(page)
    expect(form).to_contain_text("The file is not 'utf-8' text")
    form.get_by_label("Encoding").select_option(label="Cyrillic")
    expect(form.get_by_role("cell", name="Борис")).to_be_visible()
    form.get_by_label("Column Договор").select_option(label="Last day")
    expect(form.get_by_role("listitem")).to_have_count(2)
    form.get_by_label("Leave out the rows").check()
    form.get_by_label("Plates that have limits").select_option("drop")
    expect(form.locator("del").filter(has_text="1 of 1 use left")).to_be_visible()
    expect(form).to_contain_text("1 to add, 1 to change, 0 to remove")
    assert entries(server) == before
    press(form, "Import")
    expect(page.get_by_text("Left out: row 3, 5.")).to_be_visible()
    assert entries(server)["A123BC77"]["valid_until"].startswith(("2099", "2100"))
    press(page, "Undo import")
    press(dialog(page), "Undo")
    expect(page.get_by_text("The import is undone.")).to_be_visible()
    assert entries(server) == before


def test_adding_a_plate_twice_and_removing_one_row_both_say_so(server, visit):
    server.http.post(f"{URL}/entries", json={"plate": "AB12CDE", "label": "Flat 4"})
    page = visit(server, PAGE, timezone_id="Europe/Berlin")
    press(page, "Add plate")
    for label, text in (("Plate", "ab12 cde"), ("Hours", "fri 8-12"), ("Uses", "5")):
        dialog(page).get_by_label(label, exact=True).fill(text)
    press(dialog(page), "Add")
    expect(page.get_by_role("alert")).to_contain_text("already on residents (Flat 4)")
    press(dialog(page), "Add")
    expect(page.get_by_text("Listed 2 times")).to_have_count(2)
    expect(page.get_by_role("cell", name="Fri 08:00-12:00 5 of 5 uses left")).to_be_visible()
    press(page, "Remove AB12CDE")
    expect(dialog(page)).to_contain_text("It has 1 other entry on residents")
    press(dialog(page), "Remove")
    expect(page.get_by_text("AB12CDE is still on residents")).to_be_visible()


def test_a_link_opens_the_right_list_or_none_and_an_edit_keeps_the_table(server, visit):
    server.http.post(f"{URL}/import", content="\n".join(f"AB{n}" for n in range(200, 320)))
    page = visit(server, "/#/lists/RESIDENTS", refused=True)
    press(page, "Show more")
    press(page, "Change AB230")
    server.http.patch(URL, json={"name": "renamed in another tab"})
    dialog(page).get_by_label("Label").fill("Ann")
    press(dialog(page), "Save")
    expect(page.get_by_role("cell", name="Ann")).to_be_in_viewport()
    expect(page.locator("tbody tr")).to_have_count(100)
    press(page, "Settings")
    dialog(page).get_by_label("Name").fill("banned")
    dialog(page).get_by_label("Kind").select_option("block")
    press(dialog(page), "Save")
    expect(page.get_by_role("heading", name="banned Block")).to_be_visible()
    page.goto(PAGE)
    expect(page.get_by_text("The one that had this name is now 'banned'.")).to_be_visible()
    page.goto("/#/lists/gone")
    expect(page.get_by_text("No list is named gone.")).to_be_visible()
