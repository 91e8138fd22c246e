"""A second deskewing, led by the characters that the first one let the classifier see."""

import numpy as np

from platewatch.pipeline.classic.characters import Row
from platewatch.pipeline.classic.deskew import TEXT_HEIGHT, TEXT_ROWS, Strip, cut_strip, transform
from platewatch.pipeline.geometry import Image

LEAST_MISFIT_PX = 1.3
CLEAR_ODDS = 4
"""A row whose every character is this clear may fit twice as badly."""
LEAST_ROOM_PX = 0.9 * TEXT_HEIGHT
EXTENSION_PX = 2 * TEXT_HEIGHT
LEAST_CHARACTERS = 2
USUAL_CHARACTERS = 6
"""A shorter text may go on beyond a gap."""
GAIN = 1.2
"""The regression errs towards no misfit."""


def refitted_strip(image: Image, row: Row, pieces: list[int]) -> Strip | None:
    """None where the strip fits its characters already, with room at both ends."""
    if len(pieces) < LEAST_CHARACTERS:
        return None
    spans, width = row.spans[pieces], row.strip.grey.shape[1]
    xs, misfits = spans.mean(axis=1), GAIN * row.misfits[pieces]
    weights = 1 / (1 + np.exp(-row.odds[pieces] / 2))
    weights /= weights.sum()
    top, bottom, lean = weights @ misfits
    apart = xs - weights @ xs
    slopes = (weights * apart) @ misfits[:, :2] / (weights @ apart**2 + TEXT_HEIGHT**2 / 4)
    slopes = (slopes + slopes.mean()) / 2
    least_room = LEAST_ROOM_PX * (2 if len(pieces) < USUAL_CHARACTERS else 1)
    cramped = np.array([spans[0, 0], width - spans[-1, 1]]) < least_room
    ends = [0, width] + cramped * [-EXTENSION_PX, EXTENSION_PX]
    worst = np.abs([top, bottom] + apart[:, None] * slopes).max()
    is_clear = row.odds[pieces].min() > CLEAR_ODDS
    if max(worst, abs(lean) / 1.5) < LEAST_MISFIT_PX * (1 + is_clear) and not cramped.any():
        return None
    tops, bottoms = ([top, bottom] + (ends - weights @ xs)[:, None] * slopes).T
    upper = np.column_stack([ends + lean / 2, TEXT_ROWS.start + tops])
    lower = np.column_stack([ends - lean / 2, TEXT_ROWS.stop + bottoms])
    corners = transform(np.vstack([upper, lower[::-1]]), row.strip.to_image)
    return cut_strip(image, corners, row.strip.dark_ink)
