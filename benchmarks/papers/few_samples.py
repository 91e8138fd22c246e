"""Accuracy from 8 samples a class and nothing else, scored on all the others."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.papers.characters import (
    Classifier,
    Split,
    as_table,
    engine_descriptor,
    paper_descriptor,
    with_room_to_turn,
)
from benchmarks.papers.output import report
from platewatch.app.stills.characters import read_character_pictures
from platewatch.pipeline.geometry import Floats

DRAWS = 5
GROUPS = ("letters and digits", "provinces")


def run(data: Path) -> None:
    tiles, labels = as_table(read_character_pictures(data / "characters"))
    roomy = [with_room_to_turn(tile) for tile in tiles]
    paper = np.array([paper_descriptor(tile) for tile in roomy])
    unturned = np.array([paper_descriptor(tile, turn=False) for tile in roomy])
    engine = np.array([engine_descriptor(tile) for tile in tiles])
    methods = {
        "the paper's": (paper, Split.svm),
        "the paper's, not turned": (unturned, Split.svm),
        "the engine's": (engine, Split.svm),
        "the engine's, with shaken copies": (engine, partial(Split.engine_svm, tiles=tiles)),
    }
    report(
        f"SVMs on 8 samples a class: the mean of {DRAWS} random draws (and the worst)",
        ["descriptor", *GROUPS],
        [
            [name, *(_summary(*method, labels, group) for group in GROUPS)]
            for name, method in methods.items()
        ],
    )


def _summary(
    descriptors: Floats, train: Callable[[Split, Floats], Classifier], labels: Floats, group: str
) -> str:
    splits = [Split.of(labels, group, seed) for seed in range(DRAWS)]
    rates = [split.accuracy(train(split, descriptors), descriptors) for split in splits]
    return f"{np.mean(rates):.2%} ({min(rates):.2%})"
