"""CPU time a frame of both engines beside the baseline, on the same pictures in one run."""

import subprocess
import sys
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import fmean, median
from subprocess import PIPE
from typing import Annotated

import cv2
import typer

from platewatch.app.cli.console import print_table
from platewatch.app.settings.recognition import RecognitionSettings
from platewatch.app.stills.images import read_image
from platewatch.app.stills.recognition import build_recognizer
from platewatch.pipeline.engines import EngineName
from platewatch.pipeline.labels import read_labelled_images
from platewatch.pipeline.recognizer import Recognizer

SCENE_SETS = ("ru", "eu", "us", "br", "cn")
SIZES = {"720x576": (720, 576), "1080p": (1920, 1080), "4K": (3840, 2160)}
COLD_STARTS = 5


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds test/.")],
    baseline: Annotated[Path, typer.Option(help="A Python that has rapidocr and onnxruntime.")],
    frames_per_set: int = 16,
) -> None:
    sets = [read_labelled_images(data / "test" / name) for name in SCENE_SETS]
    rounds = [[image.path for image in images[:frames_per_set]] for images in sets]
    seconds = _time_all(rounds, baseline)
    yardstick = fmean(seconds["baseline", "720x576"])
    rows = [
        [name, size, f"{1000 * fmean(times):.1f}", f"{yardstick / fmean(times):.1f}"]
        for (name, size), times in seconds.items()
    ]
    print_table(["engine", "frame", "cpu ms", "times the baseline's speed at 720x576"], rows)
    cold_start_s = _cold_start_s(rounds[0][0])
    print(f"`platewatch read` on one image, from a cold start: {cold_start_s:.2f} s")


def _time_all(rounds: list[list[Path]], baseline: Path) -> dict[tuple[str, str], list[float]]:
    """They take turns, so that a change in the machine's pace touches all alike."""
    command = [baseline, Path(__file__).with_name("baseline.py")]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as peer:
        timers = {("baseline", "720x576"): partial(_baseline_cpu_s, peer)}
        for name in EngineName:
            recognizer = build_recognizer(RecognitionSettings(engine=name))
            timers |= {(name, size): partial(_cpu_s, recognizer, size) for size in SIZES}
        seconds = defaultdict(list)
        for paths in rounds:
            for key, timer in timers.items():
                timer(paths[0])  # warms up
                seconds[key] += map(timer, paths)
    return seconds


def _baseline_cpu_s(peer: subprocess.Popen, path: Path) -> float:
    print(path, file=peer.stdin, flush=True)
    return float(peer.stdout.readline())


def _cpu_s(recognizer: Recognizer, size: str, path: Path) -> float:
    """A larger frame shows the same scene, so its plates are larger too."""
    frame = cv2.resize(read_image(path), SIZES[size])
    started = time.process_time()
    recognizer.recognize(frame)
    return time.process_time() - started


def _cold_start_s(path: Path) -> float:
    def once() -> float:
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "platewatch", "read", path], check=True, capture_output=True
        )
        return time.perf_counter() - started

    return median(once() for _ in range(COLD_STARTS))


if __name__ == "__main__":
    typer.run(main)
