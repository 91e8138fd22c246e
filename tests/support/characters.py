"""Single characters: the paper's classifier and the engine's, trained on 8 samples a class."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from platewatch.models.training.classic.machines import (
    Kernel,
    against_the_rest,
    fit_pca,
    grid_search,
)
from platewatch.models.training.classic.published import SAMPLES, fit_machines, search_grid
from platewatch.pipeline.alphabet import DIGITS, LETTERS, PROVINCES
from platewatch.pipeline.classic.characters import describe_pieces
from platewatch.pipeline.classic.deskew import TEXT_HEIGHT, TEXT_ROWS
from platewatch.pipeline.classic.lines import ink_mask, turned
from platewatch.pipeline.geometry import Floats, Image

GROUPS = {
    "provinces": PROVINCES,
    "digits": DIGITS,
    "letters": LETTERS,
    "letters and digits": DIGITS + LETTERS,
}

Pictures = Mapping[str, Sequence[Image]]
Classifier = Callable[[Floats], Floats]


def engine_descriptor(tile: Image) -> Floats:
    ink = np.pad(cv2.resize(tile, (TEXT_HEIGHT, TEXT_HEIGHT)), TEXT_ROWS.start)
    x, _, width, _ = cv2.boundingRect(ink_mask(ink))
    return describe_pieces(255 - ink, np.array([[x, x + width]]))[0]


def shaken_copies(tile: Image) -> list[Image]:
    """Moved, squeezed and turned a little, as the engine's trainers vary each sample."""
    middle = (len(tile) - 1) / 2
    moves = [[[1, 0, 0], [0, 1, down]] for down in (-1, 1)]
    moves += [[[wide, 0, middle * (1 - wide)], [0, 1, 0]] for wide in (0.85, 1.15)]
    moves += [[[1, 0, 0], [0, 0.88, down]] for down in (0, 0.24 * middle)]
    moved = [cv2.warpAffine(tile, np.array(move, float), tile.shape) for move in moves]
    return [*moved, turned(tile, -5), turned(tile, 5)]


@dataclass(frozen=True, slots=True, eq=False)
class Split:
    """Rows of a table of samples, to train on and to score. A class keeps at least one to score."""

    labels: Floats
    training: Floats
    scored: Floats

    @classmethod
    def of(cls, labels: Floats, group: str, seed: int) -> "Split":
        rng, training = Random(seed), []
        for character in GROUPS[group]:
            if rows := np.flatnonzero(labels == character).tolist():
                training += rng.sample(rows, min(SAMPLES, len(rows) - 1))
        members = np.flatnonzero(np.isin(labels, list(GROUPS[group])))
        return cls(labels, np.array(training), np.setdiff1d(members, training))

    def best_kernel(self, descriptors: Floats) -> tuple[float, float]:
        return search_grid(descriptors[self.training], self.labels[self.training])

    def svc(self, descriptors: Floats, kernel: tuple[float, float]) -> Classifier:
        """The paper's: scikit-learn's SVC for each class against the rest."""
        reader = fit_machines(descriptors[self.training], self.labels[self.training], *kernel)
        return lambda unknown: reader.classes[reader.svm.scores(unknown).argmax(axis=1)]

    def reduced_svm(self, descriptors: Floats, copies: Floats | None = None) -> Classifier:
        """The engine's. `copies` holds the descriptors of each training sample's variations."""
        classes, labels = np.unique(self.labels[self.training], return_inverse=True)
        pca = fit_pca(descriptors[self.training], 128)
        points = pca.reduce(descriptors[self.training])
        penalty, variance = grid_search(points, labels)
        kernel = Kernel(points, variance)
        if copies is not None:
            points = np.vstack([points, *pca.reduce(copies)])
            labels = np.r_[labels, np.repeat(labels, copies.shape[1])]
        machines = kernel.classify(points, against_the_rest(labels, len(classes)), penalty)
        return lambda unknown: classes[machines.scores(pca.reduce(unknown)).argmax(axis=1)]

    def engine_svm(self, descriptors: Floats, tiles: Sequence[Image]) -> Classifier:
        copies = [list(map(engine_descriptor, shaken_copies(tiles[row]))) for row in self.training]
        return self.reduced_svm(descriptors, copies=np.array(copies))

    def nearest_neighbour(self, descriptors: Floats) -> Classifier:
        rows = self.training
        return KNeighborsClassifier(1).fit(descriptors[rows], self.labels[rows]).predict

    def accuracy(self, classifier: Classifier, descriptors: Floats) -> float:
        return float(np.mean(classifier(descriptors[self.scored]) == self.labels[self.scored]))


def as_table(pictures: Pictures) -> tuple[list[Image], Floats]:
    tiles = [tile for samples in pictures.values() for tile in samples]
    return tiles, np.repeat(list(pictures), [len(samples) for samples in pictures.values()])
