"""Chooses among the cuts: the best ways to divide a plate's rows into characters."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from platewatch.pipeline.alphabet import MAX_CHARACTERS
from platewatch.pipeline.classic.characters import CharacterModel, Row
from platewatch.pipeline.classic.deskew import (
    TEXT_HEIGHT,
    TEXT_ROWS,
    Band,
    Strip,
    deskew,
    transform,
    upright_strip,
)
from platewatch.pipeline.classic.refit import refitted_strip
from platewatch.pipeline.geometry import Corners, Floats, Image, side_lengths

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
MOST_LAYOUTS = 6
HOPELESS_SCORE = 1
CONVINCING_SCORE = 15
"""Past this, another row is read only as a second row of the same text."""
SECOND_ROW_COST = 4
LEAST_ROW_RATIO = 0.55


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


def find_layouts(image: Image, outline: Corners, model: CharacterModel) -> list[Layout]:
    """The best few, best first."""
    by_row = list(_read_rows(image, outline, model))
    stacked = [
        Layout(upper.score + lower.score - SECOND_ROW_COST, upper.lines + lower.lines)
        for uppers, lowers in itertools.permutations(by_row, 2)
        if _is_above(uppers[0].lines[0], lowers[0].lines[0])
        for upper, lower in itertools.product(uppers, lowers)
        if len(upper.odds) + len(lower.odds) <= MAX_CHARACTERS
    ]
    layouts = itertools.chain(*by_row, stacked)
    return sorted(layouts, key=lambda layout: -layout.score)[:MOST_LAYOUTS]


def _read_rows(image: Image, outline: Corners, model: CharacterModel) -> Iterator[list[Layout]]:
    settled: Band | None = None
    for band in deskew(image, outline):
        if settled and not _may_go_with(band, settled):
            continue
        if layouts := _read_row(image, upright_strip(image, band), model):
            settled = band if layouts[0].score > CONVINCING_SCORE else settled
            yield layouts


def _may_go_with(band: Band, other: Band) -> bool:
    """Whether two rows could be one text. A state's name or a slogan is much smaller."""
    small, large = sorted(side_lengths(each.corners)[1] for each in (band, other))
    return band.dark_ink == other.dark_ink and small > LEAST_ROW_RATIO * large


def _read_row(image: Image, strip: Strip, model: CharacterModel) -> list[Layout]:
    first = divide(Row.of(strip, model))
    if not first or first[0].score < HOPELESS_SCORE:
        return first
    line = first[0].lines[0]
    refitted = refitted_strip(image, line.row, line.pieces)
    second = divide(Row.of(refitted, model)) if refitted else []
    return second if second and second[0].score > first[0].score else first


def divide(row: Row) -> list[Layout]:
    return [Layout(found.score, (Line(row, list(found.pieces)),)) for found in best_divisions(row)]


def _is_above(upper: Line, lower: Line) -> bool:
    top, bottom = upper.corners, lower.corners
    height = side_lengths((top + bottom) / 2)[1]
    along = bottom[1] - bottom[0]
    down = np.array([-along[1], along[0]]) / np.hypot(*along)
    drop = float((bottom.mean(axis=0) - top.mean(axis=0)) @ down) / height
    return _may_go_with(upper.row.strip, lower.row.strip) and 0.9 < drop < 1.8
