"""Redoes the papers' experiments: `python -m benchmarks.papers [DATA]`."""

from enum import StrEnum
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Annotated

import cv2
import typer
from threadpoolctl import threadpool_limits

from benchmarks.data import generate
from benchmarks.papers import departures, detection, recognition, segmentation
from platewatch.app.stills.characters import read_character_pictures
from platewatch.models.training.classic.published import fit_detector, fit_reader
from platewatch.pipeline.classic.machines import save_model
from platewatch.pipeline.classic.published import PUBLISHED_FILE, PublishedChain


class Part(StrEnum):
    DETECTION = "detection"
    SEGMENTATION = "segmentation"
    RECOGNITION = "recognition"
    DEPARTURES = "departures"


def main(
    data: Annotated[
        Path | None, typer.Argument(help="As benchmarks.data makes it. By default, generated.")
    ] = None,
    plots: Annotated[Path, typer.Option(help="Where the plots go.")] = Path("runs/papers"),
    part: Annotated[list[Part] | None, typer.Option(help="What to run: all by default.")] = None,
    train: Annotated[
        Path | None, typer.Option(help="Instead, train the published chain into this model folder.")
    ] = None,
) -> None:
    threadpool_limits(1)
    cv2.setNumThreads(1)
    with TemporaryDirectory() as scratch:
        if data is None:
            generate(data := Path(scratch))
        if train:
            detector = fit_detector(detection.training_scenes(data))
            reader = fit_reader(read_character_pictures(data / "characters"), Random(0))
            save_model(PublishedChain(detector, reader), PUBLISHED_FILE, train)
        else:
            _experiment(data, plots, part or list(Part))


def _experiment(data: Path, plots: Path, parts: list[Part]) -> None:
    plots.mkdir(parents=True, exist_ok=True)
    experiments = {
        Part.DETECTION: lambda: detection.run(data, plots),
        Part.SEGMENTATION: lambda: segmentation.run(plots),
        Part.RECOGNITION: lambda: recognition.run(data, plots),
        Part.DEPARTURES: lambda: departures.run(data),
    }
    for name in parts:
        experiments[name]()


if __name__ == "__main__":
    typer.run(main)
