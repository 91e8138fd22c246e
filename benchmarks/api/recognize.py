"""What `POST /v1/recognize` adds to decoding and recognising a picture.

python -m benchmarks.api.recognize [serve's options]
"""

import re
import sys
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import cv2
import httpx
import numpy as np

from benchmarks.api.caller import Caller
from platewatch.app.cli.console import print_table
from platewatch.models.training.traffic import still
from tests.support.server import serve_process

TRIES_BY_SIZE = {(720, 576): 200, (1920, 1080): 60, (3840, 2160): 20}


def photograph(size: tuple[int, int]) -> bytes:
    """With a sensor's noise, so that the file is as large as a real one."""
    noise = np.random.default_rng(1).normal(0, 5, (size[1], size[0], 1))
    noisy = (still("AB12CDE", size) + noise).clip(0, 255).astype(np.uint8)
    return cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def measure(caller: Caller, jpeg: bytes, tries: int) -> list[str]:
    request = httpx.Request("POST", "/", files={"image": ("car.jpg", jpeg)})
    body, kind = request.read(), request.headers["content-type"]
    rows = []
    for _ in range(tries):
        before_ms = _work_ms(caller)
        whole_ms = caller.call("POST", "/v1/recognize", body, kind).ms
        work_ms = _work_ms(caller) - before_ms
        rows.append((whole_ms, work_ms, whole_ms - work_ms))
    columns = list(zip(*rows, strict=True))
    return [f"{ms:.1f}" for ms in (*map(median, columns), quantiles(columns[-1], n=20)[-1])]


def _work_ms(caller: Caller) -> float:
    metrics = caller.call("GET", "/metrics").body
    return 1000 * float(re.findall(rb"(?m)^platewatch_uploads_work_seconds_total (.*)", metrics)[0])


def main() -> None:
    rows = []
    with TemporaryDirectory() as folder, serve_process(Path(folder), *sys.argv[1:]) as server:
        for size, tries in TRIES_BY_SIZE.items():
            jpeg = photograph(size)
            times = measure(Caller(server.url), jpeg, tries)
            rows.append([f"{size[0]}x{size[1]}", f"{len(jpeg) >> 10}", *times])
    print_table(["picture", "KiB", "whole ms", "decode and recognise", "added", "added 95%"], rows)


if __name__ == "__main__":
    main()
