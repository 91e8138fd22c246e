"""Users, keys and their cookies, for tests."""

from unittest.mock import patch
from uuid import uuid4

import httpx
from argon2 import PasswordHasher

from platewatch.app.api.access.guard import COOKIE
from tests.support.server import TIMEOUT_S, bearer

TOKEN = "admin-token-0123456789"
PASSWORD = "correct horse marker"


def quick_hashes():
    return patch("platewatch.app.accounts.passwords._HASHER", PasswordHasher(1, 8, 1))


def call(server, method, path, headers=None, **options):
    """With no credentials but those in `headers`."""
    with httpx.Client(trust_env=False, timeout=TIMEOUT_S, verify=False) as client:
        return client.request(method, server.url + path, headers=headers, **options)


def status(server, headers, path="/v1/plates"):
    return call(server, "GET", path, headers).status_code


def add_user(server, role="viewer", name=None):
    user = {"name": name or f"user {uuid4().hex[:8]}", "role": role, "password": PASSWORD}
    return server.http.post("/v1/users", json=user).raise_for_status().json()["name"]


def add_key(server, role="viewer"):
    """Its name, and the headers that carry it."""
    key = {"name": f"key {uuid4().hex[:8]}", "role": role}
    issued = server.http.post("/v1/keys", json=key).raise_for_status().json()
    return issued["name"], bearer(issued["key"])


def cookie_of(reply):
    return {"Cookie": f"{COOKIE}={reply.raise_for_status().cookies[COOKIE]}"}


def sign_in(server, name=None, password=PASSWORD, token=None):
    """The headers that carry the session."""
    offer = {"token": token} if token else {"name": name, "password": password}
    return cookie_of(call(server, "POST", "/v1/session", json=offer))
