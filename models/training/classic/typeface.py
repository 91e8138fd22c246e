"""Adds a typeface or an alphabet to a trained model, which goes on reading what it read before."""

from dataclasses import replace
from random import Random

import numpy as np

from models.training.classic.characters import prototypes
from models.training.classic.glyphs import Glyphs, set_rows
from models.training.classic.harvest import harvest_drawn, true_marks
from models.training.classic.machines import Kernel, against_the_rest
from models.training.classic.samples import UNCLEAR, Samples
from models.training.classic.specimens import drawn_specimen
from models.training.synthesis.camera import degrade
from models.training.synthesis.mounting import paintwork
from models.training.synthesis.plates import PlateArtist
from pipeline.alphabet import fold_twins
from pipeline.classic.characters import NO_CHARACTER, CharacterModel, describe_pieces
from pipeline.classic.deskew import cut_strip
from pipeline.classic.svm import Svm
from pipeline.errors import PlatewatchError
from pipeline.geometry import Floats

PIECES_A_CHARACTER = 120
MOST_PIECES = 9000
REHEARSED_PLATES = 300
VECTORS_A_CHARACTER = 16
MOST_VECTORS = 900
PENALTY = 4


def learn_typeface(model: CharacterModel, glyphs: Glyphs, rng: Random) -> CharacterModel:
    """New support vectors correct the model's scores. The old ones stay as they are."""
    taught = _taught(glyphs, rng)
    if missing := set(map(fold_twins, glyphs)) - set(taught.labels):
        raise PlatewatchError(f"no ink could be made out in the samples of {min(missing)}")
    model = _with_classes(model, np.union1d(model.classes, taught.labels))
    new_points = model.pca.reduce(taught.descriptors.astype(np.float32))
    new_labels = np.searchsorted(model.classes, taught.labels)
    count = min(VECTORS_A_CHARACTER * (len(glyphs) + 4), MOST_VECTORS)
    kernel = Kernel(prototypes(new_points, new_labels, count), float(model.svm.variance))

    points = np.vstack([new_points, _rehearsed(model, rng)])
    scores = model.svm.scores(points)[:, : len(model.classes)]
    labels = np.r_[new_labels, scores[len(new_labels) :].argmax(axis=1)]
    signs = against_the_rest(labels, len(model.classes))
    correction = kernel.classify(points, signs, PENALTY, head_start=scores)
    return replace(model, svm=_corrected(model.svm, correction))


def accuracy(model: CharacterModel, glyphs: Glyphs, rng: Random) -> float:
    """The share of glyphs that the model names rightly, when it is told where they are."""
    right = []
    for row in set_rows(glyphs, 1, rng):
        strip = cut_strip(row.image, row.rows[0].band, dark_ink=True)
        marks = list(true_marks(strip, row))
        spans = np.array([(mark.left, mark.right) for mark in marks])
        logs, _ = model.opinions(describe_pieces(strip.grey, spans))
        names = model.classes[1 + logs[:, 1:].argmax(axis=1)]
        right += [mark.label == name for mark, name in zip(marks, names, strict=True)]
    return float(np.mean(right))


def _taught(glyphs: Glyphs, rng: Random) -> Samples:
    count = sum(map(len, glyphs.values()))
    copies = max(1, min(PIECES_A_CHARACTER * len(glyphs), MOST_PIECES) // count)
    samples = Samples.join(
        part
        for row in set_rows(glyphs, copies, rng)
        for part in harvest_drawn(replace(row, image=degrade(row.image, rng, 3, 0.6)), rng)
    )
    thinner = np.random.default_rng(rng.getrandbits(32))
    return samples[samples.labels != UNCLEAR].at_most(MOST_PIECES, 2 * count * copies, thinner)


def _rehearsed(model: CharacterModel, rng: Random) -> Floats:
    """Pieces of ordinary plates, of which the model must keep its opinion."""
    artist, backdrops = PlateArtist(), [paintwork(rng)]
    plates = (drawn_specimen(artist, backdrops, rng) for _ in range(REHEARSED_PLATES))
    samples = Samples.join(part for plate in plates for part in harvest_drawn(plate, rng))
    kept = (samples.labels != NO_CHARACTER) | (np.arange(len(samples.labels)) % 3 == 0)
    points = model.pca.reduce(samples.descriptors[kept].astype(np.float32))
    return np.vstack([points, model.svm.vectors])


def _with_classes(model: CharacterModel, classes: Floats) -> CharacterModel:
    """A new class starts with a machine that says no to everything."""
    places = np.searchsorted(model.classes, np.setdiff1d(classes, model.classes))
    weights = np.insert(model.svm.weights, places, 0, axis=1)
    svm = replace(model.svm, weights=weights, biases=np.insert(model.svm.biases, places, -1.2))
    return replace(model, classes=classes, svm=svm)


def _corrected(svm: Svm, correction: Svm) -> Svm:
    misfits = (0, len(svm.biases) - len(correction.biases))
    weights = np.vstack([svm.weights, np.pad(correction.weights, [(0, 0), misfits])])
    biases = svm.biases + np.pad(correction.biases, misfits)
    return Svm(np.vstack([svm.vectors, correction.vectors]), svm.variance, weights, biases)
