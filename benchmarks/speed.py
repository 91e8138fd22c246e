"""CPU time a frame of both engines beside the baseline, on the same pictures in one run."""

import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, median
from typing import Annotated

import cv2
import typer

from app.cli.console import print_table
from app.images import read_image
from app.recognition import build_recognizer
from app.settings.recognition import RecognitionSettings
from pipeline.engines import EngineName
from pipeline.geometry import Image
from pipeline.labels import read_labelled_images

SCENE_SETS = ("ru", "eu", "us", "br", "cn")
SIZES = {"720x576": (720, 576), "1080p": (1920, 1080), "4K": (3840, 2160)}
COLD_STARTS = 5


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds test/.")],
    baseline: Annotated[Path, typer.Option(help="A Python that has rapidocr and onnxruntime.")],
    frames_per_set: int = 16,
) -> None:
    sets = [read_labelled_images(data / "test" / name) for name in SCENE_SETS]
    paths = [image.path for images in sets for image in images[:frames_per_set]]
    seconds = _time_all(paths, baseline)
    yardstick = fmean(seconds["baseline", "720x576"])
    rows = [
        [name, size, f"{1000 * fmean(times):.1f}", f"{yardstick / fmean(times):.1f}"]
        for (name, size), times in seconds.items()
    ]
    print_table(["engine", "frame", "cpu ms", "times the baseline's speed at 720x576"], rows)
    print(f"`platewatch read` on one image, from a cold start: {_cold_start_s(paths[0]):.2f} s")


def _time_all(paths: list[Path], baseline: Path) -> dict[tuple[str, str], list[float]]:
    recognizers = {name: build_recognizer(RecognitionSettings(engine=name)) for name in EngineName}
    seconds = defaultdict(list)
    command = [baseline, Path(__file__).with_name("baseline.py")]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:
        for path in [paths[0], *paths]:
            print(path, file=peer.stdin, flush=True)
            seconds["baseline", "720x576"].append(float(peer.stdout.readline()))
    for name, recognizer in recognizers.items():
        for size_name, size in SIZES.items():
            # A larger frame shows the same scene, so its plates are larger too.
            frames = (cv2.resize(read_image(path), size) for path in [paths[0], *paths])
            seconds[name, size_name] = [_cpu_s(recognizer.recognize, frame) for frame in frames]
    return {key: times[1:] for key, times in seconds.items()}  # the first frame warms up


def _cpu_s(recognize: Callable[[Image], object], frame: Image) -> float:
    started = time.process_time()
    recognize(frame)
    return time.process_time() - started


def _cold_start_s(path: Path) -> float:
    def once() -> float:
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "app", "read", path], check=True, capture_output=True)
        return time.perf_counter() - started

    return median(once() for _ in range(COLD_STARTS))


if __name__ == "__main__":
    typer.run(main)
