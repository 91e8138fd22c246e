"""A real HTTP receiver or relay on loopback, which answers as it is told to."""

import base64
import hashlib
import json
import re
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit
from uuid import uuid4

from tests.support.waiting import wait_until

HANG = "hang"
RESET = "reset"
SLOW = "slow"
BARE_OK = "bare OK"
TRICKLED_HEAD = "trickled head"
TRICKLED_BODY = "trickled body"
USER, PASSWORD = "admin", "m@rker/pw#1"


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes
    answer: int | str | tuple
    time_s: float

    @property
    def event(self):
        return json.loads(self.body)

    @property
    def query(self):
        return {name: value for name, [value] in parse_qs(urlsplit(self.path).query).items()}


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *request):
        if not isinstance(sys.exception(), ConnectionError):  # a sender may be killed
            super().handle_error(*request)


class Receiver:
    """Gives the `script`'s answers in turn, and after those `self.answer`.

    An answer is a status, a status with headers, a word above, or a function of the path. With a
    `login` of `Basic`, `MD5` or `SHA-256`, it acts only on requests that have the password.
    """

    def __init__(self, *script, answer=204, tls=None, login=None, port=0):
        self.script, self.answer, self.login = deque(script), answer, login
        self.requests, self.turned_away, self.nonces = [], [], set()
        self.closing = threading.Event()
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.receiver = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.origin = f"http{'s' * bool(tls)}://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.origin}/hook"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def accepted(self, at_least=0):
        def so_far():
            return [request for request in list(self.requests) if request.answer in (200, 204)]

        wait_until(lambda: len(so_far()) >= at_least)
        return so_far()

    def texts(self, at_least=0):
        return [request.event["plate"]["text"] for request in self.accepted(at_least)]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def _serve(self):
        receiver = self.server.receiver
        body = self.rfile.read(int(self.headers["content-length"] or 0))
        if receiver.login and not self._is_logged_in(receiver):
            receiver.turned_away.append(self.headers["authorization"])
            return self._answer(401, {"www-authenticate": self._challenge(receiver)})
        answer = receiver.script.popleft() if receiver.script else receiver.answer
        answer = answer(self.path) if callable(answer) else answer
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, body, answer, time.monotonic())
        receiver.requests.append(request)
        if isinstance(answer, str):
            return self._misbehave(answer, receiver.closing)
        return self._answer(*answer if isinstance(answer, tuple) else (answer, {}))

    do_GET = do_POST = do_PUT = do_DELETE = _serve  # noqa: N815

    def _answer(self, status, headers):
        self.send_response(status)
        for name, value in ({"location": "/hook", "content-length": "0"} | headers).items():
            self.send_header(name, value)
        self.end_headers()

    def _misbehave(self, how, closing):
        self.close_connection = True
        head = b"HTTP/1.1 200 OK\r\ncontent-length: 50000\r\nx-slow: "
        starts = {BARE_OK: b"OK", TRICKLED_HEAD: head, TRICKLED_BODY: head + b"1\r\n\r\n"}
        with suppress(OSError):
            self.wfile.write(starts.get(how, b""))
            while how in (TRICKLED_HEAD, TRICKLED_BODY) and not closing.wait(0.05):
                self.wfile.write(b".")
            if how == SLOW and not closing.wait(11):
                self._answer(200, {})
        if how == HANG:
            closing.wait()

    def _challenge(self, receiver):
        if receiver.login == "Basic":
            return 'Basic realm="relay"'
        receiver.nonces.add(nonce := uuid4().hex)
        return f'Digest qop="auth", realm="relay", nonce="{nonce}", algorithm={receiver.login}'

    def _is_logged_in(self, receiver):
        """As RFC 7617 and RFC 7616 say."""
        given = self.headers["authorization"] or ""
        if receiver.login == "Basic":
            return given == "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        told = {k: a or b for k, a, b in re.findall(r'(\w+)=(?:"([^"]*)"|([^, ]+))', given)}
        if told.get("nonce") not in receiver.nonces:
            return False

        def digest(*parts):
            algorithm = receiver.login.replace("-", "")
            return hashlib.new(algorithm, ":".join(parts).encode()).hexdigest()

        secret, target = digest(USER, "relay", PASSWORD), digest(self.command, self.path)
        proof = digest(secret, told["nonce"], told["nc"], told["cnonce"], "auth", target)
        return told["response"] == proof

    def log_message(self, *_):
        pass
