"""HTTP requests: to relays, and to webhooks as the Standard Webhooks specification says."""

import asyncio
import base64
import hmac
import json
import os
import ssl
import time
from collections.abc import Generator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Self

import httpx
from pydantic import SecretStr

from platewatch.app.delivery.senders.base import TIMEOUT_S, TOO_LATE, Fate, Parcel, Result
from platewatch.app.passes.records import MediaKind
from platewatch.app.rules import templates
from platewatch.app.rules.actions import HttpAction
from platewatch.app.settings.delivery import signing_key

CONNECT_TIMEOUT_S = 4
BODY_WAIT_S = 0.5
THROTTLED_S = 2
LONGEST_RETRY_AFTER_S = 3600

_METHODS_WITH_A_BODY = {"POST", "PUT", "PATCH"}
_FATES = dict.fromkeys((400, 409, 413, 415, 422), Fate.REFUSED) | {410: Fate.GONE}
_OVERLOADED = {429, 502, 504}


class HttpSender:
    """It follows no redirect and uses no proxy, so events go only where the rule says."""

    def __init__(self, action: HttpAction, is_command: bool, tls: ssl.SSLContext | None) -> None:
        self._action = action
        self._receiver = "relay" if is_command else "receiver"
        # On a connection that was kept, a hang-up leaves open whether the request arrived.
        limits = httpx.Limits(max_keepalive_connections=0 if is_command else 1)
        checks = action.verify_tls and action.url.startswith("https")
        self._client = httpx.AsyncClient(
            verify=tls or _shared_tls(checks),
            limits=limits,
            timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT_S),
            trust_env=False,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.aclose()

    async def send(self, parcel: Parcel) -> Result:
        attempt = _Attempt(self._action, parcel)
        try:
            request = await self._request(parcel, attempt)
            async with asyncio.timeout(TIMEOUT_S):
                reply = await self._client.send(request, stream=True, auth=attempt)
        except _TooLateError:
            return TOO_LATE
        except httpx.InvalidURL:
            return Result(Fate.REFUSED, "its URL is not valid")
        except (_LoginError, httpx.HTTPError, TimeoutError, ssl.SSLError) as error:
            return _failure(error, attempt.has_left)
        await _finish(reply)
        return self._result(reply)

    async def _request(self, parcel: Parcel, attempt: "_Attempt") -> httpx.Request:
        action, body = self._action, await self._body(parcel)
        headers = httpx.Headers({"User-Agent": "Platewatch", "Accept": "*/*"})
        if body:
            headers["Content-Type"] = action.media_type
        if action.secret or (body and action.body is None):
            headers.update(_webhook_headers(parcel.id, body, action.secret))
        for name, value in action.headers.items():
            headers[name] = parcel.render(value, templates.in_header).strip()
        url = parcel.render(action.url, templates.in_url).replace("#", "%23")
        extensions = {"trace": attempt.trace, "timeout": self._client.timeout.as_dict()}
        return httpx.Request(
            action.method, url, headers=headers, content=body, extensions=extensions
        )

    async def _body(self, parcel: Parcel) -> bytes:
        action = self._action
        if action.body is not None:
            return parcel.render(action.body, templates.escape_for(action.media_type)).encode()
        if action.method not in _METHODS_WITH_A_BODY:
            return b""
        fields = parcel.shape().model_dump(mode="json")
        if action.pictures and parcel.event.pass_:
            fields["pictures"] = await asyncio.to_thread(_pictures, parcel)
        return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode()

    def _result(self, reply: httpx.Response) -> Result:
        status = reply.status_code
        detail = f"{self._receiver} answered {status}"
        if reply.is_success or status in self._action.success:
            return Result(Fate.TAKEN, detail)
        if status < 400:  # some relays act, and then point to their own page
            return Result(Fate.UNANSWERED, f"{detail}, and redirects are not followed")
        if status == 401:
            detail += ": check the user name and password"
        return Result(_FATES.get(status, Fate.FAILED), detail, _retry_after_s(reply))


class _TooLateError(Exception):
    pass


class _LoginError(Exception):
    pass


