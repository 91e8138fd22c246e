"""Signing in, and every way in which access ends."""

import resource
import threading
from dataclasses import replace

import httpx
import psycopg
import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus

from platewatch.app.accounts.identity import SESSION_LIFETIME_S
from platewatch.app.clock import Instant
from platewatch.app.storage.audit import AuditLog
from platewatch.app.storage.database.base import Scope
from platewatch.app.storage.errors import StoreFullError
from tests.app.api.access.people import (
    PASSWORD,
    TOKEN,
    add_key,
    add_user,
    call,
    cookie_of,
    sign_in,
    status,
)
from tests.support.server import bearer, receive, running_service, serve_process
from tests.support.waiting import wait_until


def signing_out(server):
    cookie = sign_in(server, add_user(server))
    return cookie, lambda: call(server, "DELETE", "/v1/session", cookie)


def signing_out_of_the_token(server):
    cookie = sign_in(server, token=TOKEN)
    return cookie, lambda: call(server, "DELETE", "/v1/session", cookie)


def changing_ones_password(server):
    name = add_user(server)
    change = {"current_password": PASSWORD, "new_password": "another password"}
    path, other_browser = "/v1/session/password", sign_in(server, name)
    return sign_in(server, name), lambda: call(server, "PUT", path, other_browser, json=change)


def resetting_a_password(server):
    name, change = add_user(server), {"password": PASSWORD}
    return sign_in(server, name), lambda: server.http.patch(f"/v1/users/{name}", json=change)


def signing_out_everywhere(server):
    name = add_user(server)
    return sign_in(server, name), lambda: server.http.delete(f"/v1/users/{name}/sessions")


def removing_a_user(server):
    name = add_user(server)
    return sign_in(server, name), lambda: server.http.delete(f"/v1/users/{name}")


def revoking_a_key(server):
    name, headers = add_key(server)
    return headers, lambda: server.http.delete(f"/v1/keys/{name}")


def revoking_a_key_that_signed_in(server):
    headers, revoke = revoking_a_key(server)
    return sign_in(server, token=headers["Authorization"].split()[1]), revoke


def assert_is_closed(socket):
    with pytest.raises(ConnectionClosedError) as closed:
        receive(socket)
    assert (closed.value.rcvd.code, closed.value.rcvd.reason) == (1008, "access has ended")


@pytest.mark.parametrize(
    "way",
    [
        signing_out,
        signing_out_of_the_token,
        changing_ones_password,
        resetting_a_password,
        signing_out_everywhere,
        removing_a_user,
        revoking_a_key,
        revoking_a_key_that_signed_in,
    ],
)
def test_an_old_cookie_is_refused_and_its_websocket_closed_in_every_process(pair, way):
    one, other = pair
    headers, end = way(one)
    with other.subscribe(additional_headers=headers) as socket, other.subscribe() as bystander:
        assert status(other, headers) == 200
        end().raise_for_status()
        assert status(other, headers) == status(one, headers) == 401
        assert one.record() == receive(bystander)["plate"]["id"]
        assert_is_closed(socket)


def test_a_new_role_holds_at_once(server):
    cookie = sign_in(server, name := add_user(server, "admin"))
    with server.subscribe(additional_headers=cookie) as socket:
        server.http.patch(f"/v1/users/{name}", json={"role": "viewer"}).raise_for_status()
        assert (status(server, cookie, "/v1/users"), status(server, cookie)) == (403, 200)
        assert_is_closed(socket)


def test_an_export_is_cut_off_visibly_when_its_session_ends(server, monkeypatch):
    cookie, has_ended, stream = sign_in(server, token=TOKEN), threading.Event(), AuditLog.stream

    def slow_stream(log, filter):
        yield from stream(log, filter)
        has_ended.wait(60)

    monkeypatch.setattr(AuditLog, "stream", slow_stream)
    with httpx.stream("GET", f"{server.url}/v1/audit.csv", headers=cookie, trust_env=False) as csv:
        call(server, "DELETE", "/v1/session", cookie)
        has_ended.set()
        with pytest.raises(httpx.TransportError):
            csv.read()


def test_a_restart_keeps_sessions_and_sign_outs_and_a_new_token_ends_its_own(tmp_path):
    with running_service(tmp_path, token=TOKEN, read_token="old") as server:
        kept, ended = (sign_in(server, token=TOKEN) for _ in range(2))
        readers = sign_in(server, token="old")
        call(server, "DELETE", "/v1/session", ended).raise_for_status()
    with running_service(tmp_path, token=TOKEN, read_token="new") as server:
        assert [status(server, each) for each in (kept, ended, readers)] == [200, 401, 401]
    stored = b"".join(file.read_bytes() for file in (tmp_path / "data").glob("*.db*"))
    assert kept["Cookie"].partition("=")[2].encode() not in stored


def test_a_session_lasts_thirty_days_whatever_the_wall_clock_says(server, monkeypatch):
    now = Instant.now()
    monkeypatch.setattr(Instant, "now", lambda: replace(now, unix_s=0))
    assert status(server, sign_in(server, token=TOKEN)) == 200
    monkeypatch.setattr(Instant, "now", lambda: now.earlier(SESSION_LIFETIME_S))
    assert status(server, sign_in(server, token=TOKEN)) == 401


