"""A client thin enough that its times are the server's."""

import json
import time
from dataclasses import dataclass
from http.client import HTTPConnection
from typing import Any


@dataclass(frozen=True, slots=True)
class Reply:
    body: bytes
    ms: float

    def json(self) -> Any:
        return json.loads(self.body)


class Caller:
    def __init__(self, url: str) -> None:
        self._connection = HTTPConnection(url.removeprefix("http://"))

    def call(
        self, method: str, path: str, body: bytes | None = None, kind: str = "application/json"
    ) -> Reply:
        start_s = time.perf_counter()
        self._connection.request(method, path, body, {"Content-Type": kind})
        response = self._connection.getresponse()
        reply = Reply(response.read(), 1000 * (time.perf_counter() - start_s))
        assert response.status < 300, (method, path, response.status, reply.body)
        return reply
