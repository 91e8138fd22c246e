"""A plate's text as a whole: one row, or two in order, divided one way."""

import itertools
from dataclasses import dataclass

import numpy as np

from pipeline.classic.deskew import TEXT_ROWS, transform
from pipeline.classic.divisions import best_divisions
from pipeline.classic.rows import Row
from pipeline.formats.pattern import MAX_CHARACTERS
from pipeline.geometry import Corners, Floats, side_lengths

MOST_LAYOUTS = 6
SECOND_ROW_COST = 4
LEAST_ROW_RATIO = 0.55


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """The pieces of one row that are taken as characters."""

    row: Row
    pieces: list[int]

    @property
    def corners(self) -> Corners:
        left, right = self.row.spans[self.pieces[0], 0], self.row.spans[self.pieces[-1], 1]
        top, bottom = TEXT_ROWS.start, TEXT_ROWS.stop
        outline = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
        return transform(outline, self.row.strip.to_image)


@dataclass(frozen=True, slots=True, eq=False)
class Layout:
    score: float
    lines: tuple[Line, ...]

    @property
    def chances(self) -> Floats:
        return np.vstack([line.row.chances[line.pieces] for line in self.lines])

    @property
    def odds(self) -> Floats:
        return np.concatenate([line.row.odds[line.pieces] for line in self.lines])


def best_layouts(rows: list[Row]) -> list[Layout]:
    by_row = [
        [Layout(found.score, (Line(row, list(found.pieces)),)) for found in best_divisions(row)]
        for row in rows
    ]
    stacked = [
        Layout(upper.score + lower.score - SECOND_ROW_COST, upper.lines + lower.lines)
        for uppers, lowers in itertools.permutations(filter(None, by_row), 2)
        if _is_above(uppers[0].lines[0], lowers[0].lines[0])
        for upper, lower in itertools.product(uppers, lowers)
        if len(upper.odds) + len(lower.odds) <= MAX_CHARACTERS
    ]
    layouts = itertools.chain(*by_row, stacked)
    return sorted(layouts, key=lambda layout: -layout.score)[:MOST_LAYOUTS]


def _is_above(upper: Line, lower: Line) -> bool:
    """Whether two rows belong to one text. A state's name or a slogan is much smaller."""
    if upper.row.strip.dark_ink != lower.row.strip.dark_ink:
        return False
    top, bottom = upper.corners, lower.corners
    small, large = sorted(side_lengths(corners)[1] for corners in (top, bottom))
    along = bottom[1] - bottom[0]
    down = np.array([-along[1], along[0]]) / np.hypot(*along)
    drop = float((bottom.mean(axis=0) - top.mean(axis=0)) @ down) / ((small + large) / 2)
    return small > LEAST_ROW_RATIO * large and 0.9 < drop < 1.8
