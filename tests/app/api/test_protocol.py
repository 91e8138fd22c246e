import socket
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from platewatch.app.api import http
from tests.support.server import running_service


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_service(tmp_path_factory.mktemp("protocol")) as server:
        yield server


def connect(server):
    return socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=60)


@pytest.mark.parametrize("sent", [b"", b"GET / HTTP/1.1\r\nHost: loc"])
def test_a_silent_connection_is_closed(server, monkeypatch, sent):
    monkeypatch.setattr(http, "HEAD_TIMEOUT_S", 0.05)
    with connect(server) as connection, suppress(ConnectionError):
        connection.sendall(sent)
        assert connection.recv(1) == b""


def test_endless_headers_are_refused(server):
    with connect(server) as connection:
        start = b"GET / HTTP/1.1\r\nCookie: "
        connection.sendall(start.ljust(http.MAX_HEAD_BYTES + 1, b"x"))
        assert connection.recv(12) == b"HTTP/1.1 400"
