"""Names the pieces of a row: SIFT, PCA, then an SVM for each character against the rest."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from platewatch.pipeline.alphabet import ALPHABET, TWINS
from platewatch.pipeline.classic.descriptors import Sift, normalised
from platewatch.pipeline.classic.deskew import TEXT_HEIGHT, Strip
from platewatch.pipeline.classic.machines import Pca, Svm
from platewatch.pipeline.classic.segmentation import cut_pieces, ink_of
from platewatch.pipeline.geometry import Floats, Image

LETTER_SHARE = 0.4
NO_CHARACTER = " "
"""The class of emblems, borders, halves of characters and pairs of them. It sorts first."""

SIFT = Sift(cells=(5, 7), smoothing_px=0.6)
CONTEXT_PX = 2.5
WIDTH_WEIGHT = 0.2
CONTRAST_WEIGHT = 0.1
CHARACTER_BIAS = 1.5
"""Training over-represents the pieces that are no character but look like one."""


def spelling_matrix(classes: list[str]) -> tuple[str, Floats]:
    """The alphabet, extended by any new classes, and each class's distribution over it.

    O and I are one class with 0 and 1, so that a plate's format settles which is meant.
    """
    alphabet = ALPHABET + "".join(name for name in classes if name not in ALPHABET)
    matrix = (np.array(classes)[:, None] == np.array(list(alphabet))).astype(float)
    for letter, digit in TWINS.items():
        matrix[:, alphabet.index(letter)] = LETTER_SHARE * matrix[:, alphabet.index(digit)]
        matrix[:, alphabet.index(digit)] *= 1 - LETTER_SHARE
    return alphabet, matrix


def describe_pieces(strip: Image, spans: Floats) -> Floats:
    """SIFT, then two things that it is blind to: a piece's width, and its contrast in the row."""
    widened = spans + np.array([-CONTEXT_PX, CONTEXT_PX])
    histograms = SIFT.histograms(strip, widened)
    widths = np.diff(widened).astype(np.float32) / TEXT_HEIGHT
    contrasts = histograms.sum(axis=1, keepdims=True) / widths
    contrasts /= contrasts.max(initial=1e-3)
    extras = WIDTH_WEIGHT * np.log(widths), CONTRAST_WEIGHT * np.log(contrasts + 0.05)
    return np.hstack([normalised(histograms), *extras])


@dataclass(frozen=True, slots=True, eq=False)
class CharacterModel:
    classes: Floats
    """The character of each of the SVM's first columns."""
    pca: Pca
    svm: Svm
    """Its last three columns regress a misfit: see `opinions`."""
    sharpness: Floats
    """The factor that turns the SVM's scores into logits."""

    def opinions(self, descriptors: Floats) -> tuple[Floats, Floats]:
        """Each piece's log chance of each class, and how badly the strip fits its row there.

        A misfit is how far down the row's top and bottom lie, and how far right its top leans.
        """
        scores = self.svm.scores(self.pca.reduce(descriptors))
        logits = self.sharpness * scores[:, : len(self.classes)]
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        return logits, scores[:, len(self.classes) :]


@dataclass(frozen=True, slots=True, eq=False)
class Row:
    strip: Strip
    ink: Floats
    spans: Floats
    odds: Floats
    """The log odds that each piece is a whole character."""
    chances: Floats
    """Which character each piece is, if it is one: a column for each class but the first."""
    misfits: Floats

    @classmethod
    def of(cls, strip: Strip, model: CharacterModel) -> Self:
        ink = ink_of(strip.grey)
        spans = cut_pieces(ink)
        logs, misfits = model.opinions(describe_pieces(strip.grey, spans))
        chances = np.exp(logs[:, 1:], dtype=float)
        totals = chances.sum(axis=1)
        odds = np.log(totals) - logs[:, 0] + CHARACTER_BIAS
        return cls(strip, ink, spans, odds, chances / totals[:, None], misfits)
