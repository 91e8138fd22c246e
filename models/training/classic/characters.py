"""Fits the character classifier: PCA, the paper's grid search, then the SVMs."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.cluster import KMeans

from models.training.classic.harvest import Samples
from models.training.classic.machines import Kernel, against_the_rest, fit_pca
from pipeline.classic.characters import CharacterModel
from pipeline.geometry import Floats

CALIBRATION_SHARE = 0.08
SHARPNESS_LIMITS = (2, 12)


@dataclass(frozen=True, slots=True)
class Recipe:
    dimensions: int = 128
    vectors: int = 2400
    penalty: float = 4
    variance: float = 1


def fit_characters(samples: Samples, recipe: Recipe, rng: Generator) -> CharacterModel:
    classes, labels = np.unique(samples.labels, return_inverse=True)
    descriptors = samples.descriptors.astype(np.float32)
    pca = fit_pca(descriptors, recipe.dimensions)
    points, held = pca.reduce(descriptors), rng.random(len(labels)) < CALIBRATION_SHARE
    kernel = Kernel(prototypes(points[~held], labels[~held], recipe.vectors), recipe.variance)
    signs = against_the_rest(labels[~held], len(classes))
    svm = kernel.classify(points[~held], signs, recipe.penalty)
    return CharacterModel(classes, pca, svm, fit_sharpness(svm.scores(points[held]), labels[held]))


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
