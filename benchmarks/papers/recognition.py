"""The paper's characters: under noise and tilt, in fewer dimensions, and beside our ways."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
from sklearn.decomposition import PCA

from benchmarks.papers.output import panels, report
from platewatch.app.stills.characters import read_character_pictures
from platewatch.models.training.classic.published import with_room_to_turn
from platewatch.pipeline.classic.descriptors import normalised
from platewatch.pipeline.classic.lines import turned
from platewatch.pipeline.classic.published import simplified_sift, standard_character
from platewatch.pipeline.geometry import Floats, Image
from tests.support.characters import GROUPS, Classifier, Split, as_table, engine_descriptor

NOISES = (0.1, 0.2, 0.3, 0.4)
TILTS = (5, 15, 25, 35, 45)
CONDITIONS = ("clean", *map(str, NOISES), *(f"{tilt}°" for tilt in TILTS))
LOOKALIKES = {"8": "8", "B": "B", "湘": "Xiang", "渝": "Yu"}
DIMENSIONS = (20, 40, 60, 80, 100, 128)
MOST_A_CLASS = 38
DRAWS = 5

Draws = dict[str, list[Split]]
Kernels = dict[str, tuple[float, float]]


def run(data: Path, plots: Path) -> None:
    rng, pictures = Random(0), read_character_pictures(data / "characters")
    tiles, labels = as_table(
        {c: rng.sample(p, min(len(p), MOST_A_CLASS)) for c, p in pictures.items()}
    )
    noise = np.random.default_rng(0)
    described = [[_described(image) for image in _variants(t, noise)] for t in tiles]
    by_condition = np.array(described).swapaxes(0, 1)
    present = [group for group, members in GROUPS.items() if pictures.keys() & set(members)]
    draws = {group: [Split.of(labels, group, seed) for seed in range(DRAWS)] for group in present}
    # The search takes longest, so each group's first draw makes it for all five.
    kernels = {group: draws[group][0].best_kernel(by_condition[0]) for group in present}
    report("The grid's best", ["group", "C", "σ²"], [[g, *map(str, k)] for g, k in kernels.items()])
    _robustness(by_condition, draws, kernels, plots)
    _distances(by_condition, labels, plots)
    _dimensions(by_condition[0], draws, kernels, plots)
    _departures(tiles, by_condition[0], draws, kernels)


def _described(ink: Image, *, turn: bool = True) -> Floats:
    return simplified_sift(standard_character(ink, turn=turn))


def _percent(splits: list[Split], classifiers: list[Classifier], descriptors: Floats) -> float:
    pairs = zip(splits, classifiers, strict=True)
    return 100 * float(np.mean([split.accuracy(each, descriptors) for split, each in pairs]))


def _variants(tile: Image, noise: np.random.Generator) -> list[Image]:
    """One for each of `CONDITIONS`. A noise is a standard deviation, where ink is 1."""
    clean = with_room_to_turn(tile)
    noisy = [noise.normal(clean, 255 * level).clip(0, 255).astype(np.uint8) for level in NOISES]
    return [clean, *noisy, *(turned(clean, tilt) for tilt in TILTS)]


def _robustness(by_condition: Floats, draws: Draws, kernels: Kernels, plots: Path) -> None:
    rows, clean = [], by_condition[0]
    with panels(plots / "robustness.svg", len(draws), width_in=3) as axes:
        for axis, (group, splits) in zip(axes, draws.items(), strict=True):
            methods = {
                "SVM": [split.svc(clean, kernels[group]) for split in splits],
                "nearest": [split.nearest_neighbour(clean) for split in splits],
            }
            for name, classifiers in methods.items():
                rates = [_percent(splits, classifiers, rows) for rows in by_condition]
                axis.plot(CONDITIONS, rates, ".-", label=name)
                rows.append([group, name, *(f"{rate:.1f}" for rate in rates)])
            axis.set(title=group, xlabel="noise, then tilt", ylabel="% right", ylim=(20, 101))
            axis.tick_params(axis="x", labelrotation=60)
            axis.legend()
    report("Percent right under noise and tilt", ["group", "classifier", *CONDITIONS], rows)


def _distances(by_condition: Floats, labels: Floats, plots: Path) -> None:
    names = {character: name for character, name in LOOKALIKES.items() if character in labels}
    firsts = [np.flatnonzero(labels == character)[0] for character in names]
    pictures, rows = by_condition[:, firsts].swapaxes(0, 1), []
    with panels(plots / "distances.svg", 1, width_in=7) as (axis,):
        for index, name in enumerate(names.values()):
            distances = np.linalg.norm(pictures - pictures[index, 0], axis=2)
            own, other = distances[index], np.delete(distances, index, axis=0).min()
            axis.plot(distances.ravel(), ".-", label=f"from {name}")
            rows.append([name, f"{own.max():.2f}", f"{other:.2f}", f"{(own < other).sum()} of 10"])
        axis.set_xticks(np.arange(len(firsts)) * len(CONDITIONS), names.values())
        axis.set(xlabel="each clean, under 4 noises and under 5 tilts", ylabel="distance")
        axis.legend(ncols=len(firsts))
    headings = ["from", "furthest own", "nearest other", "own nearer than any other"]
    report("Descriptor distances", headings, rows)


def _dimensions(clean: Floats, draws: Draws, kernels: Kernels, plots: Path) -> None:
    rows = []
    with panels(plots / "dimensions.svg", 1, width_in=4.5) as (axis,):
        for group, splits in draws.items():
            rates = [
                float(np.mean([_reduced_rate(split, clean, n, kernels[group]) for split in splits]))
                for n in DIMENSIONS
            ]
            axis.plot(DIMENSIONS, rates, ".-", label=group)
            rows.append([group, *(f"{rate:.1f}" for rate in rates)])
        axis.set(xlabel="dimensions", ylabel="% right")
        axis.legend()
    report("Percent right by dimensions", ["group", *map(str, DIMENSIONS)], rows)


def _reduced_rate(
    split: Split, clean: Floats, dimensions: int, kernel: tuple[float, float]
) -> float:
    """PCA finds no more dimensions than there are samples."""
    pca = PCA(min(dimensions, len(split.training))).fit(clean[split.training])
    reduced = pca.transform(clean) if dimensions < clean.shape[1] else clean
    return 100 * split.accuracy(split.svc(reduced, kernel), reduced)


def _departures(tiles: list[Image], paper: Floats, draws: Draws, kernels: Kernels) -> None:
    unturned = np.array([_described(with_room_to_turn(tile), turn=False) for tile in tiles])
    engine = np.array([engine_descriptor(tile) for tile in tiles])
    table: dict[str, list[str]] = defaultdict(list)
    for group in (groups := [g for g in ("letters and digits", "provinces") if g in draws]):
        svc, splits = partial(Split.svc, kernel=kernels[group]), draws[group]
        methods = {
            "the paper's": (paper, svc),
            "+ not turned": (unturned, svc),
            "+ a square root": (normalised(unturned), svc),
            "+ the engine's cells, size, width and contrast": (engine, svc),
            "+ the engine's SVM and search": (engine, Split.reduced_svm),
            "+ shaken copies": (engine, partial(Split.engine_svm, tiles=tiles)),
        }
        for name, (rows, fit) in methods.items():
            table[name].append(f"{_percent(splits, [fit(s, rows) for s in splits], rows):.1f}")
    report("Percent right", ["method", *groups], [[name, *rates] for name, rates in table.items()])
