"""The chance that a layout is a whole plate's text, and not a fragment, a sign or a grille."""

import math
from dataclasses import dataclass

import numpy as np

from platewatch.pipeline.classic.deskew import TEXT_HEIGHT
from platewatch.pipeline.classic.layouts import Layout, Line
from platewatch.pipeline.classic.segmentation import ink_profile
from platewatch.pipeline.geometry import Box, Corners, Floats, side_lengths

SURE_ODDS = 8
CUT_OFF_FACTOR = 0.15
CROP_SHARE = 0.6
WIDEST_CHARACTER = 0.7
WIDEST_GAP = 1.5
"""In heights of the text."""


@dataclass(frozen=True, slots=True, eq=False)
class Confidence:
    """A logistic regression on `evidence`."""

    weights: Floats
    bias: Floats

    def of(self, layout: Layout, outline: Corners, picture: Box) -> float:
        logit = float(evidence(layout, outline) @ self.weights + self.bias)
        chance = (1 + math.tanh(logit / 2)) / 2
        return chance * CUT_OFF_FACTOR if may_be_cut_off(layout, outline, picture) else chance


def evidence(layout: Layout, outline: Corners) -> Floats:
    odds, sureness = layout.odds.clip(max=SURE_ODDS), np.log(layout.chances.max(axis=1))
    main = max(layout.lines, key=lambda line: len(line.pieces))
    (width, height), outline_width = side_lengths(main.corners), side_lengths(outline)[0]
    return np.array(
        [
            *(len(odds) >= length for length in (4, 5, 6, 7)),
            len(odds) > 9,
            odds.mean(),
            odds.min(),
            sureness.mean(),
            sureness.min(),
            layout.chances.max(axis=0).sum() / len(odds),  # a fence reads as one character, often
            min(math.log(height / 16 + 1e-3), 0),
            min(width / max(outline_width, 1), 0.8),
            len(layout.lines) - 1,
            _off_centre(layout, outline),
            *_left_over(main),
        ]
    )


def may_be_cut_off(layout: Layout, outline: Corners, picture: Box) -> bool:
    """Whether the text comes so near the edge of a scene that more may lie beyond it."""
    plate = Box.around(outline)
    if plate.shared_area(picture) > CROP_SHARE * picture.area:
        return False
    texts = [line.corners for line in layout.lines]
    text, height = Box.around(np.vstack(texts)), side_lengths(texts[0])[1]
    touches_edge = min(plate.x, picture.right - plate.right) < height / 4
    room = min(text.x, picture.right - text.right) / height
    return room < (WIDEST_GAP if touches_edge else WIDEST_CHARACTER)


def _off_centre(layout: Layout, outline: Corners) -> float:
    """Text high or low on its plate is a sign of a missed row."""
    text = Box.around(np.vstack([line.corners for line in layout.lines]))
    plate = Box.around(outline)
    return min(abs(text.centre[1] - plate.centre[1]) / max(plate.height, 1), 0.4)


def _left_over(line: Line) -> tuple[float, float, float]:
    """Signs of a missed character: unread ink within the text, beside it, and no room at an end."""
    profile, spans = ink_profile(line.row.ink), line.row.spans[line.pieces]
    left, right = spans[0, 0], spans[-1, 1]
    typical = profile[left:right].mean() + 1e-3
    for start, end in spans:
        profile[max(start - 1, 0) : end + 1] = 0
    within = profile[left:right].sum()
    beside = profile[max(left - TEXT_HEIGHT, 0) : right + TEXT_HEIGHT].sum() - within
    room = min(left, len(profile) - right, TEXT_HEIGHT)
    return within / typical / TEXT_HEIGHT, beside / typical / TEXT_HEIGHT, room / TEXT_HEIGHT
