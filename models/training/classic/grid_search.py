"""The paper's search for C and σ², each over the powers of two from 2^-8 to 2^8."""

import numpy as np

from models.training.classic.machines import against_the_rest
from pipeline.classic.svm import gaussian_kernel
from pipeline.geometry import Floats

GRID = 2.0 ** np.arange(-8, 9)
LEAST_LEAD = 0.02
"""A very narrow kernel names every sample rightly, but by a lead that rounding wipes out."""


def grid_search(points: Floats, labels: Floats) -> tuple[float, float]:
    """The C and σ² with which most samples are named rightly when left out, one at a time.

    With a squared error in place of the hinge, leaving out has a closed form, and one
    eigendecomposition serves every C. Ties go to the smaller error.
    """
    exact, signs = points.astype(float), against_the_rest(labels, labels.max() + 1)
    targets, trials = signs - signs.mean(axis=0), []
    handicap = LEAST_LEAD * (signs < 0)
    for variance in GRID:
        spectrum, basis = np.linalg.eigh(gaussian_kernel(exact, exact, variance))
        projected, leverages = basis.T @ targets, np.square(basis)
        for penalty in GRID:
            inverse = 1 / (spectrum.clip(0) + 1 / (2 * penalty))
            errors = basis @ (inverse[:, None] * projected) / (leverages @ inverse)[:, None]
            wrong = np.count_nonzero((signs - errors + handicap).argmax(axis=1) != labels)
            trials.append((wrong, np.square(errors).sum(), float(penalty), float(variance)))
    return min(trials)[2:]
