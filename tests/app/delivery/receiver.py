"""A real HTTP receiver on loopback, which answers as it is told to."""

import json
import threading
import time
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.waiting import wait_until

HANG = "hang"
RESET = "reset"


@dataclass
class Request:
    headers: dict
    body: bytes
    answer: int | str
    time_s: float

    @property
    def event(self):
        return json.loads(self.body)


class Receiver:
    """Gives the `script`'s answers in turn, and after those `self.answer`."""

    def __init__(self, *script, answer=204, tls=None):
        self.script, self.answer = deque(script), answer
        self.requests = []
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.receiver = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self._server.server_port}/hook"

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

    def do_POST(self):
        receiver = self.server.receiver
        body = self.rfile.read(int(self.headers["content-length"]))
        answer = receiver.script.popleft() if receiver.script else receiver.answer
        headers = {name.lower(): value for name, value in self.headers.items()}
        receiver.requests.append(Request(headers, body, answer, time.monotonic()))
        if answer == HANG:
            receiver.closing.wait()
        if answer in (HANG, RESET):
            self.close_connection = True
            return
        self.send_response(answer)
        self.send_header("location", receiver.url)
        self.send_header("content-length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass
