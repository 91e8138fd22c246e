"""Each command's time from a cold start and its peak memory, on a small and a large input."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path

import cv2

from platewatch.app.cli.console import print_table
from platewatch.models.training.traffic import Scene, drive_by, parked, still, write_clip
from platewatch.pipeline.geometry import Box
from tests.support.cli import COMMAND

PLATE = "AB12CDE"
CAR_EVERY_S = 10
RUNS_OF_A_SMALL_INPUT = 5

Case = tuple[str, list[object], int]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = [_row(*case) for case in _cases(Path(folder))]
    print_table(["command", "median s", "peak MB"], rows)


def _cases(folder: Path) -> Iterator[Case]:
    small = RUNS_OF_A_SMALL_INPUT
    yield "--help", ["--help"], small
    for size in [(720, 576), (3840, 2160), (8000, 6000)]:
        cv2.imwrite(folder / "car.jpg", cv2.resize(still(PLATE), size))
        yield f"read, {size[0]}x{size[1]}", ["read", folder / "car.jpg"], small
    for count in (100, 1000):
        photos = _labelled_photos(folder / str(count), count)
        yield f"read, {count} pictures", ["read", "--json", photos], 1
        yield f"read, {count} pictures, 1 worker", ["read", "--json", photos, "--workers", 1], 1
        yield f"evaluate, {count} pictures", ["evaluate", photos], 1
    for duration_s in (10, 100):
        cars = [drive_by(PLATE, start_s=start_s) for start_s in range(0, duration_s, CAR_EVERY_S)]
        clip = write_clip(folder / "clip.mp4", Scene(cars), duration_s)
        yield f"scan, {duration_s} s", ["scan", clip], 1


def _labelled_photos(folder: Path, count: int) -> Path:
    scene = Scene([parked(PLATE)])
    jpeg = cv2.imencode(".jpg", scene.frame(0))[1].tobytes()
    plates = [{"box": astuple(Box.around(scene.plates(0)[0][1])), "text": PLATE}]
    folder.mkdir()
    with (folder / "labels.jsonl").open("w") as labels:
        for number in range(count):
            (folder / f"{number}.jpg").write_bytes(jpeg)
            print(json.dumps({"image": f"{number}.jpg", "plates": plates}), file=labels)
    return folder


def _row(name: str, arguments: list[object], runs: int) -> list[str]:
    seconds, peak_mb = sorted(_run(arguments) for _ in range(runs))[runs // 2]
    return [name, f"{seconds:.2f}", f"{peak_mb:.0f}"]


def _run(arguments: list[object]) -> tuple[float, float]:
    """A child starts with its parent's peak memory, so GNU time stands between the two."""
    started = time.perf_counter()
    command = ["/usr/bin/time", "--format=%M", *COMMAND, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    return time.perf_counter() - started, int(result.stderr.split()[-1]) / 1024


if __name__ == "__main__":
    main()
