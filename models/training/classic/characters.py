"""Fits the character classifier: PCA, the paper's grid search, then the SVMs."""

import numpy as np
from numpy.random import Generator
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.cluster import KMeans

from platewatch.models.training.classic.machines import (
    Kernel,
    against_the_rest,
    fit_pca,
    grid_search,
    side_by_side,
)
from platewatch.models.training.classic.samples import UNCLEAR, Samples
from platewatch.pipeline.classic.characters import NO_CHARACTER, CharacterModel
from platewatch.pipeline.geometry import Floats

DIMENSIONS = 128
SEARCHED_SAMPLES = 1500
PENALTY = 8
"""The search's C suits its own few samples, not a hundred times as many."""
CALIBRATION_SHARE = 0.04
MOST_MISFITS = 50_000
EASY_WEIGHT = 0.02
SHARPNESS_LIMITS = (2, 12)


def fit_characters(samples: Samples, vectors: int, rng: Generator) -> CharacterModel:
    descriptors = samples.descriptors.astype(np.float32)
    pca = fit_pca(descriptors, DIMENSIONS)
    all_points, clear = pca.reduce(descriptors), samples.labels != UNCLEAR
    classes, labels = np.unique(samples.labels[clear], return_inverse=True)
    points, held = all_points[clear], rng.random(len(labels)) < CALIBRATION_SHARE
    searched = rng.permutation(len(labels))[:SEARCHED_SAMPLES]
    _, variance = grid_search(points[searched], labels[searched])
    kernel = Kernel(prototypes(points, labels, vectors), variance)
    signs = against_the_rest(labels[~held], len(classes))
    namer = kernel.classify(points[~held], signs, PENALTY)
    sharpness = fit_sharpness(namer.scores(points[held]), labels[held])
    measured = rng.permutation(np.flatnonzero(~np.isnan(samples.misfits[:, 0])))[:MOST_MISFITS]
    fitter = kernel.regress(all_points[measured], samples.misfits[measured], penalty=2)
    return CharacterModel(classes, pca, side_by_side(namer, fitter), sharpness)


def hardest(
    samples: Samples, model: CharacterModel, each: int, others: int, rng: Generator
) -> Samples:
    """Like `at_most`, but the pieces that are no character are mostly those that fool `model`."""
    rows = np.flatnonzero(samples.labels == NO_CHARACTER)
    batches = np.array_split(rows, 1 + len(rows) // 2000)
    logs = [model.opinions(samples.descriptors[b].astype(np.float32))[0][:, 0] for b in batches]
    weights = EASY_WEIGHT + 1 - np.exp(np.concatenate(logs), dtype=float)
    fooling = rng.choice(rows, min(others, len(rows)), replace=False, p=weights / weights.sum())
    return Samples.join([samples[fooling], samples.at_most(each, 0, rng)])


def prototypes(points: Floats, labels: Floats, count: int) -> Floats:
    """Cluster centres of each class, more of them for the commoner classes."""
    shares = np.bincount(labels) ** 0.6
    centres = []
    for label, share in enumerate(shares / shares.sum()):
        members, wanted = points[labels == label], max(1, round(count * share))
        if len(members) > wanted:
            clusters = KMeans(wanted, init="random", n_init=1, max_iter=5, random_state=0)
            members = clusters.fit(members[: 30 * wanted]).cluster_centers_
        centres.append(members)
    return np.vstack(centres)


def fit_sharpness(scores: Floats, labels: Floats) -> Floats:
    def surprise(sharpness: float) -> float:
        return -float(log_softmax(sharpness * scores, axis=1)[range(len(labels)), labels].mean())

    return np.array(minimize_scalar(surprise, bounds=SHARPNESS_LIMITS).x, np.float32)
