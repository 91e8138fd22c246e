"""With no token, on loopback, other sites that are open in the user's browser stay out."""

import pytest
from websockets.exceptions import InvalidStatus

from tests.support.server import running_service

FOREIGN = [
    {"Origin": "https://other.example"},
    {"Origin": "null"},
    {"Origin": "https://plates.example:8443"},
    {"Origin": "http://127.0.0.1:1"},
    {"Origin": "http://["},
    {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"},
    {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "no-cors"},
    {"Host": "rebound.example"},
    {"Host": "rebound.example", "Origin": "http://rebound.example"},
    {"Host": "127.0.0.1.rebound.example"},
    {"Host": "rebound.example", "Authorization": "Bearer anything"},
]
OURS = [
    {},
    {"Host": "LOCALHOST:8000", "Origin": "http://localhost:8000"},
    {"Host": "[::1]:8000"},
    {"Host": "plates.example"},
    {"Origin": "https://plates.example"},
    {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"},
    {"Authorization": "Token that a client insists on"},
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guard")
    with running_service(folder, allowed_hosts="https://Plates.example/") as server:
        yield server


@pytest.mark.parametrize("headers", FOREIGN)
def test_another_site_can_neither_read_nor_change(server, headers):
    id = server.record()
    for method in ("GET", "DELETE"):
        assert server.http.request(method, f"/v1/plates/{id}", headers=headers).status_code == 403
    assert server.get(f"/v1/plates/{id}")["id"] == id


@pytest.mark.parametrize("headers", OURS)
def test_our_own_pages_and_scripts_get_in(server, headers):
    assert server.http.get("/v1/plates", headers=headers).status_code == 200


def test_another_site_cannot_subscribe(server):
    with pytest.raises(InvalidStatus, match="403"), server.subscribe(origin="https://a.example"):
        pass
    with server.subscribe(origin=server.url):
        pass


def test_another_site_cannot_embed_pictures_or_pages(server):
    headers = server.http.get(f"/v1/plates/{server.record()}/frame.jpg").headers
    assert headers["cross-origin-resource-policy"] == "same-origin"
    assert headers["x-frame-options"] == "SAMEORIGIN"
    assert "access-control-allow-origin" not in headers


def test_a_large_body_is_refused_with_its_limit(server):
    reply = server.http.post("/v1/lists", json={"name": "x" * 2**20})
    assert (reply.status_code, reply.json()) == (413, {"detail": "the body is larger than 1 MiB"})
