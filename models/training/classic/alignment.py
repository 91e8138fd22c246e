"""Finds which pieces of a real plate spell its known text."""

import numpy as np

from pipeline.classic.divisions import MOST_OVERLAP_PX
from pipeline.classic.rows import Row

WORST_CHARACTER = -9
WORST_SHORTFALL = 16
"""Limits in log odds, past which the label or the deskewing is likelier to be wrong."""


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
