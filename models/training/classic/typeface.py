"""Adds a typeface or an alphabet to a trained model, which goes on reading what it read before."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random

import cv2
import numpy as np

from platewatch.models.training.classic.characters import prototypes
from platewatch.models.training.classic.harvest import harvest_drawn, true_marks
from platewatch.models.training.classic.machines import Kernel, against_the_rest
from platewatch.models.training.classic.samples import UNCLEAR, Samples
from platewatch.models.training.classic.specimens import Specimen, TrueRow, drawn_specimen
from platewatch.models.training.synthesis.camera import degrade
from platewatch.models.training.synthesis.mounting import paintwork
from platewatch.models.training.synthesis.plates import PlateArtist
from platewatch.pipeline.alphabet import fold_twins
from platewatch.pipeline.classic.characters import NO_CHARACTER, CharacterModel, describe_pieces
from platewatch.pipeline.classic.deskew import cut_strip
from platewatch.pipeline.classic.lines import ink_mask
from platewatch.pipeline.classic.machines import Svm
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.geometry import Box, Floats, Image

Glyphs = Mapping[str, Sequence[Image]]
"""Masks of each character's ink, cut to it and `GLYPH_HEIGHT` high."""

GLYPH_HEIGHT = 28
WIDEST_GLYPH = 32
MARGIN_PX = 14
ROW_LENGTH = 7
CLEAR_BORDER = 0.9
MOST_SCORED = 40
PIECES_A_CHARACTER = 120
MOST_PIECES = 9000
REHEARSED_PLATES = 300
VECTORS_A_CHARACTER = 16
MOST_VECTORS = 900
PENALTY = 4


def split_glyphs(
    pictures: Mapping[str, Sequence[Image]], samples: int, rng: Random
) -> tuple[Glyphs, Glyphs]:
    """So many random samples of each character to learn from, and some others to score."""
    most = samples + MOST_SCORED
    glyphs = _glyphs_of({c: rng.sample(p, min(len(p), most)) for c, p in pictures.items()})
    return {c: g[:samples] for c, g in glyphs.items()}, {c: g[samples:] for c, g in glyphs.items()}


def _glyphs_of(pictures: Mapping[str, Sequence[Image]]) -> Glyphs:
    """The paper is what lines a grey picture's border. A tight crop follows the other pictures."""
    lightness = {c: [_light_border(grey) for grey in greys] for c, greys in pictures.items()}
    mostly_light = np.concatenate(list(lightness.values())).mean() > 0.5
    return {
        character: [
            _mask(grey, light > 0.5 if max(light, 1 - light) > CLEAR_BORDER else mostly_light)
            for grey, light in zip(greys, lightness[character], strict=True)
        ]
        for character, greys in pictures.items()
    }


def set_rows(glyphs: Glyphs, copies: int, rng: Random) -> Iterator[Specimen]:
    """Every glyph `copies` times, in random company."""
    pile = [(character, mask) for character, masks in glyphs.items() for mask in masks] * copies
    rng.shuffle(pile)
    for start in range(0, len(pile), ROW_LENGTH):
        characters, masks = zip(*pile[start : start + ROW_LENGTH], strict=True)
        image, row = _set_row(masks, rng)
        yield Specimen(image, Box.of_image(image).corners, "".join(characters), (row,))


def _set_row(masks: Sequence[Image], rng: Random) -> tuple[Image, TrueRow]:
    width = max(ROW_LENGTH * 22, sum(mask.shape[1] + 12 for mask in masks)) + 3 * MARGIN_PX
    ink = np.zeros((GLYPH_HEIGHT + 2 * MARGIN_PX, width), np.uint8)
    x, spacing, places = MARGIN_PX + rng.randint(3, 9), rng.randint(2, 6), []
    for mask in masks:
        ink[MARGIN_PX:-MARGIN_PX, x : x + mask.shape[1]] = mask
        places.append(Box(x, MARGIN_PX, mask.shape[1], GLYPH_HEIGHT).corners)
        x += mask.shape[1] + spacing + rng.choice([0, 0, 0, 1, 6])
    rim = MARGIN_PX - rng.randint(4, 10)
    cv2.rectangle(ink, (MARGIN_PX - 2, rim), (x + 3, len(ink) - rim), rng.randint(0, 255), 2)
    band = Box(0, MARGIN_PX, max(x + MARGIN_PX, 5 * GLYPH_HEIGHT), GLYPH_HEIGHT).corners
    image = cv2.cvtColor(cv2.convertScaleAbs(ink, alpha=-0.75, beta=220), cv2.COLOR_GRAY2BGR)
    return image, TrueRow(band, np.array(places))


def _light_border(grey: Image) -> float:
    light = ink_mask(grey)
    return float(np.r_[light[0], light[-1], light[:, 0], light[:, -1]].mean())


def _mask(grey: Image, light_paper: bool) -> Image:
    ink = cv2.normalize(255 - grey if light_paper else grey, grey.copy(), 0, 255, cv2.NORM_MINMAX)
    x, y, width, height = cv2.boundingRect(ink_mask(ink))
    if not width:  # an empty square of a strip
        return np.zeros((GLYPH_HEIGHT, 1), np.uint8)
    size = (min(max(round(width * GLYPH_HEIGHT / height), 1), WIDEST_GLYPH), GLYPH_HEIGHT)
    method = cv2.INTER_AREA if height > GLYPH_HEIGHT else cv2.INTER_LINEAR
    return cv2.resize(ink[y : y + height, x : x + width], size, interpolation=method)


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
