"""What `POST /v1/recognize` adds to decoding and recognising a picture.

python -m benchmarks.api.recognize [serve's options]
"""

import sys
import time
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import cv2
import httpx
import numpy as np

from app.cli.console import print_table
from app.images import decode_image
from benchmarks.api.caller import Caller
from models.training.traffic import still
from tests.support.server import serve_process

TRIES_BY_SIZE = {(720, 576): 300, (1920, 1080): 100, (3840, 2160): 30}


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
        start_s = time.perf_counter()
        decode_image(jpeg)
        decoding_ms = 1000 * (time.perf_counter() - start_s)
        reply = caller.call("POST", "/v1/recognize", body, kind)
        recognising_ms = reply.json()["processing_ms"]
        rows.append(
            (reply.ms, decoding_ms, recognising_ms, reply.ms - decoding_ms - recognising_ms)
        )
    columns = list(zip(*rows, strict=True))
    return [f"{ms:.1f}" for ms in (*map(median, columns), quantiles(columns[-1], n=20)[-1])]


def main() -> None:
    rows = []
    with TemporaryDirectory() as folder, serve_process(Path(folder), *sys.argv[1:]) as server:
        for size, tries in TRIES_BY_SIZE.items():
            jpeg = photograph(size)
            times = measure(Caller(server.url), jpeg, tries)
            rows.append([f"{size[0]}x{size[1]}", f"{len(jpeg) >> 10}", *times])
    print_table(["picture", "KiB", "whole ms", "decode", "recognise", "added", "added 95%"], rows)


if __name__ == "__main__":
    main()
