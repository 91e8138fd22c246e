"""A second deskewing, led by the characters that the first one let the classifier see."""

import numpy as np

from pipeline.classic.deskew import TEXT_HEIGHT, TEXT_ROWS, Strip, cut_strip, transform
from pipeline.classic.rows import Row
from pipeline.geometry import Image

LEAST_MISFIT_PX = 1.3
ROOM_PX = 1.2 * TEXT_HEIGHT
LEAST_CHARACTERS = 2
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
    ends = np.array([min(0, spans[0, 0] - ROOM_PX), max(width, spans[-1, 1] + ROOM_PX)])
    worst = np.abs([top, bottom] + apart[:, None] * slopes).max()
    is_cramped = ends[1] - ends[0] - width > ROOM_PX / 2
    if max(worst, abs(lean) / 1.5) < LEAST_MISFIT_PX and not is_cramped:
        return None
    tops, bottoms = ([top, bottom] + (ends - weights @ xs)[:, None] * slopes).T
    upper = np.column_stack([ends + lean / 2, TEXT_ROWS.start + tops])
    lower = np.column_stack([ends - lean / 2, TEXT_ROWS.stop + bottoms])
    corners = transform(np.vstack([upper, lower[::-1]]), row.strip.to_image)
    return cut_strip(image, corners, row.strip.dark_ink)
