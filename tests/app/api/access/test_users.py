import pytest
from websockets.exceptions import ConnectionClosedError

from tests.app.api.access.people import PASSWORD, add_key, add_user, call, sign_in, status
from tests.support.cli import run_platewatch
from tests.support.server import receive, running_service


def test_the_first_admin_ends_open_loopback_and_the_last_one_stays(tmp_path):
    with running_service(tmp_path) as server:
        for path, fields in {"/v1/users": {"password": PASSWORD}, "/v1/keys": {}}.items():
            refused = server.http.post(path, json={"name": "bob", **fields})
            assert "first add a user who is an admin" in refused.json()["detail"]
        with server.subscribe() as socket:
            add_user(server, "admin", "ann")
            with pytest.raises(ConnectionClosedError):
                receive(socket)
        assert status(server, {}) == 401
        ann = sign_in(server, "ann")
        for method, body in (("DELETE", None), ("PATCH", {"role": "operator"})):
            refused = call(server, method, "/v1/users/ann", ann, json=body)
            assert refused.json() == {"detail": "this is the last admin: make another first"}
    with running_service(tmp_path) as server:
        assert (status(server, {}), status(server, ann, "/v1/users")) == (401, 200)


def test_users_and_keys_are_listed_without_secrets_and_share_no_name(pair):
    one, other = pair
    add_user(one, "operator", "Zoë  O'Neil")
    key_name, _ = add_key(one)
    users, keys = (
        {a["name"]: a for a in other.get(f"/v1/{s}")["items"]} for s in ("users", "keys")
    )
    assert set(users["Zoë O'Neil"]) == set(keys[key_name]) == {"name", "role", "created"}
    assert other.http.post("/v1/keys", json={"name": "ZOË o'neil"}).status_code == 409
    assert other.http.delete(f"/v1/users/{key_name}").status_code == 404


def test_a_user_who_is_added_again_gets_no_old_session(server):
    cookie = sign_in(server, name := add_user(server))
    server.http.delete(f"/v1/users/{name}").raise_for_status()
    add_user(server, "admin", name)
    assert status(server, cookie) == 401


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": " "}, "1 to 64 characters"),
        ({"name": "a/b"}, "no slashes"),
        ({"name": ".."}, "only dots"),
        ({"name": "ann\u202e"}, "invisible"),
        ({"name": "Token"}, "choose another"),
        ({"password": "short"}, "10 to 200 characters"),
    ],
)
def test_a_bad_name_or_password_is_refused_with_its_cause(server, fields, cause):
    reply = server.http.post("/v1/users", json={"name": "new", "password": PASSWORD} | fields)
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


def test_the_command_adds_an_admin_and_resets_a_password_under_a_running_service(tmp_path):
    def user(*arguments, password=PASSWORD):
        folder = ("--data-dir", tmp_path / "data")
        return run_platewatch("user", *arguments, *folder, input=f"{password}\r\n")

    assert "Added Ann as admin" in user("add", "Ann").stdout
    with running_service(tmp_path) as server:
        cookie = sign_in(server, "ann")
        assert user("password", "ann", password="a new password").returncode == 0
        assert status(server, cookie) == 401
        cookie = sign_in(server, "ann", "a new password")
        entries = call(server, "GET", "/v1/audit?action=user", cookie).json()["items"]
        assert [(e["actor"], e["action"]) for e in entries] == [
            ("command line", "user.password_changed"),
            ("command line", "user.created"),
        ]
        assert "every caller is an admin" in user("remove", "ann").stdout
        assert status(server, {}) == 200
