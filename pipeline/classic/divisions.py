"""Chooses among the cuts: the best few ways to divide a row into characters."""

from dataclasses import dataclass

import numpy as np

from pipeline.classic.deskew import TEXT_HEIGHT
from pipeline.classic.rows import Row
from pipeline.formats.pattern import MAX_CHARACTERS

LEAST_ODDS = -5
BEAM = 6
MOST_OVERLAP_PX = 1
FREE_GAP_PX = 0.7 * TEXT_HEIGHT
GAP_COST_A_PX = 3 / TEXT_HEIGHT


@dataclass(frozen=True, slots=True)
class Division:
    score: float
    """The log odds of these pieces against none."""
    pieces: tuple[int, ...]


def best_divisions(row: Row) -> list[Division]:
    """A beam search from the left. Of the divisions that spell the same text, the best stays."""
    likely = np.flatnonzero(row.odds > LEAST_ODDS).tolist()
    spans, odds, names = row.spans.tolist(), row.odds.tolist(), row.chances.argmax(axis=1).tolist()
    beams: dict[int, dict[tuple[int, ...], tuple[float, tuple[int, ...]]]] = {}
    for piece in likely:
        left, right = spans[piece]
        options = [(0.0, (), ())] + [
            (score - GAP_COST_A_PX * max(0, left - end - FREE_GAP_PX), text, pieces)
            for end, beam in beams.items()
            if left - 3 * TEXT_HEIGHT < end <= left + MOST_OVERLAP_PX
            for text, (score, pieces) in beam.items()
            if len(pieces) < MAX_CHARACTERS
        ]
        beam = beams.setdefault(right, {})
        for score, text, pieces in sorted(options, reverse=True)[:BEAM]:
            longer, entry = (*text, names[piece]), (score + odds[piece], (*pieces, piece))
            beam[longer] = max(beam.get(longer, entry), entry)
    ranked = sorted((entry, text) for beam in beams.values() for text, entry in beam.items())
    best = sorted({text: entry for entry, text in ranked}.values(), reverse=True)
    return [Division(*entry) for entry in best[:BEAM]]
