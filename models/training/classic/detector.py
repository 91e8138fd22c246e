"""Trains the detector, each round on the regions that the rounds before it leave."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from sklearn.decomposition import PCA

from platewatch.models.training.classic.machines import Kernel, fit_pca, side_by_side
from platewatch.models.training.classic.scenes import BoxedScene
from platewatch.pipeline.classic.descriptors import Hog
from platewatch.pipeline.classic.detector import (
    COARSE_HOG,
    FINE_HOG,
    SAME_REGION_IOU,
    ClassicDetector,
    Refiner,
    look_closer,
    shortlist,
)
from platewatch.pipeline.classic.machines import AnomalyDetector
from platewatch.pipeline.classic.regions import RegionFinder, shifted, shifts_between
from platewatch.pipeline.geometry import Floats

ANOMALY_AXES = 32
ANOMALY_SENSITIVITY = 0.98
CLUTTER_A_SCENE = 20
SAMPLES_A_VECTOR = 5
NEAR_IOU = 0.25


@dataclass(frozen=True, slots=True)
class Round:
    hog: Hog
    dimensions: int
    vectors: int
    plate_iou: float
    clutter_iou: float
    """A region between the two is neither, and only teaches the shift."""


COARSE = Round(COARSE_HOG, dimensions=64, vectors=900, plate_iou=0.4, clutter_iou=0.15)
FINE = Round(FINE_HOG, dimensions=112, vectors=2400, plate_iou=0.5, clutter_iou=0.25)
FINAL = Round(FINE_HOG, dimensions=112, vectors=2400, plate_iou=0.6, clutter_iou=0.4)


@dataclass(frozen=True, slots=True, eq=False)
class Examples:
    descriptors: Floats
    shifts: Floats
    ious: Floats


def train_detector(scenes: Sequence[BoxedScene], rng: Generator) -> ClassicDetector:
    regions = [RegionFinder().find(scene.pyramid) for scene in scenes]
    sampled = [_thin_clutter(*pair, rng) for pair in zip(scenes, regions, strict=True)]
    examples = gather_examples(scenes, sampled, COARSE.hog)
    anomaly = fit_anomaly_detector(examples.descriptors[examples.ious >= COARSE.plate_iou])
    coarse = fit_refiner(examples, COARSE, rng)

    boxes = [shortlist(s.pyramid, r, anomaly, coarse) for s, r in zip(scenes, regions, strict=True)]
    fine = _train_round(scenes, boxes, FINE, 0.25, rng)
    boxes = [
        look_closer(scene.pyramid, listed, fine, SAME_REGION_IOU)[0]
        for scene, listed in zip(scenes, boxes, strict=True)
    ]
    return ClassicDetector(anomaly, coarse, fine, _train_round(scenes, boxes, FINAL, 0.15, rng))


def gather_examples(scenes: Sequence[BoxedScene], boxes: Sequence[Floats], hog: Hog) -> Examples:
    parts = []
    for scene, regions in zip(scenes, boxes, strict=True):
        if len(regions):
            plates, ious = scene.nearest(regions)
            descriptors = hog.describe(scene.pyramid, regions)
            parts.append((descriptors, shifts_between(regions, plates), ious))
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def fit_anomaly_detector(plates: Floats) -> AnomalyDetector:
    """Probabilistic PCA: a variance for each main axis, and one for all other directions."""
    gaussian = PCA(ANOMALY_AXES, svd_solver="covariance_eigh").fit(plates)
    forgiven = np.sqrt(1 - gaussian.noise_variance_ / gaussian.explained_variance_)
    unlimited = AnomalyDetector(gaussian.mean_, gaussian.components_.T * forgiven, np.array(np.inf))
    limit = np.quantile(unlimited.strangeness(plates), ANOMALY_SENSITIVITY)
    return replace(unlimited, limit=np.array(limit))


def fit_refiner(examples: Examples, plan: Round, rng: Generator) -> Refiner:
    pca = fit_pca(examples.descriptors, plan.dimensions)
    points, near = pca.reduce(examples.descriptors), examples.ious >= NEAR_IOU
    chances = np.where(near, 2 / near.sum(), 1 / (~near).sum())
    count = min(plan.vectors, len(points) // SAMPLES_A_VECTOR)
    kernel = Kernel(rng.choice(points, count, replace=False, p=chances / chances.sum()), 1.0)
    is_plate = examples.ious >= plan.plate_iou
    clear = is_plate | (examples.ious < plan.clutter_iou)
    signs = np.where(is_plate[clear, None], 1, -1).astype(np.float32)
    judge = kernel.classify(points[clear], signs, penalty=4)
    mover = kernel.regress(points[near], examples.shifts[near], penalty=4)
    return Refiner(pca, side_by_side(judge, mover))


def _train_round(
    scenes: Sequence[BoxedScene],
    boxes: Sequence[Floats],
    plan: Round,
    jitter: float,
    rng: Generator,
) -> Refiner:
    """Jittered true boxes join the rest, since earlier rounds err less on what they learnt from."""
    widened = []
    for scene, regions in zip(scenes, boxes, strict=True):
        plates = np.repeat(scene.plates, 3, axis=0)
        shifts = rng.normal(0, jitter, plates.shape) * [0.6, 0.6, 1, 1]
        widened.append(np.vstack([regions, shifted(plates, shifts)], dtype=np.float32))
    return fit_refiner(gather_examples(scenes, widened, plan.hog), plan, rng)


def _thin_clutter(scene: BoxedScene, regions: Floats, rng: Generator) -> Floats:
    _, ious = scene.nearest(regions)
    lucky = rng.permutation(len(regions)) < CLUTTER_A_SCENE
    thinned: Floats = regions[(ious >= NEAR_IOU) | lucky]
    return thinned
