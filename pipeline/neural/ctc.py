"""Turns the reader's steps into characters.

A step holds a distribution over the alphabet and, last, the blank. A character shows as a short
run of steps. A faint run may or may not be a character, so it gives a reading of each kind.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from pipeline.engine import Reading
from pipeline.geometry import Floats

FAINTEST_MARK = 0.01
MOST_DOUBTS = 3
LEAST_LIKELIHOOD = 0.004
SAME_CHARACTER_OVERLAP = 0.25


@dataclass(frozen=True, slots=True, eq=False)
class _Mark:
    distribution: Floats
    presence: float


def readings_of(steps: Floats, chance_of_whole: float) -> list[Reading]:
    marks = [_merge(steps[run, :-1]) for run in _runs(steps)]
    unsure = [i for i, mark in enumerate(marks) if mark.presence < 1 - FAINTEST_MARK]
    doubts = sorted(unsure, key=lambda i: abs(marks[i].presence - 0.5))[:MOST_DOUBTS]
    readings = []
    for flips in itertools.product((False, True), repeat=len(doubts)):
        flipped = set(itertools.compress(doubts, flips))
        kept = [(mark.presence > 0.5) != (i in flipped) for i, mark in enumerate(marks)]
        likelihood = math.prod(
            mark.presence if is_kept else 1 - mark.presence
            for mark, is_kept in zip(marks, kept, strict=True)
        )
        if any(kept) and likelihood >= LEAST_LIKELIHOOD:
            characters = np.array([mark.distribution for mark in itertools.compress(marks, kept)])
            readings.append(Reading(characters, likelihood * chance_of_whole))
    return sorted(readings, key=lambda reading: -reading.likelihood)


def _runs(steps: Floats) -> list[list[int]]:
    """Neighbouring steps are one character if they agree, or if they share one's weight."""
    ink = (1 - steps[:, -1]).tolist()
    agreement = np.minimum(steps[:-1, :-1], steps[1:, :-1]).sum(axis=1).tolist()
    runs: list[list[int]] = []
    for step, amount in enumerate(ink):
        if amount < FAINTEST_MARK:
            continue
        follows = bool(runs) and runs[-1][-1] == step - 1
        if follows and agreement[step - 1] > SAME_CHARACTER_OVERLAP * min(amount, ink[step - 1]):
            runs[-1].append(step)
        else:
            runs.append([step])
    return runs


def _merge(run: Floats) -> _Mark:
    weights = run.sum(axis=0)
    absence = math.prod(1 - ink for ink in run.sum(axis=1).tolist())
    return _Mark(weights / weights.sum(), min(1.0, 1 - absence))
