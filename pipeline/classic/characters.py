"""Names the pieces of a row: SIFT, PCA, then an SVM for each character against the rest."""

from dataclasses import dataclass

import numpy as np

from pipeline.classic.deskew import TEXT_HEIGHT
from pipeline.classic.pca import Pca
from pipeline.classic.sift import Sift, normalised
from pipeline.classic.svm import Svm
from pipeline.geometry import Floats, Image

NO_CHARACTER = " "
"""The class of emblems, borders, halves of characters and pairs of them. It sorts first."""

SIFT = Sift(cells=(5, 7), smoothing_px=0.6)
CONTEXT_PX = 2.5
WIDTH_WEIGHT = 0.2
CONTRAST_WEIGHT = 0.1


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