class _Attempt(httpx.Auth):
    """Logs one request in, and notes whether the receiver may have acted on it."""

    def __init__(self, action: HttpAction, parcel: Parcel) -> None:
        self.has_left = False
        self._action = action
        self._parcel = parcel

    async def trace(self, step: str, _: object) -> None:
        if step == "http11.send_request_headers.started":
            if self._parcel.time_left_s < 0:  # connecting may have taken long
                raise _TooLateError
            self.has_left = True

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        """Unless told to, it sends no password in the clear to a relay that takes Digest."""
        action = self._action
        login = action.username or "", action.password or ""
        basic = httpx.BasicAuth(*login).auth_flow(request)
        reply = yield next(basic) if action.auth == "basic" else request
        if reply.status_code != httpx.codes.UNAUTHORIZED or action.username is None:
            return
        self.has_left = False
        digest = httpx.DigestAuth(*login).auth_flow(request)
        next(digest)
        try:
            answer = digest.send(reply)
        except StopIteration:  # it did not ask for Digest
            if action.auth:
                return
            answer = next(basic)
        except (httpx.ProtocolError, LookupError, ValueError, NotImplementedError):
            raise _LoginError from None
        yield answer


def _failure(error: Exception, has_left: bool) -> Result:
    """The library's own words may quote the request or the reply."""
    if isinstance(error, _LoginError):
        return Result(Fate.FAILED, "it asks for a kind of Digest other than MD5 or SHA-256 `auth`")
    if not has_left:
        return Result(Fate.NEVER_LEFT, f"cannot connect: {_cause(error)}")
    if isinstance(error, TimeoutError):
        return Result(Fate.UNANSWERED, f"no answer in {TIMEOUT_S} s")
    return Result(Fate.UNANSWERED, "it hung up, or its answer was not HTTP")


def _cause(error: BaseException | None) -> str:
    while error:
        if isinstance(error, ssl.SSLCertVerificationError):
            return f"CERTIFICATE_VERIFY_FAILED ({error.verify_message.partition(',')[0]})"
        if isinstance(error, ssl.SSLError):
            return f"TLS failed ({error.reason})"
        if isinstance(error, OSError) and error.errno:
            return os.strerror(error.errno) if error.errno > 0 else str(error.strerror)
        is_group = isinstance(error, BaseExceptionGroup)
        error = error.args[1][0] if is_group else error.__cause__ or error.__context__
    return "no answer"


async def _finish(reply: httpx.Response) -> None:
    """Reading a reply to its end keeps the connection. Its fate changes nothing."""
    with suppress(httpx.HTTPError, httpx.StreamError, TimeoutError, ssl.SSLError):
        async with asyncio.timeout(BODY_WAIT_S):
            async for _ in reply.aiter_raw():
                pass
    await reply.aclose()


def _retry_after_s(reply: httpx.Response) -> float:
    asked = reply.headers.get("retry-after", "")
    try:
        wait_s = (
            float(asked)
            if asked.isdigit()
            else parsedate_to_datetime(asked).timestamp() - time.time()
        )
    except ValueError:
        return THROTTLED_S if reply.status_code in _OVERLOADED else 0
    return min(wait_s, LONGEST_RETRY_AFTER_S)


def _webhook_headers(id: str, body: bytes, secret: str | None) -> dict[str, str]:
    timestamp = str(int(time.time()))
    headers = {"webhook-id": id, "webhook-timestamp": timestamp}
    if secret:
        signed = f"{id}.{timestamp}.".encode() + body
        digest = hmac.digest(signing_key(SecretStr(secret)), signed, "sha256")
        headers["webhook-signature"] = f"v1,{_base64(digest)}"
    return headers


def _pictures(parcel: Parcel) -> dict[str, str | None]:
    return {kind: _base64(parcel.picture(kind)) for kind in (MediaKind.PLATE, MediaKind.FRAME)}


def _base64(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()


@cache
def _shared_tls(checks: bool) -> ssl.SSLContext:
    """Loading the system's authorities takes longer than opening a gate may."""
    return ssl.create_default_context() if checks else httpx.create_ssl_context(verify=False)
