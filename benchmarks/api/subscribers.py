"""Many subscribers, one of which never reads: who gets what, and how soon.

python -m benchmarks.api.subscribers [--subscribers 200] [--events 2500] [--rate 100]
"""

import argparse
import asyncio
import re
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import uvloop
from websockets.asyncio.client import connect

from tests.support.passes import seen
from tests.support.server import running_service
from tests.support.subscribers import BULKY, stalled_subscriber
from tests.support.waiting import wait_until

FILLERS = 150
"""Bulky events that go first, to fill the network's buffers of the stalled subscriber."""

_FIELDS = re.compile(r'"seq":(\d+).*"last_seen":"(.*?)"')


async def _listen(url: str, events: int) -> list[float]:
    """Each event's delay, from its hand-over by the camera. Fails if one is missing or repeated."""
    delays_s = []
    async with connect(url, proxy=None, open_timeout=60) as socket:
        for expected in range(FILLERS + 1, FILLERS + events + 1):
            fields = _FIELDS.search(str(await socket.recv()))
            assert fields and int(fields[1]) == expected
            delays_s.append(time.time() - datetime.fromisoformat(fields[2]).timestamp())
    return delays_s


def _crowd(url: str, subscribers: int, events: int) -> np.ndarray:
    async def together() -> list[list[float]]:
        return await asyncio.gather(*(_listen(url, events) for _ in range(subscribers)))

    return np.array(uvloop.run(together()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subscribers", type=int, default=200)
    parser.add_argument("--events", type=int, default=2500)
    parser.add_argument("--rate", type=float, default=100, help="events a second")
    options = parser.parse_args()
    with (
        TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn")) as elsewhere,
        running_service(Path(folder)) as server,
        stalled_subscriber(server),
    ):
        server.submit(*(seen(**BULKY) for _ in range(FILLERS)))
        url = server.live_url(f"after={FILLERS}")
        crowd = elsewhere.submit(_crowd, url, options.subscribers, options.events)
        everyone = f"platewatch_subscribers {options.subscribers + 1}.0"
        wait_until(lambda: everyone in server.http.get("/metrics").text)
        start_s, start_cpu_s = time.monotonic(), time.process_time()
        for number in range(options.events):
            time.sleep(max(0, start_s + number / options.rate - time.monotonic()))
            server.service.recorder.submit(seen())
        delays_ms = 1000 * crowd.result()
        load = (time.process_time() - start_cpu_s) / (time.monotonic() - start_s)
        metrics = server.http.get("/metrics").text
    median, p95, worst = np.percentile(delays_ms, [50, 95, 100])
    print(f"{len(delays_ms)} subscribers each got all {options.events} events, once and in order")
    print(f"delay: median {median:.1f} ms, 95% {p95:.1f} ms, worst {worst:.0f} ms")
    print(f"the service used {load:.0%} of a core")
    print(*re.findall(r"(?m)^platewatch_subscriber.*", metrics), sep="\n")


if __name__ == "__main__":
    main()
