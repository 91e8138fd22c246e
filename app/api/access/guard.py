"""Looks at every request first: which site sent it, whose token it carries, and its size."""

import time
from collections.abc import Collection
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from platewatch.app.api.access.roles import Role, Tokens

COOKIE = "platewatch_session"
SCHEMES = ("bearer", "token")  # the second is what Plate Recognizer's clients send
PROTECTIVE_HEADERS = {
    b"cache-control": b"no-store",
    b"cross-origin-resource-policy": b"same-origin",
    b"referrer-policy": b"same-origin",
    b"x-content-type-options": b"nosniff",
    b"x-frame-options": b"SAMEORIGIN",
}
MAX_BODY_BYTES = 2**20
"""Unless a route sets its own."""


class Guard:
    """Refuses other sites' pages, and leaves the caller's role in `state.role` for the routes."""

    def __init__(self, app: ASGIApp, tokens: Tokens, allowed_hosts: Collection[str]) -> None:
        self._app = app
        self._tokens = tokens
        self._allowed_hosts = {_authority(host) for host in allowed_hosts}
        self._own_names = {"localhost", *map(_host_name, self._allowed_hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        connection = HTTPConnection(scope)
        by_token = self._role_of_header(connection)
        # A browser adds cookies to another site's request by itself, but never a token.
        if not by_token and (refusal := self._refusal(connection)):
            return await JSONResponse({"detail": refusal}, 403)(scope, receive, send)
        connection.state.role = by_token or self._role_without_header(connection)
        return await self._app(scope, receive, _with_protective_headers(send))

    def _role_of_header(self, connection: HTTPConnection) -> Role | None:
        scheme, _, token = connection.headers.get("authorization", "").partition(" ")
        return self._tokens.role_of_token(token.strip()) if scheme.lower() in SCHEMES else None

    def _role_without_header(self, connection: HTTPConnection) -> Role | None:
        if not self._tokens.required:
            return Role.ADMIN
        return self._tokens.role_of_cookie(connection.cookies.get(COOKIE, ""), time.time())

    def _refusal(self, connection: HTTPConnection) -> str | None:
        host = connection.headers.get("host", "localhost")
        if not self._tokens.required and not self._is_ours(_host_name(host)):
            return "unknown Host: set a token, or add this name to allowed_hosts"
        if self._is_from_another_site(connection, host):
            return "requests from other sites' pages are refused"
        return None

    def _is_ours(self, name: str) -> bool:
        """Any other name may be one that a foreign site has pointed at this machine."""
        return name in self._own_names or _is_local_address(name)

    def _is_from_another_site(self, connection: HTTPConnection, host: str) -> bool:
        headers = connection.headers
        if (origin := headers.get("origin")) is not None:
            return _authority(origin) not in {host.lower(), *self._allowed_hosts}
        following_a_link = headers.get("sec-fetch-mode") == "navigate"
        return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not following_a_link


def _authority(url: str) -> str:
    """The host with its port: a page on another port is another site's."""
    return url.rpartition("://")[2].removesuffix("/").lower()


def _host_name(authority: str) -> str:
    try:
        return urlsplit(f"//{authority}").hostname or authority
    except ValueError:
        return authority


def _is_local_address(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return False


def _with_protective_headers(send: Send) -> Send:
    async def protected(message: Message) -> None:
        if message["type"] == "http.response.start":
            present = dict(message["headers"])
            missing = [item for item in PROTECTIVE_HEADERS.items() if item[0] not in present]
            message["headers"] = [*message["headers"], *missing]
        await send(message)

    return protected


class NamedBodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        held: list[Message] = []

        async def explained(message: Message) -> None:
            if message.get("status") == 413:
                held.append(message)
            elif held and b"Content Too Large" in message["body"]:
                limit_mib = scope.get(MAX_BODY_SIZE_SCOPE_KEY, MAX_BODY_BYTES) / 2**20
                reply = JSONResponse({"detail": f"the body is larger than {limit_mib:g} MiB"}, 413)
                await reply(scope, receive, send)
            else:
                if held:
                    await send(held.pop())
                await send(message)

        await self._app(scope, receive, explained if scope["type"] == "http" else send)
