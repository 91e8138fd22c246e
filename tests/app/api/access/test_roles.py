"""Every route, as each role and as nobody."""

import re
from uuid import uuid4

import httpx
import pytest
from fastapi import APIRouter, HTTPException
from fastapi.routing import APIRoute, APIWebSocketRoute, iter_route_contexts
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from platewatch.app.api.access.callers import Tokens
from platewatch.app.api.access.roles import declared_access
from platewatch.app.api.factory import create_app
from tests.app.api.access.people import TOKEN, add_key, add_user, sign_in
from tests.support.server import TIMEOUT_S, bearer, running_service

READ_TOKEN = "read-token-0123456789"
PAGES = {"/", "/docs", "/assets", "/openapi.json"}
PUBLIC = {"/healthz", "/v1/session"}
RECOGNITION = {"/v1/recognize", "/v1/plate-reader/", "/v1/vision/alpr", "/v1/image/alpr"}
RECOGNITION |= {"/v1/plate-reader", "/v1/statistics", "/v1/statistics/"}
LET_IN = {
    "nobody": {"anyone"},
    "viewer": {"anyone", "recognition", "viewer"},
    "operator": {"anyone", "recognition", "viewer", "operator"},
    "admin": {"anyone", "recognition", "viewer", "operator", "admin"},
}
REACHED = 418


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = {"token": TOKEN, "read_token": READ_TOKEN, "recognition_addresses": "192.0.2.0/24"}
    with running_service(tmp_path_factory.mktemp("roles"), **settings) as server:
        yield server


@pytest.fixture(scope="module")
def routes(server):
    """The access of each method and path, whether or not the spec shows it."""
    found = {}
    for route in iter_route_contexts(create_app(server.service, Tokens({})).routes):
        if isinstance(route.original_route, APIRoute | APIWebSocketRoute):
            for method in route.methods or ["WEBSOCKET"]:
                found[method, route.path_format] = declared_access(route.dependencies)
        else:
            assert route.path in PAGES, "only the pages' own files may bypass the roles"
    return found


@pytest.fixture(scope="module")
def callers(server):
    """The role and the headers of each way to call."""
    roles = ("viewer", "operator", "admin")
    return {
        "nothing": ("nobody", {}),
        "a wrong token": ("nobody", bearer("wrong")),
        "a wrong key": ("nobody", bearer("pwk_wrong")),
        "a wrong cookie": ("nobody", {"Cookie": "platewatch_session=wrong"}),
        "read_token": ("viewer", bearer(READ_TOKEN)),
        "token": ("admin", bearer(TOKEN)),
        **{f"a {role}'s key": (role, add_key(server, role)[1]) for role in roles},
        **{f"a {role}'s cookie": (role, sign_in(server, add_user(server, role))) for role in roles},
    }


@pytest.fixture
def walk(server, routes, callers, monkeypatch):
    """The routes that let these headers in. None does its work, such as searching the network."""

    async def stop_short(*_, **__):
        raise HTTPException(REACHED)

    def status(client, method, path, headers):
        path = re.sub("{.*?}", str(uuid4()), path)
        if method != "WEBSOCKET":
            return client.request(method, path, headers=headers).status_code
        url = server.url.replace("http", "ws") + path
        try:
            with connect(url, additional_headers=headers, proxy=None, open_timeout=TIMEOUT_S):
                return REACHED
        except InvalidStatus as refusal:
            return refusal.response.status_code

    def walk(headers, refusal):
        with httpx.Client(base_url=server.url, trust_env=False, timeout=TIMEOUT_S) as client:
            statuses = {route: status(client, *route, headers) for route in routes}
        assert {r: s for r, s in statuses.items() if s not in (refusal, REACHED, 404, 422)} == {}
        return {route for route, status in statuses.items() if status != refusal}

    monkeypatch.setattr("fastapi.routing.run_endpoint_function", stop_short)
    assert server.http.get("/healthz").status_code == REACHED
    return walk


def test_every_route_declares_who_may_call_it(server, routes):
    assert [route for route, access in routes.items() if not access] == []
    in_spec = {
        (method.upper(), path): operation["x-access"]
        for path, operations in server.get("/openapi.json")["paths"].items()
        for method, operation in operations.items()
    }
    assert len(in_spec) > 40
    assert in_spec.items() <= routes.items()


@pytest.mark.parametrize("kind", ["get", "websocket", "route"])
def test_the_service_does_not_start_with_a_route_that_declares_nothing(server, monkeypatch, kind):
    router = APIRouter()
    add = {"get": router.add_api_route, "websocket": router.add_api_websocket_route}
    add.get(kind, router.add_route)("/forgotten", lambda: None)
    monkeypatch.setattr("platewatch.app.api.factory._routers", lambda: [router])
    with pytest.raises(TypeError, match=r"/forgotten .* does not say who may call it"):
        create_app(server.service, Tokens({}))


def test_every_route_lets_in_those_whom_it_declares_and_nobody_else(routes, callers, walk):
    for way, (role, headers) in callers.items():
        expected = {route for route, access in routes.items() if access in LET_IN[role]}
        assert walk(headers, 401 if role == "nobody" else 403) == expected, way


def test_named_addresses_may_recognise_and_nothing_else(walk):
    let_in = walk({"X-Forwarded-For": "192.0.2.1"}, 401)
    assert {path for _, path in let_in} == PUBLIC | RECOGNITION


def test_a_viewer_changes_nothing_but_their_own_session(routes):
    for (method, path), access in routes.items():
        if access == "anyone":
            assert path in PUBLIC
        elif access in LET_IN["viewer"] and method not in ("GET", "HEAD", "WEBSOCKET"):
            assert path in {*RECOGNITION, "/v1/session/password"}


def test_an_operator_keeps_lists_and_corrects_but_neither_erases_nor_sets_up(routes):
    assert routes["POST", "/v1/lists/{name}/entries"] == "operator"
    assert routes["PATCH", "/v1/plates/{id}"] == "operator"
    for route in ("DELETE /v1/plates", "POST /v1/cameras", "GET /v1/users", "GET /v1/audit"):
        assert routes[tuple(route.split())] == "admin"


def test_no_route_edits_the_audit_log(routes):
    assert {method for method, path in routes if "audit" in path} == {"GET"}
