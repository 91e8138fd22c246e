"""The vehicle network: its colours, types and views, the vehicles that it denies, and its time."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer

from benchmarks.speed import SCENE_SETS
from platewatch.models.training.pictures import open_picture
from platewatch.pipeline.alphabet import normalise
from platewatch.pipeline.geometry import Box, Corners, Image
from platewatch.pipeline.labels import read_labelled_images
from platewatch.pipeline.vehicle import VehicleClassifier


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds test/ and vehicles.jsonl.")],
    model_dir: Path | None = None,
) -> None:
    cv2.setNumThreads(1)
    classifier = VehicleClassifier(model_dir)
    plates = {
        (picture.path, plate.text): Box(*plate.box).corners
        for name in SCENE_SETS
        for picture in read_labelled_images(data / "test" / name)
        for plate in picture.plates
        if plate.box
    }
    _score_fields(classifier, data, plates)
    _score_presence(classifier, [(open_picture(path), at) for (path, _), at in plates.items()])


def _score_fields(
    classifier: VehicleClassifier, data: Path, plates: dict[tuple[Path, str | None], Corners]
) -> None:
    """A null counts as wrong."""
    answers: dict[str, list[tuple[str, str | None]]] = {"color": [], "type": [], "view": []}
    for line in map(json.loads, (data / "vehicles.jsonl").read_text("utf-8").splitlines()):
        path = data / line["image"]
        guess = classifier.classify(open_picture(path), plates[path, normalise(line["text"])])
        for field, pairs in answers.items():
            if line[field]:
                pairs.append((line[field], getattr(guess.vehicle, field)))
    answers["type, not a car"] = [pair for pair in answers["type"] if pair[0] != "car"]
    for name, pairs in answers.items():
        right = sum(truth == answer for truth, answer in pairs)
        null = sum(answer is None for _, answer in pairs)
        print(f"{name}: {right} of {len(pairs)} right ({right / len(pairs):.1%}), {null} null")


def _score_presence(classifier: VehicleClassifier, scenes: list[tuple[Image, Corners]]) -> None:
    guesses: dict[str, list] = {}
    times_ms = []
    for scene in scenes:
        for name, image, corners in _variants(*scene):
            start = time.process_time()
            guesses.setdefault(name, []).append(classifier.classify(image, corners))
            times_ms.append(1000 * (time.process_time() - start))
    for name, made in guesses.items():
        print(
            f"{name}: of {len(made)} vehicles, {sum(guess.is_absent for guess in made)} denied,",
            f"{sum(guess.presence is None for guess in made)} too close to tell,",
            f"{sum(guess.vehicle.color is not None for guess in made)} given a colour",
        )
    median, slow = np.percentile(times_ms, [50, 95])
    print(f"CPU time with the crop: median {median:.2f} ms, 95th percentile {slow:.2f} ms")


def _variants(image: Image, corners: Corners) -> Iterator[tuple[str, Image, Corners]]:
    yield "as taken", image, corners
    grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    yield "grey and a quarter as bright", grey // 4, corners
    plate = Box.around(corners)
    top = max(0, int(plate.y - plate.height / 2))
    yield "cut off just above the plate", image[top:], corners - (0, top)


if __name__ == "__main__":
    typer.run(main)
