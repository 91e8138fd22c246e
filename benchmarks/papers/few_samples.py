"""Accuracy from 8 samples a class and nothing else, scored on all the others."""

from pathlib import Path

import numpy as np

from app.character_pictures import read_character_pictures
from benchmarks.papers.characters import (
    Split,
    as_table,
    engine_descriptor,
    paper_descriptor,
    with_room_to_turn,
)
from benchmarks.papers.output import report
from pipeline.geometry import Floats

DRAWS = 5
GROUPS = ("letters and digits", "provinces")


def run(data: Path) -> None:
    tiles, labels = as_table(read_character_pictures(data / "characters"))
    roomy = [with_room_to_turn(tile) for tile in tiles]
    descriptors = {
        "the paper's": [paper_descriptor(tile) for tile in roomy],
        "the paper's, not turned": [paper_descriptor(tile, turn=False) for tile in roomy],
        "the engine's": [engine_descriptor(tile) for tile in tiles],
    }
    report(
        f"SVMs on 8 samples a class: the mean of {DRAWS} random draws (and the worst)",
        ["descriptor", *GROUPS],
        [
            [name, *(_summary(np.array(rows), labels, group) for group in GROUPS)]
            for name, rows in descriptors.items()
        ],
    )


def _summary(descriptors: Floats, labels: Floats, group: str) -> str:
    splits = [Split.of(labels, group, seed) for seed in range(DRAWS)]
    rates = [split.accuracy(split.svm(descriptors), descriptors) for split in splits]
    return f"{np.mean(rates):.1%} ({min(rates):.1%})"
