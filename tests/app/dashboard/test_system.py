import pytest

from platewatch.app.storage.database.base import Room
from tests.app.dashboard.steps import dialog, press
from tests.support.browser import expect
from tests.support.server import running_service

pytestmark = pytest.mark.services


def test_an_admin_sets_retention_makes_a_backup_and_sees_a_failure(tmp_path, visit, monkeypatch):
    with running_service(tmp_path, max_pictures_gb=5) as server:
        server.record()
        page, other_tab = (visit(server, "/#/system", refused=True) for _ in range(2))
        expect(page.get_by_text("All is well")).to_be_visible()
        press(page, "Change")
        expect(dialog(page).get_by_label("Pictures take at most")).to_be_disabled()
        dialog(page).get_by_label("Keep passes for").fill("30")
        press(dialog(page), "Save")
        expect(other_tab.get_by_role("region", name="Retention")).to_contain_text("30 days")

        press(page, "Back up now")
        backups = page.get_by_role("region", name="Backups").get_by_role("listitem")
        expect(backups).to_have_count(1)
        backups.get_by_role("button").click()
        press(dialog(page), "Delete")
        expect(backups).to_have_count(0)

        monkeypatch.setattr(server.service.store.database, "room", lambda: Room.NONE)
        expect(page.get_by_role("region", name="Health")).to_contain_text("the disk is full")
