import csv
import io
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from platewatch.app.accounts.audit import AuditEntry
from platewatch.app.accounts.identity import COMMAND_LINE
from platewatch.app.settings.storage import StorageSettings
from platewatch.app.storage.audit import AuditFilter, AuditLog
from platewatch.app.storage.store import Store
from tests.app.api.access.people import PASSWORD, TOKEN, add_key, add_user, call, sign_in
from tests.support.cli import run_platewatch
from tests.support.server import running_service


def entries(server, **filter):
    """Oldest first."""
    return server.get("/v1/audit", **filter)["items"][::-1]


def test_it_tells_who_did_what_with_before_and_after(pair):
    one, other = pair
    admin, user = add_user(one, "admin"), add_user(one)
    headers = sign_in(one, admin) | {"X-Forwarded-For": "192.0.2.7"}
    call(one, "PATCH", f"/v1/users/{user}", headers, json={"role": "operator"})
    signed_in, changed = entries(other, actor=admin.upper())
    assert signed_in["action"] == "session.opened"
    assert changed | {"id": 0, "time": ""} == {
        "id": 0,
        "time": "",
        "actor": admin,
        "actor_kind": "user",
        "address": "192.0.2.7",
        "action": "user.changed",
        "subject": user,
        "before": {"role": "viewer"},
        "after": {"role": "operator"},
    }
    for action in ("user.changed", "changed", ["rule", "user"]):
        assert entries(other, actor=admin, action=action, text=user[-6:]) == [changed]
    assert entries(other, actor=admin, since=changed["time"]) == [changed]
    assert entries(other, actor=admin, until=changed["time"]) == [signed_in]
    first = other.get("/v1/audit", actor=admin, limit=1)
    second = other.get("/v1/audit", actor=admin, limit=1, cursor=first["next"])
    assert (first["items"], second) == ([changed], {"items": [signed_in], "next": None})


def test_no_password_key_or_token_gets_in_even_from_the_wrong_field(server):
    name, (_, key) = add_user(server), add_key(server)
    for offer in ({"name": PASSWORD, "password": name}, {"name": name, "password": "marker"}):
        call(server, "POST", "/v1/session", json=offer)
    call(server, "POST", "/v1/session", json={"token": "marker"})
    assert [e["subject"] for e in entries(server, action="refused")][-3:] == ["", name, ""]
    whole = server.http.get("/v1/audit.csv").text
    assert not [s for s in ("marker", TOKEN, key["Authorization"][7:], "argon2") if s in whole]


def test_the_csv_runs_no_formula_and_its_export_is_recorded(server):
    name = add_user(server, name="=1+1")
    text = server.http.get("/v1/audit.csv", params={"action": "user.created"}).text
    row = next(csv.DictReader(io.StringIO(text.lstrip("\ufeff"))))
    assert (row["subject"], row["before"], row["after"]) == (f"'{name}", "", '{"role": "viewer"}')
    assert entries(server)[-1]["action"] == "audit.exported"


def test_erasing_a_plate_takes_its_text_out_and_leaves_who_erased(pair):
    one, other = pair
    cookie = sign_in(one, admin := add_user(one, "admin"))
    one.record("MAI123")
    for typed in ("mai 123", "*MAI-123*", "MA1123"):
        call(other, "GET", "/v1/plates", cookie, params={"text": typed}).raise_for_status()
    call(one, "DELETE", "/v1/plates?text=MAI123", cookie).raise_for_status()
    searches = entries(other, actor=admin, action="plate.searched")
    assert [each["subject"] for each in searches] == ["[erased]", "*[erased]*", "MA1123"]
    [erasure] = entries(other, actor=admin, action="plate.erased")
    assert erasure["after"] == {"plates": 1, "passes": 1}
    assert entries(other, text="MAI123") == []
    for file in one.service.settings.data_dir.glob("*.db*"):
        assert b"mai 123" not in file.read_bytes()


@pytest.mark.parametrize(
    ("days_old", "kept"),
    [
        ([400, 366, 364, 0], [364, 0]),
        ([10, 20_000, 5], [10, 20_000, 5]),  # a clock that was unset
        ([-5000, 400, 5], [5]),  # or far ahead
    ],
)
def test_old_entries_go_in_order_of_writing(tmp_path, days_old, kept):
    now, entry = datetime.now(UTC), AuditEntry.of(COMMAND_LINE, "", "user.created")
    with Store(StorageSettings(data_dir=tmp_path)) as store:
        log = AuditLog(store.database)
        log.append([replace(entry, time=now - timedelta(days)) for days in days_old])
        while log.expire(now, timedelta(365)):
            pass
        assert [(now - each.time).days for each in log.stream(AuditFilter())][::-1] == kept


@pytest.mark.services
def test_users_and_the_log_survive_a_move(tmp_path, postgres):
    with running_service(tmp_path) as server:
        add_user(server, "admin", "ann")
    url = postgres.new_database()
    moved = run_platewatch("move", "--data-dir", tmp_path / "data", "--database", url)
    assert moved.returncode == 0, moved.stderr
    with running_service(tmp_path, database=url) as server:
        log = call(server, "GET", "/v1/audit", sign_in(server, "ann")).json()["items"]
        assert [entry["action"] for entry in log] == ["session.opened", "user.created"]
