"""What signing in and auditing add to a search: the same search with and without, in turns.

python -m benchmarks.api.access [--postgres]
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated
from unittest.mock import patch

from fastapi import APIRouter, Query

from platewatch.app.api import factory
from platewatch.app.api.access.audit import Audit
from platewatch.app.api.access.roles import ANYONE, VIEWER
from platewatch.app.api.dependencies import StoreDep
from platewatch.app.cli.console import print_table
from platewatch.app.passes.filter import PassFilter
from platewatch.app.passes.shapes import PassShape
from tests.app.api.access.people import TOKEN, add_key, add_user, sign_in
from tests.support.postgres import PostgresServer
from tests.support.server import RunningService, running_service

ROUNDS = 10
SEARCHES_A_ROUND = 100

router = APIRouter()


@router.get("/bare", dependencies=[ANYONE])
def bare(store: StoreDep, text: Annotated[str, Query()]) -> list[PassShape]:
    return [PassShape.of(each) for each in store.passes.search(PassFilter(text=text), 50).items]


@router.get("/audited", dependencies=[VIEWER])
def audited(store: StoreDep, text: Annotated[str, Query()], audit: Audit) -> list[PassShape]:
    audit("plate.searched", text)
    return bare(store, text)


def measure(server: RunningService) -> Iterator[list[str]]:
    """A round's CPU time is the whole process's, and includes the writing of its entries."""
    for number in range(100):
        server.record(f"AB{number}CDE")
    ways = {
        "nobody, not audited": ("/bare", {}),
        "a user's cookie, audited": ("/audited", sign_in(server, add_user(server))),
        "an API key, audited": ("/audited", add_key(server)[1]),
    }
    connection = HTTPConnection(server.url.removeprefix("http://"))
    times_s: dict[str, list[float]] = {way: [] for way in ways}
    cpu_s: dict[str, list[float]] = {way: [] for way in ways}
    for _ in range(ROUNDS):
        for way, (path, headers) in ways.items():
            began_s = time.process_time()
            for number in range(SEARCHES_A_ROUND):
                asked_s = time.perf_counter()
                connection.request("GET", f"{path}?text=AB{number}CDE", headers=headers)
                assert connection.getresponse().read().startswith(b"[{")
                times_s[way].append(time.perf_counter() - asked_s)
            server.get("/v1/audit", limit=1)
            cpu_s[way].append((time.process_time() - began_s) / SEARCHES_A_ROUND)
    for way in ways:
        yield [way, *(f"{1000 * median(each[way]):.2f}" for each in (times_s, cpu_s))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true")
    with ExitStack() as stack:
        settings = {"token": TOKEN}
        if parser.parse_args().postgres:
            settings["database"] = stack.enter_context(PostgresServer(durable=True)).new_database()
        stack.enter_context(
            patch.object(factory, "_routers", return_value=[*factory._routers(), router])
        )
        folder = Path(stack.enter_context(TemporaryDirectory()))
        service = stack.enter_context(running_service(folder, **settings))
        print_table(["caller", "median ms", "cpu ms"], measure(service))
