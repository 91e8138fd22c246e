"""Turns plates into samples of characters."""

from collections.abc import Iterator
from random import Random

import numpy as np

from models.training.classic.alignment import align
from models.training.classic.samples import UNCLEAR, Mark, Samples, label_pieces
from models.training.classic.specimens import Specimen
from pipeline.alphabet import fold_twins
from pipeline.classic.characters import CharacterModel
from pipeline.classic.deskew import (
    TEXT_HEIGHT,
    TEXT_ROWS,
    Strip,
    cut_strip,
    deskew,
    transform,
    upright_strip,
)
from pipeline.classic.layouts import Layout, Line, find_layouts
from pipeline.geometry import Corners, Floats, Image, side_lengths

FAIR_MISFIT_PX = 4.5
WORST_MISFIT_PX = 10
SURE_CHANCE = 0.8
REAL_COPIES = 3


def harvest_drawn(specimen: Specimen, rng: Random) -> Iterator[Samples]:
    """The strips that deskewing finds, right or wrong, and the true ones a little shaken."""
    image, dark_ink = specimen.image, specimen.dark_ink
    shaken = [cut_strip(image, shake(row.band, rng), dark_ink) for row in specimen.rows]
    bands = deskew(image, specimen.outline) if rng.random() < 0.4 else []
    for strip in shaken + [upright_strip(image, band) for band in bands]:
        marks = list(true_marks(strip, specimen)) if strip.dark_ink == dark_ink else []
        yield label_pieces(strip.grey, marks)


def harvest_real(specimen: Specimen, model: CharacterModel, rng: Random) -> Iterator[Samples]:
    """An earlier model finds where the text lies. Where none is given, its sure reads serve."""
    layouts = find_layouts(specimen.image, specimen.outline, model)
    if not layouts or len(layouts[0].lines) > 1:
        return
    classes, line = model.classes[1:].tolist(), layouts[0].lines[0]
    if specimen.text:
        text = fold_twins(specimen.text)
        line = Line(line.row, align(line.row, text, classes, layouts[0].score))
    elif _is_sure(layouts):
        text = "".join(classes[index] for index in layouts[0].chances.argmax(axis=1))
    else:
        return
    if line.pieces:
        yield from _copies(specimen.image, line, text, rng)


def shake(band: Corners, rng: Random, deviation: float | None = None) -> Corners:
    """Errors of deskewing. `deviation` is in heights of the band."""
    step = side_lengths(band)[1] * (deviation or rng.choice([0.03, 0.03, 0.08]))
    top, bottom, tilt, taper, lean = (rng.gauss(0, step) for _ in range(5))
    downs = [top - tilt - taper / 2, top + tilt + taper / 2, bottom + tilt, bottom - tilt]
    shaken: Corners = band + np.column_stack([[lean, lean, -lean, -lean], downs]) * [0.7, 1]
    return shaken


def _copies(image: Image, line: Line, text: str, rng: Random) -> Iterator[Samples]:
    found = line.row.strip
    edges = [(x, TEXT_ROWS.start + TEXT_HEIGHT / 2) for x in line.row.spans[line.pieces].flat]
    in_image = transform(np.array(edges), found.to_image)
    for _ in range(REAL_COPIES):
        strip = cut_strip(image, shake(found.corners, rng, 0.03), found.dark_ink)
        spans = transform(in_image, np.linalg.inv(strip.to_image))[:, 0].reshape(-1, 2)
        yield label_pieces(
            strip.grey, [Mark(c, *span) for c, span in zip(text, spans, strict=True)]
        )


def _is_sure(layouts: list[Layout]) -> bool:
    best = layouts[0]
    has_rival = len(layouts) > 1 and layouts[1].score > best.score - 1.5
    return len(best.odds) > 5 and best.chances.max(axis=1).min() > SURE_CHANCE and not has_rival


def true_marks(strip: Strip, specimen: Specimen) -> Iterator[Mark]:
    places: Floats = np.vstack([row.places for row in specimen.rows]).reshape(-1, 2)
    in_strip = transform(places, np.linalg.inv(strip.to_image)).reshape(-1, 8).tolist()
    for character, corners in zip(fold_twins(specimen.text or ""), in_strip, strict=True):
        xs, ys = corners[::2], corners[1::2]
        top, bottom = (ys[0] + ys[1]) / 2 - TEXT_ROWS.start, (ys[2] + ys[3]) / 2 - TEXT_ROWS.stop
        misfit = (top, bottom, xs[0] - xs[3])
        if (worst := max(map(abs, misfit))) < WORST_MISFIT_PX:
            label = character if worst < FAIR_MISFIT_PX else UNCLEAR
            yield Mark(label, (xs[0] + xs[3]) / 2, (xs[1] + xs[2]) / 2, misfit)
