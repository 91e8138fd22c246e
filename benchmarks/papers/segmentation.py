"""Sensitivity and specificity of seams over the weights a and b, on drawn Russian plates."""

import itertools
from collections.abc import Callable
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.papers.output import panels, report
from platewatch.models.training.classic.harvest import true_marks
from platewatch.models.training.classic.specimens import drawn_specimen
from platewatch.models.training.synthesis.mounting import paintwork
from platewatch.models.training.synthesis.plates import PlateArtist
from platewatch.pipeline.classic.deskew import TEXT_ROWS, cut_strip
from platewatch.pipeline.classic.published import as_levels, cheapest_seams
from platewatch.pipeline.classic.segmentation import SeamCutter, ink_of
from platewatch.pipeline.geometry import Floats

PLATES = 200
WEIGHTS = (0.1, 0.25, 0.5, 1, 2)
SLACK_PX = 2

TrueStrip = tuple[Floats, Floats]
"""Grey pixels, and each character's left and right."""


def run(plots: Path) -> None:
    strips = _strips()
    rates = {
        (a, b): _rates(
            lambda grey, a=a, b=b: cheapest_seams(as_levels(grey[TEXT_ROWS]), a, b), strips
        )
        for a, b in itertools.product(WEIGHTS, WEIGHTS)
    }
    best = max(rates, key=lambda weights: sum(rates[weights]))
    even = min(rates, key=lambda weights: abs(np.subtract(*rates[weights])))
    every = SeamCutter(1, 1, ink_weight=0, bend_cost=0)
    rows = {
        f"the paper's, greatest sum: a, b = {best}": rates[best],
        f"the paper's, balanced: a, b = {even}": rates[even],
        "the paper's, a = b, every seam": _rates(
            lambda grey: every.seams(as_levels(grey[TEXT_ROWS]))[0], strips
        ),
        "ours, every seam": _rates(lambda grey: SeamCutter().seams(ink_of(grey))[0], strips),
    }
    report(
        "Seams",
        ["energy", "gaps cut (sensitivity)", "characters uncut (specificity)"],
        [[name, *(f"{rate:.1%}" for rate in pair)] for name, pair in rows.items()],
    )
    with panels(plots / "seams.svg", 2) as axes:
        for index, (axis, title) in enumerate(
            zip(axes, ("sensitivity", "specificity"), strict=True)
        ):
            for b in WEIGHTS:
                axis.plot(WEIGHTS, [rates[a, b][index] for a in WEIGHTS], ".-", label=f"b = {b}")
            axis.set(title=title, xlabel="a", xscale="log", ylim=(0, 1.02))
            axis.legend()


def _strips() -> list[TrueStrip]:
    rng, artist, strips = Random(0), PlateArtist(), []
    while len(strips) < PLATES:
        plate = drawn_specimen(artist, [paintwork(rng)], rng, "ru")
        if len(plate.rows) == 1:
            strip = cut_strip(plate.image, plate.rows[0].band, plate.dark_ink)
            spans = [(mark.left, mark.right) for mark in true_marks(strip, plate)]
            strips.append((strip.grey, np.array(spans)))
    return strips


def _rates(seams_of: Callable[[Floats], Floats], strips: list[TrueStrip]) -> tuple[float, float]:
    gaps_cut, characters_cut = [], []
    for grey, spans in strips:
        cuts = seams_of(grey).mean(axis=1)[:, None] + 0.5
        starts, ends = spans[:, 0] + SLACK_PX, spans[:, 1] - SLACK_PX
        gaps_cut += list(((cuts >= ends[:-1]) & (cuts <= starts[1:])).any(axis=0))
        characters_cut += list(((cuts > starts) & (cuts < ends)).any(axis=0))
    return float(np.mean(gaps_cut)), 1 - float(np.mean(characters_cut))
