"""Fits the reader's confidence to how often it is right on plates that it did not learn from."""

from collections.abc import Iterable

import numpy as np
from sklearn.linear_model import LogisticRegression

from models.training.classic.specimens import Specimen
from pipeline.alphabet import fold_twins
from pipeline.classic.characters import CharacterModel
from pipeline.classic.confidence import Confidence, evidence
from pipeline.classic.reader import ClassicReader, find_layouts
from pipeline.formats.decoder import Decoder


def fit_confidence(specimens: Iterable[Specimen], model: CharacterModel) -> Confidence:
    """A specimen whose text is None is not a whole plate."""
    reader, decoder = ClassicReader(model, Confidence(np.zeros(0), np.zeros(0))), Decoder()
    rows, outcomes = [], []
    for specimen in specimens:
        if layouts := find_layouts(specimen.image, specimen.outline, model):
            texts = [fold_twins(c.text) for c in decoder.decode(reader.readings(layouts, 1))]
            rows.append(evidence(layouts[0], specimen.outline))
            outcomes.append(fold_twins(specimen.text or "") in texts[:3])
    fitted = LogisticRegression(C=3, max_iter=2000).fit(rows, outcomes)
    return Confidence(fitted.coef_[0], np.array(fitted.intercept_[0]))
