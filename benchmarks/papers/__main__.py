"""Redoes the papers' experiments: `python -m benchmarks.papers DATA`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import cv2
import typer
from threadpoolctl import threadpool_limits

from benchmarks.papers import departures, detection, few_samples, recognition, segmentation


class Part(StrEnum):
    DETECTION = "detection"
    SEGMENTATION = "segmentation"
    RECOGNITION = "recognition"
    FEW_SAMPLES = "few-samples"
    DEPARTURES = "departures"


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds train/, test/, characters/.")],
    plots: Annotated[Path, typer.Option(help="Where the plots go.")] = Path("docs/papers"),
    part: Annotated[list[Part] | None, typer.Option(help="What to run: all by default.")] = None,
) -> None:
    threadpool_limits(1)
    cv2.setNumThreads(1)
    plots.mkdir(parents=True, exist_ok=True)
    experiments = {
        Part.DETECTION: lambda: detection.run(data, plots),
        Part.SEGMENTATION: lambda: segmentation.run(plots),
        Part.RECOGNITION: lambda: recognition.run(data, plots),
        Part.FEW_SAMPLES: lambda: few_samples.run(data),
        Part.DEPARTURES: lambda: departures.run(data),
    }
    for name in part or Part:
        experiments[name]()


if __name__ == "__main__":
    typer.run(main)
