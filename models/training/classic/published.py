"""Trains the papers' chain as they describe it, with scikit-learn's SVC."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from random import Random

import numpy as np
from sklearn import config_context
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from platewatch.models.training.classic.machines import GRID
from platewatch.models.training.classic.scenes import BoxedScene
from platewatch.pipeline.classic.machines import Svm, gaussian_kernel
from platewatch.pipeline.classic.published import (
    PublishedDetector,
    PublishedReader,
    plain_hog,
    simplified_sift,
    standard_character,
)
from platewatch.pipeline.geometry import Floats, Image

SAMPLES = 8
FOLDS = 2


def fit_detector(scenes: Iterable[BoxedScene]) -> PublishedDetector:
    plates = np.vstack([plain_hog(scene.pyramid, scene.plates) for scene in scenes])
    return PublishedDetector(plates.mean(axis=0), plates.std(axis=0) + 1e-3)


def fit_reader(pictures: Mapping[str, Sequence[Image]], rng: Random) -> PublishedReader:
    """From 8 pictures of each character, light on black."""
    chosen = [
        (character, picture)
        for character, samples in pictures.items()
        for picture in rng.sample(samples, min(SAMPLES, len(samples)))
    ]
    labels = np.array([character for character, _ in chosen])
    points = np.array(
        [simplified_sift(standard_character(with_room_to_turn(p))) for _, p in chosen]
    )
    return fit_machines(points, labels, *search_grid(points, labels))


def with_room_to_turn(tile: Image) -> Image:
    return np.pad(tile, len(tile) // 4)


def fit_machines(
    points: Floats, labels: Floats, penalty: float, variance: float
) -> PublishedReader:
    classes, exact = np.unique(labels), points.astype(float)
    kernel = gaussian_kernel(exact, exact, variance)
    weights, biases = _against_the_rest(kernel, labels, classes, penalty)
    return PublishedReader(classes, Svm(points, np.array(variance), weights, biases))


def search_grid(points: Floats, labels: Floats) -> tuple[float, float]:
    """The C and σ² that name most samples rightly, by cross-validation among these alone.

    Of pairs that tie, it takes the one with the least hinge loss on the samples left out.
    """
    classes, exact, trials = np.unique(labels), points.astype(float), []
    folds = list(StratifiedKFold(FOLDS).split(points, labels))
    signs = np.where(labels[:, None] == classes, 1, -1)
    for variance, penalty in product(GRID.tolist(), GRID.tolist()):
        kernel, scores = gaussian_kernel(exact, exact, variance), np.empty(signs.shape)
        for kept, left in folds:
            fitted = _against_the_rest(kernel[np.ix_(kept, kept)], labels[kept], classes, penalty)
            scores[left] = kernel[np.ix_(left, kept)] @ fitted[0] + fitted[1]
        wrong = np.count_nonzero(classes[scores.argmax(axis=1)] != labels)
        trials.append((wrong, np.maximum(0, 1 - signs * scores).sum(), penalty, variance))
    return min(trials)[2:]


def _against_the_rest(
    kernel: Floats, labels: Floats, classes: Floats, penalty: float
) -> tuple[Floats, Floats]:
    """For each class, a column of weights over the samples, and a bias."""
    weights, biases = np.zeros((len(labels), len(classes))), np.zeros(len(classes))
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for column, character in enumerate(classes):
            machine = SVC(C=penalty, kernel="precomputed").fit(kernel, labels == character)
            weights[machine.support_, column] = machine.dual_coef_[0]
            biases[column] = machine.intercept_[0]
    return weights, biases
