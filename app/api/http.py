"""The listening socket, and an HTTP server on it that waits for no client for ever."""

import asyncio
import ctypes
import os
import platform
import socket
import ssl
from dataclasses import dataclass
from ipaddress import ip_address
from types import FrameType
from typing import Self

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from platewatch.app.errors import UsageError
from platewatch.app.settings.server import ServerSettings
from platewatch.pipeline.errors import PlatewatchError

MAX_HEAD_BYTES = 64 * 2**10
HEAD_TIMEOUT_S = 30
STOP_GRACE_S = 1
DEAD_PEER_S = 120
TICKS_BETWEEN_TRIMS = 100  # uvicorn ticks ten times a second
MAX_CLIENT_MESSAGE_BYTES = 4096
ABORT = "platewatch.abort"
"""In a request's scope, a function that drops its connection."""


def return_free_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


class BoundedHttp(HttpToolsProtocol):
    _head_timer: asyncio.TimerHandle | None = None
    _head_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_head()

    def connection_lost(self, exc: Exception | None) -> None:
        self._end_head()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        same_head = self._head_timer
        super().data_received(data)
        if same_head and self._head_timer is same_head:
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES:
                self.send_400_response(f"The headers are larger than {MAX_HEAD_BYTES >> 10} KiB.")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self.scope[ABORT] = self.transport.abort  # type: ignore[literal-required]
        self._start_head()

    def on_headers_complete(self) -> None:
        self._end_head()
        super().on_headers_complete()

    def _start_head(self) -> None:
        if not self._head_timer:
            self._head_timer = self.loop.call_later(HEAD_TIMEOUT_S, self.transport.abort)

    def _end_head(self) -> None:
        if self._head_timer:
            self._head_timer.cancel()
        self._head_timer, self._head_bytes = None, 0


@dataclass(frozen=True, slots=True)
class ListeningSocket:
    """Opened before anything else, so that a wrong address or certificate fails at once."""

    socket: socket.socket
    tls: ssl.SSLContext | None

    @classmethod
    def open(cls, settings: ServerSettings) -> Self:
        tls = _tls_context(settings)
        return cls(_listen(settings.host.strip("[]"), settings.port), tls)

    def close(self) -> None:
        self.socket.close()

    @property
    def on_loopback(self) -> bool:
        return ip_address(self.socket.getsockname()[0]).is_loopback

    @property
    def url(self) -> str:
        host, port = self.socket.getsockname()[:2]
        return f"{'https' if self.tls else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"


class HttpServer(uvicorn.Server):
    def __init__(self, app: ASGIApp, listener: ListeningSocket) -> None:
        tls = listener.tls
        config = uvicorn.Config(
            app,
            http=BoundedHttp,
            lifespan="on",
            log_config=None,
            access_log=False,
            server_header=False,
            ssl_context_factory=(lambda *_: tls) if tls else None,
            ws_max_size=MAX_CLIENT_MESSAGE_BYTES,
            ws_per_message_deflate=False,  # or each event is compressed once a subscriber
            timeout_graceful_shutdown=5 * STOP_GRACE_S,
        )
        super().__init__(config)
        self._listener = listener
        self.url = listener.url

    def serve_until_stopped(self) -> None:
        self.run([self._listener.socket])

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """A second signal changes nothing: launchers pass on the one that the terminal has sent."""
        self.should_exit = True

    async def on_tick(self, counter: int) -> bool:
        if counter % TICKS_BETWEEN_TRIMS == 0:
            await asyncio.to_thread(return_free_memory)
        return await super().on_tick(counter)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().call_later(STOP_GRACE_S, self._drop_connections)
        await super().shutdown(sockets)

    def _drop_connections(self) -> None:
        """A polite close waits for the peer to read, and a stalled one never does."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
        listening = socket.create_server(address, family=family, dualstack_ipv6=host == "::")
    except (socket.gaierror, UnicodeError):
        raise UsageError(f"can't listen on {host!r}: no such address") from None
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise PlatewatchError(f"can't listen on {host}:{port}: {cause}") from error
    # Each connection inherits these. The last two free one whose peer is gone or never reads.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listening.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * DEAD_PEER_S)
    return listening


def _tls_context(settings: ServerSettings) -> ssl.SSLContext | None:
    if not settings.tls_certificate:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    for path in filter(None, [settings.tls_certificate, settings.tls_key]):
        if not os.access(path, os.R_OK):
            raise UsageError(f"{path}: no such file, or no permission to read it")
    try:
        context.load_cert_chain(settings.tls_certificate, settings.tls_key, password="")
    except OSError as error:
        cause = "not a PEM certificate with its own, unencrypted key"
        raise UsageError(f"{settings.tls_certificate}: {cause}") from error
    return context
