"""Turns plates into samples of characters, by finding the pieces that spell their text."""

from collections.abc import Iterator
from random import Random

import numpy as np

from platewatch.models.training.classic.samples import UNCLEAR, Mark, Samples, label_pieces
from platewatch.models.training.classic.specimens import Specimen
from platewatch.pipeline.alphabet import fold_twins
from platewatch.pipeline.classic.characters import CharacterModel, Row
from platewatch.pipeline.classic.deskew import (
    TEXT_HEIGHT,
    TEXT_ROWS,
    Strip,
    cut_strip,
    deskew,
    transform,
    upright_strip,
)
from platewatch.pipeline.classic.layouts import MOST_OVERLAP_PX, Layout, Line, find_layouts
from platewatch.pipeline.geometry import Corners, Floats, Image, side_lengths

WORST_CHARACTER = -9
WORST_SHORTFALL = 16
"""Limits in log odds, past which the label or the deskewing is likelier to be wrong."""
FAIR_MISFIT_PX = 4.5
WORST_MISFIT_PX = 10
SURE_CHANCE = 0.8
REAL_COPIES = 3


def align(row: Row, text: str, classes: list[str], free_score: float) -> list[int]:
    """A piece for each character, or none if the text fits far worse than the best free read."""
    if not set(text) <= set(classes):
        return []
    fits = row.odds[:, None] + np.log(row.chances[:, [classes.index(c) for c in text]] + 1e-12)
    may_follow = row.spans[:, None, 0] + MOST_OVERLAP_PX >= row.spans[None, :, 1]
    np.fill_diagonal(may_follow, False)
    totals, came_from = fits[:, 0], []
    for fit in fits.T[1:]:
        options = np.where(may_follow, totals, -np.inf)
        came_from.append(options.argmax(axis=1))
        totals = options.max(axis=1) + fit
    pieces = [int(totals.argmax())]
    for step in reversed(came_from):
        pieces.insert(0, int(step[pieces[0]]))
    weakest = fits[pieces, range(len(text))].min()
    fits_well = weakest > WORST_CHARACTER and totals.max() > free_score - WORST_SHORTFALL
    return pieces if fits_well else []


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
