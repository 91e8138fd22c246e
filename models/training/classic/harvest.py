"""Labels the pieces that the reader itself cuts, so that training sees what reading will see."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from models.training.classic.alignment import align
from models.training.classic.specimens import Specimen
from pipeline.alphabet import fold_twins
from pipeline.classic.characters import NO_CHARACTER, CharacterModel, describe_pieces
from pipeline.classic.deskew import STRIP_HEIGHT, TEXT_HEIGHT, Strip, deskew, transform
from pipeline.classic.layouts import best_layouts
from pipeline.classic.pieces import cut_pieces, ink_of
from pipeline.classic.rows import Row
from pipeline.geometry import Floats, Image

UNCLEAR = "?"
EDGE_SLACK_PX = 2
WHOLE_IOU = 0.72
FRAGMENT_IOU = 0.62
SURE_CHANCE = 0.9


@dataclass(frozen=True, slots=True, eq=False)
class Samples:
    descriptors: Floats
    labels: Floats

    @classmethod
    def join(cls, parts: Iterable["Samples"]) -> Self:
        listed = list(parts)
        descriptors = np.concatenate([part.descriptors for part in listed])
        return cls(descriptors, np.concatenate([part.labels for part in listed]))

    def __getitem__(self, rows: Floats) -> "Samples":
        return Samples(self.descriptors[rows], self.labels[rows])

    def at_most(self, characters: int, others: int, rng: Generator) -> "Samples":
        """So many of each character, and so many pieces that are none."""
        kept = [
            rng.permutation(np.flatnonzero(self.labels == label))[
                : others if label == NO_CHARACTER else characters
            ]
            for label in np.unique(self.labels)
        ]
        return self[rng.permutation(np.concatenate(kept))]


def harvest_drawn(specimen: Specimen) -> Iterator[Samples]:
    for strip in deskew(specimen.image, specimen.outline):
        if strip.dark_ink == specimen.dark_ink:
            yield label_pieces(strip.grey, *_characters_in(strip, specimen))
        else:
            yield label_pieces(strip.grey, np.empty((0, 2)), "")


def harvest_real(specimen: Specimen, model: CharacterModel) -> Iterator[Samples]:
    """An earlier model finds where the text lies. Where none is given, its sure reads serve."""
    rows = [Row.of(strip, model) for strip in deskew(specimen.image, specimen.outline)]
    classes, layouts = model.classes[1:].tolist(), best_layouts(rows)
    if not layouts or len(layouts[0].lines) > 1:
        return
    best, row = layouts[0], layouts[0].lines[0].row
    if specimen.text:
        text = fold_twins(specimen.text)
        pieces = align(row, text, classes, best.score)
    else:
        text = "".join(classes[index] for index in best.chances.argmax(axis=1))
        is_sure = len(text) > 5 and best.chances.max(axis=1).min() > SURE_CHANCE
        has_rival = len(layouts) > 1 and layouts[1].score > best.score - 2
        pieces = best.lines[0].pieces if is_sure and not has_rival else []
    if pieces:
        yield label_pieces(row.strip.grey, row.spans[pieces], text)
        for other in rows:
            if other.strip.dark_ink != row.strip.dark_ink:
                yield label_pieces(other.strip.grey, np.empty((0, 2)), "")


def label_pieces(strip: Image, true_spans: Floats, text: str) -> Samples:
    """Each character's best piece, and the pieces that are clearly no character."""
    spans = cut_pieces(ink_of(strip))
    labels = np.full(len(spans), NO_CHARACTER)
    if len(spans) and text:
        ious = span_ious(spans, true_spans)
        labels[ious.max(axis=1) > FRAGMENT_IOU] = UNCLEAR
        for character, fits in zip(text, ious.T, strict=True):
            if fits.max() > WHOLE_IOU:
                labels[fits.argmax()] = character
    return Samples(describe_pieces(strip, spans).astype(np.float16), labels)[labels != UNCLEAR]


def span_ious(spans: Floats, others: Floats) -> Floats:
    """With some slack, since blur widens a narrow character by a large share."""
    ours, theirs = spans[:, None], others[None]
    lows, highs = np.minimum(ours, theirs), np.maximum(ours, theirs)
    shared, joined = lows[..., 1] - highs[..., 0], highs[..., 1] - lows[..., 0]
    ious: Floats = (shared + 2 * EDGE_SLACK_PX) / (joined + 2 * EDGE_SLACK_PX)
    return ious


def _characters_in(strip: Strip, specimen: Specimen) -> tuple[Floats, str]:
    """The characters that a strip crosses. One that it crosses badly is unclear."""
    to_strip = np.linalg.inv(strip.to_image)
    spans, text = [], ""
    for character, corners in zip(
        fold_twins(specimen.text or ""), specimen.characters, strict=True
    ):
        xs, ys = transform(corners, to_strip).T
        top, bottom, slant = ys[:2].mean(), ys[2:].mean(), xs[0] - xs[3]
        inside = min(bottom, STRIP_HEIGHT) - max(top, 0)
        if inside > 0.7 * (bottom - top) and inside > 0.45 * TEXT_HEIGHT:
            is_fair = (
                inside > 0.9 * (bottom - top) and inside > 0.6 * TEXT_HEIGHT and abs(slant) < 5
            )
            spans.append(((xs[0] + xs[3]) / 2, (xs[1] + xs[2]) / 2))
            text += character if is_fair else UNCLEAR
    return np.array(spans), text
