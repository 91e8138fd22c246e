"""The paper's descriptor under noise and tilt, among look-alikes, and in fewer dimensions."""

from pathlib import Path
from random import Random

import numpy as np

from benchmarks.papers.characters import (
    GROUPS,
    Split,
    as_table,
    paper_descriptor,
    with_room_to_turn,
)
from benchmarks.papers.output import panels, report
from platewatch.app.stills.characters import read_character_pictures
from platewatch.pipeline.classic.lines import turned
from platewatch.pipeline.geometry import Floats, Image

NOISES = (0.1, 0.2, 0.3, 0.4)
TILTS = (5, 15, 25, 35, 45)
CONDITIONS = ("clean", *map(str, NOISES), *(f"{tilt}°" for tilt in TILTS))
LOOKALIKES = {"8": "8", "B": "B", "湘": "Xiang", "渝": "Yu"}
DIMENSIONS = (20, 40, 60, 80, 100, 128)
MOST_A_CLASS = 38


def run(data: Path, plots: Path) -> None:
    rng, pictures = Random(0), read_character_pictures(data / "characters")
    tiles, labels = as_table(
        {c: rng.sample(p, min(len(p), MOST_A_CLASS)) for c, p in pictures.items()}
    )
    noise = np.random.default_rng(0)
    described = [[paper_descriptor(image) for image in _variants(t, noise)] for t in tiles]
    by_condition = np.array(described).swapaxes(0, 1)
    splits = {group: Split.of(labels, group, seed=0) for group in GROUPS}
    _robustness(by_condition, splits, plots)
    _distances(by_condition, labels, plots)
    _dimensions(by_condition[0], splits, plots)


def _variants(tile: Image, noise: np.random.Generator) -> list[Image]:
    """One for each of `CONDITIONS`. A noise is a standard deviation, where ink is 1."""
    clean = with_room_to_turn(tile)
    noisy = [noise.normal(clean, 255 * level).clip(0, 255).astype(np.uint8) for level in NOISES]
    return [clean, *noisy, *(turned(clean, tilt) for tilt in TILTS)]


def _robustness(by_condition: Floats, splits: dict[str, Split], plots: Path) -> None:
    rows, clean = [], by_condition[0]
    with panels(plots / "robustness.svg", len(splits), width_in=3) as axes:
        for axis, (group, split) in zip(axes, splits.items(), strict=True):
            classifiers = {"SVM": split.svm(clean), "nearest": split.nearest_neighbour(clean)}
            for name, classifier in classifiers.items():
                rates = [100 * split.accuracy(classifier, rows) for rows in by_condition]
                axis.plot(CONDITIONS, rates, ".-", label=name)
                rows.append([group, name, *(f"{rate:.1f}" for rate in rates)])
            axis.set(title=group, xlabel="noise, then tilt", ylabel="% right", ylim=(40, 101))
            axis.tick_params(axis="x", labelrotation=60)
            axis.legend()
    report("Percent right under noise and tilt", ["group", "classifier", *CONDITIONS], rows)


def _distances(by_condition: Floats, labels: Floats, plots: Path) -> None:
    firsts = [np.flatnonzero(labels == character)[0] for character in LOOKALIKES]
    pictures, rows = by_condition[:, firsts].swapaxes(0, 1), []
    with panels(plots / "distances.svg", 1, width_in=7) as (axis,):
        for index, name in enumerate(LOOKALIKES.values()):
            distances = np.linalg.norm(pictures - pictures[index, 0], axis=2)
            own, other = distances[index], np.delete(distances, index, axis=0).min()
            axis.plot(distances.ravel(), ".-", label=f"from {name}")
            rows.append([name, f"{own.max():.2f}", f"{other:.2f}", f"{(own < other).sum()} of 10"])
        axis.set_xticks(np.arange(len(firsts)) * len(CONDITIONS), LOOKALIKES.values())
        axis.set(xlabel="each clean, under 4 noises and under 5 tilts", ylabel="distance")
        axis.legend(ncols=len(firsts))
    headings = ["from", "furthest own", "nearest other", "own nearer than any other"]
    report("Descriptor distances", headings, rows)


def _dimensions(clean: Floats, splits: dict[str, Split], plots: Path) -> None:
    rows = []
    with panels(plots / "dimensions.svg", 1, width_in=4.5) as (axis,):
        for group, split in splits.items():
            rates = [100 * split.accuracy(split.svm(clean, n), clean) for n in DIMENSIONS]
            axis.plot(DIMENSIONS, rates, ".-", label=group)
            rows.append([group, *(f"{rate:.1f}" for rate in rates)])
        axis.set(xlabel="dimensions", ylabel="% right")
        axis.legend()
    report("Percent right by dimensions", ["group", *map(str, DIMENSIONS)], rows)
