"""Looks at every request first: which site sent it, who calls, and its size."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from anyio import CancelScope, move_on_after
from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from platewatch.app.accounts.identity import Caller
from platewatch.app.api.access.callers import Callers, Credentials
from platewatch.app.api.http import ABORT

COOKIE = "platewatch_session"
SCHEMES = ("bearer", "token")  # the second is what Plate Recognizer's clients send
PROTECTIVE_HEADERS = {
    b"cache-control": b"no-store",
    b"cross-origin-resource-policy": b"same-origin",
    b"referrer-policy": b"same-origin",
    b"x-content-type-options": b"nosniff",
    b"x-frame-options": b"SAMEORIGIN",
}
CLOSE_TIMEOUT_S = 1
MAX_BODY_BYTES = 2**20
"""Unless a route sets its own."""


class Guard:
    """Refuses other sites' pages, and tells the routes who calls, in `state.caller` and `.role`.

    It also ends a websocket or a streamed reply when its caller's right to it ends.
    """

    def __init__(self, app: ASGIApp, callers: Callers, allowed_hosts: Collection[str]) -> None:
        self._app = app
        self._callers = callers
        self._allowed_hosts = {_authority(host) for host in allowed_hosts}
        self._own_names = {"localhost", *map(_host_name, self._allowed_hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        connection = HTTPConnection(scope)
        credentials = _credentials(connection)
        caller = await self._callers.identify(credentials, may_wait=scope["path"] != "/healthz")
        # A browser adds cookies to another site's request by itself, but never a token.
        has_token = self._callers.of_bearer(credentials.bearer)
        if not has_token and (refusal := self._refusal(connection)):
            return await JSONResponse({"detail": refusal}, 403)(scope, receive, send)
        connection.state.caller, connection.state.role = caller, caller and caller.role
        send = _with_protective_headers(send)
        if not caller:
            return await self._app(scope, receive, send)
        serve = self._serve_websocket if scope["type"] == "websocket" else self._serve_request
        return await serve(caller, credentials, scope, receive, send)

    async def _serve_request(
        self, caller: Caller, credentials: Credentials, scope: Scope, receive: Receive, send: Send
    ) -> None:
        async def send_while_allowed(message: Message) -> None:
            if message.get("more_body") and self._callers.known(credentials) != caller:
                scope[ABORT]()  # a tidy end would make half an export look whole
                await asyncio.sleep(0)  # in which the server notices, and drops what follows
            await send(message)

        await self._app(scope, receive, send_while_allowed)

    async def _serve_websocket(
        self, caller: Caller, credentials: Credentials, scope: Scope, receive: Receive, send: Send
    ) -> None:
        async def cancel_when_no_longer_allowed() -> None:
            await self._callers.until_no_longer(caller, credentials)
            serving.cancel()

        with CancelScope() as serving:
            watching = asyncio.create_task(cancel_when_no_longer_allowed())
            try:
                await self._app(scope, receive, send)
            finally:
                watching.cancel()
        if serving.cancelled_caught:
            with suppress(OSError, RuntimeError), move_on_after(CLOSE_TIMEOUT_S):  # closed already
                await send({"type": "websocket.close", "code": 1008, "reason": "access has ended"})

    def _refusal(self, connection: HTTPConnection) -> str | None:
        host = connection.headers.get("host", "localhost")
        if self._callers.is_open and not self._is_ours(_host_name(host)):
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


def _credentials(connection: HTTPConnection) -> Credentials:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    bearer = token.strip() if scheme.lower() in SCHEMES else ""
    return Credentials(bearer, connection.cookies.get(COOKIE, ""))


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