def test_changing_ones_password_needs_the_old_one_and_keeps_this_browser_in(server):
    cookie = sign_in(server, name := add_user(server))
    change = {"current_password": "not it", "new_password": "crème brûlée"}
    refused = call(server, "PUT", "/v1/session/password", cookie, json=change)
    assert refused.json() == {"detail": "the current password is wrong"}
    change["current_password"] = PASSWORD
    renewed = cookie_of(call(server, "PUT", "/v1/session/password", cookie, json=change))
    assert (status(server, renewed), status(server, cookie)) == (200, 401)
    assert sign_in(server, f" {name.upper()} ", "cre\u0300me bru\u0302le\u0301e")


def test_repeated_wrong_passwords_are_slowed_and_tell_no_names(server):
    def guesses(name, address):
        offer, headers = {"name": name, "password": "a guess"}, {"X-Forwarded-For": address}
        replies = [call(server, "POST", "/v1/session", headers, json=offer) for _ in range(5)]
        assert {reply.text for reply in replies} == {'{"detail":"wrong name or password"}'}
        return lambda: call(server, "POST", "/v1/session", headers, json=offer)

    name = add_user(server)
    for guess in (guesses(name, "192.0.2.1"), guesses("nobody", "192.0.2.2")):
        assert wait_until(lambda guess=guess: guess().headers.get("retry-after"))
    assert status(server, sign_in(server, name)) == 200


def test_a_key_is_no_password_and_a_password_no_token(server):
    name, headers = add_key(server)
    offer = {"name": name, "password": headers["Authorization"].split()[1]}
    assert call(server, "POST", "/v1/session", json=offer).status_code == 401
    add_user(server)
    assert status(server, bearer(PASSWORD)) == 401


def test_the_cookie_is_hidden_from_scripts_and_from_a_page_on_another_port(server):
    reply = call(server, "POST", "/v1/session", json={"token": TOKEN})
    assert {"HttpOnly", "SameSite=strict"} <= set(reply.headers["set-cookie"].split("; "))
    headers = cookie_of(reply) | {"Origin": "http://127.0.0.1:1"}
    assert call(server, "DELETE", "/v1/plates?text=A", headers).status_code == 403
    with pytest.raises(InvalidStatus, match="403"), server.subscribe(additional_headers=headers):
        pass


def test_a_stranger_learns_the_status_alone_and_no_token_is_taken_from_a_url(server):
    assert call(server, "GET", "/healthz").json() == {"status": "ok"}
    assert call(server, "GET", "/v1/session").json()["role"] is None
    assert status(server, {}, f"/v1/plates?token={TOKEN}") == 401
    assert status(server, {"Authorization": b"Bearer \xff"}) == 401
    with (
        pytest.raises(InvalidStatus, match="401"),
        server.subscribe(f"token={TOKEN}", additional_headers={}),
    ):
        pass


@pytest.mark.parametrize("path", ["/v1/session", "/v1/users", "/v1/cameras"])
def test_a_refusal_never_repeats_the_input(server, path):
    offer = {"tokn": "marker", "password": "marker", "source": "rtsp:/u:marker@"}
    reply = server.http.post(path, json=offer)
    assert reply.status_code == 422
    assert "marker" not in reply.text


@pytest.mark.services
def test_health_answers_a_signed_in_caller_while_the_database_is_frozen(_two_processes):
    server, _ = _two_processes
    cookie = sign_in(server, add_user(server))
    with psycopg.connect(server.service.settings.database.get_secret_value()) as freezer:
        freezer.execute("LOCK TABLE accounts, sessions, accounts_revision, audit")
        waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
        wait_until(lambda: freezer.execute(waiting).fetchone()[0] >= 2)
        assert "problems" in call(server, "GET", "/healthz", cookie).json()
        assert call(server, "GET", "/v1/session", cookie).json()["role"] == "viewer"


def test_a_person_signs_in_when_nothing_can_be_written_and_it_is_stored_later(tmp_path):
    with serve_process(tmp_path, env={"PLATEWATCH_TOKEN": TOKEN}) as server:
        earlier = sign_in(server, name := add_user(server, "admin"))
        limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
        cookie = sign_in(server, name)
        assert call(server, "DELETE", "/v1/session", earlier).status_code == 503
        assert (status(server, cookie), status(server, earlier)) == (200, 401)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
        actions = [entry["action"] for entry in server.get("/v1/audit", actor=name)["items"]]
        assert actions == ["session.closed", "session.opened", "session.opened"]
    with running_service(tmp_path, token=TOKEN) as server:
        assert (status(server, cookie), status(server, earlier)) == (200, 401)


def test_a_person_signs_in_and_erases_when_there_is_room_only_for_deleting(server, monkeypatch):
    name, id = add_user(server, "admin"), server.record()
    write = (database := server.service.store.database).write

    def write_passes_only(scope):
        if scope != Scope.PASSES:
            raise StoreFullError("the disk is full")
        return write(scope)

    monkeypatch.setattr(database, "write", write_passes_only)
    call(server, "DELETE", f"/v1/plates/{id}", sign_in(server, name)).raise_for_status()
    assert server.http.get(f"/v1/plates/{id}").status_code == 404
