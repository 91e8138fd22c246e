import re
from uuid import uuid4

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from platewatch.app.api.access.guard import COOKIE
from tests.support.server import bearer, receive, running_service

ADMIN, READER = "admin-token", "reader-token"
PUBLIC = {"/healthz", "/v1/session"}
RECOGNITION = {"/v1/recognize", "/v1/plate-reader/", "/v1/vision/alpr", "/v1/image/alpr"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("access")
    with running_service(folder, token=ADMIN, read_token=READER) as server:
        yield server


@pytest.fixture
def stranger(server):
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60, verify=False) as client:
        yield client


def operations(server):
    for path, methods in server.get("/openapi.json")["paths"].items():
        for method in methods if path not in PUBLIC else ():
            yield method.upper(), re.sub("{.*?}", str(uuid4()), path)


def refusal_of_subscriber(server, query="", **options):
    with pytest.raises(InvalidStatus) as refused, server.subscribe(query, **options):
        pass
    return refused.value.response.status_code


@pytest.mark.parametrize("headers", [{}, bearer("wrong"), {"Authorization": b"Bearer \xff"}])
def test_every_route_refuses_a_stranger(server, stranger, headers):
    statuses = {op: stranger.request(*op, headers=headers).status_code for op in operations(server)}
    assert len(statuses) > 25
    assert statuses == dict.fromkeys(statuses, 401)


def test_a_reader_reads_everything_and_changes_nothing(server, stranger):
    for method, path in operations(server):
        status = stranger.request(method, path, headers=bearer(READER)).status_code
        may = method == "GET" or path in RECOGNITION
        assert status not in (401, 403) if may else status == 403, (method, path)


def test_the_websocket_needs_a_token_and_takes_none_from_the_url(server, stranger):
    assert refusal_of_subscriber(server, f"token={ADMIN}", additional_headers={}) == 401
    assert stranger.get("/v1/plates", params={"token": ADMIN}).status_code == 401
    with server.subscribe(additional_headers=bearer(READER)) as socket:
        id = server.record()
        assert receive(socket)["plate"]["id"] == id


def test_a_stranger_learns_the_status_alone(server, stranger):
    assert stranger.get("/healthz").json() == {"status": "ok"}
    assert stranger.get("/v1/session").json() == {"role": None, "token_required": True}
    assert server.get("/healthz")["storage"]["room"] == "ample"


def test_a_browser_trades_its_token_for_a_cookie(server, stranger):
    assert stranger.post("/v1/session", json={"token": "wrong"}).status_code == 401
    reply = stranger.post("/v1/session", json={"token": READER})
    assert reply.json()["role"] == "viewer"
    assert {"HttpOnly", "SameSite=strict"} <= set(reply.headers["set-cookie"].split("; "))
    assert READER not in reply.headers["set-cookie"]
    assert stranger.get("/v1/plates").status_code == 200
    assert stranger.delete("/v1/plates?text=A").status_code == 403
    with server.subscribe(additional_headers={"Cookie": f"{COOKIE}={stranger.cookies[COOKIE]}"}):
        pass
    stranger.delete("/v1/session")
    assert stranger.get("/v1/plates").status_code == 401


def test_a_page_on_another_port_cannot_use_the_cookie(server, stranger):
    stranger.post("/v1/session", json={"token": ADMIN})
    other_page = {"Origin": "http://127.0.0.1:1"}
    assert stranger.delete("/v1/plates?text=A", headers=other_page).status_code == 403
    cookie = {"Cookie": f"{COOKIE}={stranger.cookies[COOKIE]}"}
    assert refusal_of_subscriber(server, additional_headers=cookie | other_page) == 403


def test_a_refusal_never_repeats_the_input(server):
    for path in ("/v1/session", "/v1/cameras"):
        reply = server.http.post(path, json={"tokn": "marker", "source": "rtsp:/u:marker@"})
        assert reply.status_code == 422
        assert "marker" not in reply.text


def test_named_addresses_may_recognise_and_nothing_else(tmp_path):
    settings = {"token": ADMIN, "recognition_addresses": "127.0.0.0/24"}
    with running_service(tmp_path, **settings) as server:
        del server.http.headers["Authorization"]
        let_in = {op[1] for op in operations(server) if server.http.request(*op).status_code != 401}
        assert let_in == RECOGNITION
        proxied = server.http.post("/v1/recognize", headers={"X-Forwarded-For": "192.0.2.1"})
        assert proxied.status_code == 401
