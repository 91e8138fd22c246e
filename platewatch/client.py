"""`platewatch.Client`: a running service's passes and events."""

import json
import ssl
import time
from collections.abc import Iterator
from itertools import islice
from typing import Any, Self

import httpx
from websockets import ConnectionClosed, InvalidHandshake, InvalidStatus
from websockets.sync.client import connect

from platewatch.app.passes.filter import EventFilter, PassFilter, singular
from platewatch.app.passes.shapes import EventShape, GapShape, PassShape
from platewatch.app.settings.load import validated
from platewatch.pipeline.errors import PlatewatchError

PAGE_SIZE = 500
TIMEOUT_S = 30
FIRST_RETRY_S = 0.25
LAST_RETRY_S = 5


class ServiceError(PlatewatchError):
    """The service refused a request, or can't be reached."""


class Client:
    """Any number of threads may share one.

    Filters are those of the API, in the singular or the plural: `camera="gate"`, or
    `colors=["white", "grey"]`.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        token: str | None = None,
        *,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise ServiceError("the service's URL starts with http:// or https://")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._tls = tls
        self._http = httpx.Client(
            base_url=url, headers=self._headers, timeout=TIMEOUT_S, verify=tls or True
        )

    def search(
        self, text: str | None = None, *, limit: int | None = 100, **filters: Any
    ) -> list[PassShape]:
        """The newest passes that match. With no `limit`, all of them."""
        query = _query(PassFilter, filters | {"text": text})
        return list(
            islice(self._passes(query | {"limit": min(limit or PAGE_SIZE, PAGE_SIZE)}), limit)
        )

    def events(self, after: int | None = None, **filters: Any) -> Iterator[EventShape | GapShape]:
        """Each event from now on, or after the one with that `seq`, once and in order.

        It waits out a restart of the service and goes on where it was. What it missed meanwhile
        comes marked as `replayed`.
        """
        query = _query(EventFilter, filters)
        newest = self._get("/v1/plates", {"limit": 1}).json()["seq"]
        return self._events(newest if after is None else after, query)

    def download(self, path: str) -> bytes:
        """A pass's `plate_image`, `frame_image` or `clip`."""
        return self._get(httpx.URL(path).path, {}).content

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _passes(self, query: dict[str, Any]) -> Iterator[PassShape]:
        while True:
            page = self._get("/v1/plates", query).json()
            yield from map(PassShape.model_validate, page["items"])
            if not page["next"]:
                return
            query = query | {"cursor": page["next"]}

    def _events(self, after: int, query: dict[str, Any]) -> Iterator[EventShape | GapShape]:
        pause_s = FIRST_RETRY_S
        while True:
            try:
                for event in self._stream(query | {"after": after}):
                    after, pause_s = after if event.seq is None else event.seq, FIRST_RETRY_S
                    yield event
            except InvalidStatus as refusal:
                if (status := refusal.response.status_code) < 500 and status != 429:
                    raise _refused(status, bytes(refusal.response.body)) from None
            except ssl.SSLCertVerificationError as error:
                raise ServiceError(f"the service's certificate: {error.verify_message}") from None
            except (OSError, ConnectionClosed, InvalidHandshake):
                pass
            time.sleep(pause_s)
            pause_s = min(2 * pause_s, LAST_RETRY_S)

    def _stream(self, query: dict[str, Any]) -> Iterator[EventShape | GapShape]:
        url = self._http.build_request("GET", "/v1/plates/live", params=query).url
        address = str(url.copy_with(scheme=url.scheme.replace("http", "ws")))
        with connect(address, additional_headers=self._headers, ssl=self._tls) as websocket:
            for message in map(json.loads, websocket):
                yield (GapShape if message["type"] == "gap" else EventShape).model_validate(message)

    def _get(self, path: str, query: dict[str, Any]) -> httpx.Response:
        try:
            reply = self._http.get(path, params=query)
        except httpx.TransportError as error:
            raise ServiceError(f"can't reach {self._http.base_url.host}: {error}") from error
        if not reply.is_success:
            raise _refused(reply.status_code, reply.content)
        return reply


def _query(kind: type[PassFilter], filters: dict[str, Any]) -> dict[str, Any]:
    fields = {singular(name): name for name in kind.model_fields}
    filter = validated(kind, {fields.get(k, k): v for k, v in filters.items()}, "filter")
    given = filter.model_dump(mode="json", exclude_defaults=True)
    return {singular(name): value for name, value in given.items()}


def _refused(status: int, body: bytes) -> ServiceError:
    return ServiceError(f"the service answered {status}: {body[:500].decode(errors='replace')}")
