"""Single characters: the paper's descriptor and ours, and classifiers trained on 8 samples."""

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
from platewatch.pipeline.alphabet import DIGITS, LETTERS, PROVINCES
from platewatch.pipeline.classic.characters import describe_pieces
from platewatch.pipeline.classic.descriptors import Sift, normalised, sobel
from platewatch.pipeline.classic.deskew import TEXT_HEIGHT, TEXT_ROWS
from platewatch.pipeline.classic.lines import ink_mask, stood_up, turned
from platewatch.pipeline.geometry import Floats, Image

GROUPS = {
    "provinces": PROVINCES,
    "digits": DIGITS,
    "letters": LETTERS,
    "letters and digits": DIGITS + LETTERS,
}
SAMPLES = 8
STANDARD_PX = 16
SHARPENING = 0.05

Pictures = Mapping[str, Sequence[Image]]
Classifier = Callable[[Floats], Floats]


def with_room_to_turn(tile: Image) -> Image:
    return np.pad(tile, len(tile) // 4)


def paper_descriptor(ink: Image, turn: bool = True) -> Floats:
    """Smooth, sharpen, turn by PCA, scale to 16x16, and describe at the centre."""
    smooth = cv2.GaussianBlur(ink, (5, 5), 0.8)
    sharp = cv2.convertScaleAbs(smooth + SHARPENING * cv2.magnitude(*sobel(smooth)))
    upright = stood_up(sharp) if turn else sharp
    x, y, width, height = _ink_box(upright)
    side = max(width, height) + 2
    square = cv2.getRectSubPix(upright, (side, side), (x + (width - 1) / 2, y + (height - 1) / 2))
    standard = cv2.resize(square, (STANDARD_PX, STANDARD_PX), interpolation=cv2.INTER_AREA)
    return normalised(Sift(smoothing_px=0.3).histograms(standard, np.array([[0, STANDARD_PX]])))[0]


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

    def svm(
        self, descriptors: Floats, dimensions: int = 128, copies: Floats | None = None
    ) -> Classifier:
        """`copies` holds, for each training sample, the descriptors of its variations."""
        classes, labels = np.unique(self.labels[self.training], return_inverse=True)
        pca = fit_pca(descriptors[self.training], dimensions)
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
        return self.svm(descriptors, copies=np.array(copies))

    def nearest_neighbour(self, descriptors: Floats) -> Classifier:
        rows = self.training
        return KNeighborsClassifier(1).fit(descriptors[rows], self.labels[rows]).predict

    def accuracy(self, classifier: Classifier, descriptors: Floats) -> float:
        return float(np.mean(classifier(descriptors[self.scored]) == self.labels[self.scored]))


def as_table(pictures: Pictures) -> tuple[list[Image], Floats]:
    tiles = [tile for samples in pictures.values() for tile in samples]
    return tiles, np.repeat(list(pictures), [len(samples) for samples in pictures.values()])


def _ink_box(ink: Image) -> Sequence[int]:
    """Around the ink, without the specks that noise leaves."""
    _, _, stats, _ = cv2.connectedComponentsWithStats(ink_mask(ink))
    parts = stats[1:][stats[1:, 4] >= 0.1 * stats[1:, 4].max()]
    corner, far = parts[:, :2].min(axis=0), (parts[:, :2] + parts[:, 2:4]).max(axis=0)
    return [*corner.tolist(), *(far - corner).tolist()]
