"""The real service on a free port: in this process, or as the command in one of its own."""

import json
import os
import re
import subprocess
import threading
from contextlib import contextmanager
from uuid import uuid4

import cv2
import httpx
import numpy as np
from websockets.sync.client import connect

from platewatch.app.api.server import open_server
from platewatch.app.cameras.messages import Jpegs
from platewatch.app.settings.root import Settings
from tests.support import passes
from tests.support.cli import COMMAND
from tests.support.waiting import wait_until

TIMEOUT_S = 60


class Client:
    """Calls with the token that the service was given, if any."""

    def __init__(self, url, token=None):
        self.url = url.replace("0.0.0.0", "127.0.0.1")
        self.headers = bearer(token) if token else {}
        self.http = httpx.Client(
            base_url=self.url,
            headers=self.headers,
            timeout=TIMEOUT_S,
            trust_env=False,
            verify=False,
        )

    def live_url(self, query=""):
        return f"{self.url.replace('http', 'ws', 1)}/v1/plates/live?{query}"

    def subscribe(self, query="", **options):
        """A websocket, to use in a `with` and read with `receive`."""
        defaults = {"additional_headers": self.headers, "open_timeout": TIMEOUT_S, "proxy": None}
        return connect(self.live_url(query), **defaults | options)

    def get(self, path, **parameters):
        """The JSON of a reply that must succeed."""
        return self.http.get(path, params=parameters).raise_for_status().json()


class RunningService(Client):
    def __init__(self, url, service):
        token = service.settings.token
        super().__init__(url, token and token.get_secret_value())
        self.service = service

    def submit(self, *messages):
        """Returns once they are stored."""
        for message in messages:
            self.service.recorder.submit(message)
        assert self.service.recorder.flush(TIMEOUT_S)

    def record(self, text="AB12CDE", **fields):
        """Store a finished pass, and return its id. The fields are those of `passes.seen`."""
        message = passes.seen(text, **{"pictures": grey_pictures()} | fields)
        self.submit(message, passes.left(message))
        return str(message.pass_.id)


class ServeProcess(Client):
    def __init__(self, process, log, token):
        self.process, self._log = process, log
        super().__init__(wait_until(self._announced_url, 2 * TIMEOUT_S), token)

    def output(self):
        """All that it has written to stdout and stderr."""
        return self._log.read_text(errors="replace")

    def _announced_url(self):
        assert self.process.poll() is None, self.output()
        announced = re.search(r"Listening on (\S+)\s", self.output())
        return announced and announced[1]


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def receive(websocket, timeout_s=TIMEOUT_S):
    return json.loads(websocket.recv(timeout_s))


def grey_pictures():
    sizes = (28, 128), (576, 720)
    return Jpegs(*(cv2.imencode(".jpg", np.full(s, 128, np.uint8))[1].tobytes() for s in sizes))


@contextmanager
def running_service(folder, given=(), **settings):
    """`given` stands for the command line's cameras."""
    defaults = {"data_dir": folder / "data", "port": 0, "workers": 1}
    with open_server(Settings(**defaults | settings), given) as (server, service):
        thread = threading.Thread(target=server.serve_until_stopped, name="http", daemon=True)
        thread.start()
        try:
            wait_until(lambda: server.started or not thread.is_alive())
            running = RunningService(server.url, service)
            with running.http:
                yield running
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serve_process(folder, *arguments, env=None, command="serve"):
    """Called again with the same folder, it finds the same data."""
    env, log = env or {}, folder / f"serve-{uuid4().hex[:8]}.log"
    line = [*COMMAND, command, "--port", 0, "--data-dir", folder / "data", *arguments]
    with log.open("wb") as output:
        process = subprocess.Popen(
            list(map(str, line)), stdout=output, stderr=output, env=os.environ | env
        )
    try:
        server = ServeProcess(process, log, env.get("PLATEWATCH_TOKEN"))
        with server.http:
            yield server
    finally:
        process.terminate()
        try:
            process.wait(TIMEOUT_S)
        finally:
            process.kill()
