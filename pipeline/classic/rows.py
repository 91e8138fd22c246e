"""A row of text cut into overlapping pieces, each with the classifier's opinion of it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pipeline.classic.characters import CharacterModel, describe_pieces
from pipeline.classic.deskew import Strip
from pipeline.classic.pieces import cut_pieces, ink_of
from pipeline.geometry import Floats

CHARACTER_BIAS = 1.5
"""Training over-represents the pieces that are no character but look like one."""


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
