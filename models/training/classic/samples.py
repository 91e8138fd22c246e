"""Labelled pieces, cut by the reader's own code so that training sees what reading will see."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from platewatch.pipeline.classic.characters import NO_CHARACTER, describe_pieces
from platewatch.pipeline.classic.segmentation import cut_pieces, ink_of
from platewatch.pipeline.geometry import Floats, Image

UNCLEAR = "?"
"""The label of a character that the strip crosses badly. It teaches only the misfit."""
EDGE_SLACK_PX = 2
WHOLE_IOU = 0.72
FRAGMENT_IOU = 0.65


@dataclass(frozen=True, slots=True, eq=False)
class Samples:
    descriptors: Floats
    labels: Floats
    misfits: Floats
    """NaN where unknown."""

    @staticmethod
    def join(parts: Iterable["Samples"]) -> "Samples":
        columns = zip(*((p.descriptors, p.labels, p.misfits) for p in parts), strict=True)
        return Samples(*map(np.concatenate, columns))

    def __getitem__(self, rows: Floats) -> "Samples":
        return Samples(self.descriptors[rows], self.labels[rows], self.misfits[rows])

    def at_most(self, each: int, others: int, rng: Generator) -> "Samples":
        """So many of each label, and so many pieces that are no character, shuffled."""
        kept = []
        for label in np.unique(self.labels):
            rows = rng.permutation(np.flatnonzero(self.labels == label))
            kept.append(rows[: others if label == NO_CHARACTER else each])
        return self[rng.permutation(np.concatenate(kept))]


@dataclass(frozen=True, slots=True, eq=False)
class Mark:
    """Where a character lies in a strip."""

    label: str
    left: float
    right: float
    misfit: tuple[float, float, float] = (np.nan,) * 3


def label_pieces(strip: Image, marks: list[Mark]) -> Samples:
    """Each character's best piece, and the pieces that are clearly no character."""
    spans = cut_pieces(ink_of(strip))
    labels, misfits = np.full(len(spans), NO_CHARACTER), np.full((len(spans), 3), np.nan)
    ious = _ious(spans, np.array([(mark.left, mark.right) for mark in marks]).reshape(-1, 2))
    kept = ious.max(axis=1, initial=0) < FRAGMENT_IOU
    for mark, fits in zip(marks, ious.T, strict=True):
        if fits.max(initial=0) > WHOLE_IOU:
            best = fits.argmax()
            labels[best], misfits[best], kept[best] = mark.label, mark.misfit, True
    return Samples(describe_pieces(strip, spans).astype(np.float16), labels, misfits)[kept]


def _ious(spans: Floats, others: Floats) -> Floats:
    """With some slack, since blur widens a narrow character by a large share."""
    ours, theirs = spans[:, None], others[None]
    lows, highs = np.minimum(ours, theirs), np.maximum(ours, theirs)
    shared, joined = lows[..., 1] - highs[..., 0], highs[..., 1] - lows[..., 0]
    ious: Floats = (shared + 2 * EDGE_SLACK_PX) / (joined + 2 * EDGE_SLACK_PX)
    return ious
