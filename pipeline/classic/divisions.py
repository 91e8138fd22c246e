"""Chooses among the cuts: the best few ways to divide a row into characters."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from pipeline.alphabet import MAX_CHARACTERS
from pipeline.classic.deskew import TEXT_HEIGHT
from pipeline.classic.rows import Row

LEAST_ODDS = -5
BEAM = 6
BEAM_DEPTH = 7
"""No format outweighs log odds of more than this."""
MOST_OVERLAP_PX = 1
FREE_GAP_PX = 0.7 * TEXT_HEIGHT
WIDEST_GAP_PX = 3 * TEXT_HEIGHT
GAP_COST_A_PX = 3 / TEXT_HEIGHT

_Path = tuple[float, tuple[int, ...], tuple[int, ...]]
"""A score, the likeliest class of each piece, and the pieces. Tuples, for speed."""


@dataclass(frozen=True, slots=True)
class Division:
    score: float
    """The log odds of these pieces against none."""
    pieces: tuple[int, ...]


def best_divisions(row: Row) -> list[Division]:
    """A beam search from the left. Of the divisions that spell the same text, the best stays."""
    likely = np.flatnonzero(row.odds > LEAST_ODDS).tolist()
    spans, odds, names = row.spans.tolist(), row.odds.tolist(), row.chances.argmax(axis=1).tolist()
    beams: dict[int, list[_Path]] = {}
    for left, pieces in itertools.groupby(likely, key=lambda piece: spans[piece][0]):
        openings = _best(_reaching(left, beams))
        for piece in pieces:
            beams.setdefault(spans[piece][1], []).extend(
                (score + odds[piece], (*text, names[piece]), (*taken, piece))
                for score, text, taken in openings
            )
    return [Division(score, taken) for score, _, taken in _best(itertools.chain(*beams.values()))]


def _reaching(left: int, beams: dict[int, list[_Path]]) -> Iterator[_Path]:
    """The paths that a piece may continue. `beams` holds them by where they end."""
    yield 0, (), ()
    for end, paths in beams.items():
        if -MOST_OVERLAP_PX <= left - end < WIDEST_GAP_PX:
            cost = GAP_COST_A_PX * max(0, left - end - FREE_GAP_PX)
            for score, text, taken in paths:
                if len(text) < MAX_CHARACTERS:
                    yield score - cost, text, taken


def _best(paths: Iterable[_Path]) -> list[_Path]:
    ranked = sorted(paths, key=itemgetter(0), reverse=True)
    by_text: dict[tuple[int, ...], _Path] = {}
    for path in ranked:
        if len(by_text) == BEAM or path[0] < ranked[0][0] - BEAM_DEPTH:
            break
        by_text.setdefault(path[1], path)
    return list(by_text.values())
