"""From a rough outline of a plate to its rows of text, level, upright and dark on light."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from platewatch.pipeline.classic.descriptors import pixel_centres
from platewatch.pipeline.classic.lines import TextLine, find_lines, ink_mask, main_axis
from platewatch.pipeline.classic.regions import to_grey
from platewatch.pipeline.geometry import (
    Corners,
    Floats,
    Image,
    rectify,
    side_lengths,
    view_to_image,
)

VIEW_PLATE_AREA = 160 * 44
VIEW_MARGIN = (0.11, 0.2)
STRIP_HEIGHT = 34
TEXT_ROWS = slice(5, 29)
TEXT_HEIGHT = TEXT_ROWS.stop - TEXT_ROWS.start
USUAL_ASPECT = 7
USUAL_WIDTH = 200
"""Narrow typefaces and plates seen from the side are stretched part of the way to this."""
STRIP_WIDTHS = (32, 360)
SLANTS = np.linspace(-0.75, 0.75, 15, dtype=np.float32)
RIVAL_SUPPORT = 0.2
LINES_TRIED = 3


@dataclass(frozen=True, slots=True, eq=False)
class Band:
    """Where a row of text lies in the picture."""

    corners: Corners
    dark_ink: bool


@dataclass(frozen=True, slots=True, eq=False)
class Strip(Band):
    """A band seen head on, in `TEXT_ROWS`."""

    grey: Image

    @property
    def to_image(self) -> Floats:
        return view_to_image(self.corners, (self.grey.shape[1], STRIP_HEIGHT), _STRIP_MARGIN)


_STRIP_MARGIN = (0, TEXT_ROWS.start / STRIP_HEIGHT)


def deskew(image: Image, corners: Corners) -> list[Band]:
    """The rows that may hold the plate's text, the likeliest first."""
    size = _view_size(corners)
    view = to_grey(rectify(image, corners, size, VIEW_MARGIN))
    lines = find_lines(view)
    rivals = [line for line in lines if line.support >= RIVAL_SUPPORT * lines[0].support]
    to_image = view_to_image(corners, size, VIEW_MARGIN)
    return [
        Band(transform(line.corners(0, size[0]), to_image), line.dark_ink)
        for line in rivals[:LINES_TRIED] or _guessed_lines(view)
        if _is_band(line, size[0])
    ]


def upright_strip(image: Image, band: Band) -> Strip:
    leaning = cut_strip(image, band.corners, band.dark_ink)
    shift, width = _slant(leaning.grey[TEXT_ROWS]) * TEXT_HEIGHT / 2, leaning.grey.shape[1]
    top, bottom = TEXT_ROWS.start, TEXT_ROWS.stop
    upright = [(-shift, top), (width - shift, top), (width + shift, bottom), (shift, bottom)]
    return cut_strip(image, transform(np.array(upright), leaning.to_image), band.dark_ink)


def cut_strip(image: Image, corners: Corners, dark_ink: bool) -> Strip:
    width, height = side_lengths(corners)
    columns = int(USUAL_WIDTH * (width / max(height, 1) / USUAL_ASPECT) ** 0.6)
    columns = min(max(columns, STRIP_WIDTHS[0]), STRIP_WIDTHS[1])
    grey = to_grey(rectify(image, corners, (columns, STRIP_HEIGHT), _STRIP_MARGIN))
    return Strip(corners, dark_ink, grey if dark_ink else 255 - grey)


def transform(points: Floats, homography: Floats) -> Floats:
    return cv2.perspectiveTransform(points.astype(np.float32)[None], homography).reshape(-1, 2)


def _view_size(corners: Corners) -> tuple[int, int]:
    width, height = side_lengths(corners)
    stretch = math.sqrt(np.clip(width / max(height, 1), 0.5, 12))
    side = math.sqrt(VIEW_PLATE_AREA)
    across, down = (1 - 2 * margin for margin in VIEW_MARGIN)
    return round(side * stretch / across), round(side / stretch / down)


def _guessed_lines(view: Image) -> list[TextLine]:
    """Where the characters all run together, follow the main axis of their upright edges."""
    height, width = view.shape
    edges = cv2.convertScaleAbs(cv2.Sobel(view, cv2.CV_16S, 1, 0), alpha=0.25)
    inside = edges[height // 5 : -height // 5, width // 7 : -width // 7]
    slope = math.tan(np.clip(main_axis(ink_mask(inside)), -0.5, 0.5))
    middle = (height - slope * width) / 2
    reach = max(0.18 * height - 0.2 * abs(slope) * width, 0.08 * height)
    top, bottom = np.array([slope, middle - reach]), np.array([slope, middle + reach])
    return [TextLine(top, bottom, dark_ink, 0) for dark_ink in (True, False)]


def _is_band(line: TextLine, width: int) -> bool:
    return all(bottom - top > 4 for top, bottom in (line.band(0), line.band(width)))


def _slant(text: Image) -> float:
    """The shear along which vertical edges add up most sharply."""
    edges = cv2.Sobel(text, cv2.CV_32F, 1, 0)
    height, width = edges.shape
    rows = np.arange(height, dtype=np.float32)
    xs = pixel_centres(width) + (SLANTS[:, None] * (rows - rows.mean()))[..., None]
    ys = np.tile(rows[:, None], (len(SLANTS), width))
    sheared = cv2.remap(edges, xs.reshape(ys.shape), ys, cv2.INTER_LINEAR)
    sharpness = np.square(sheared.reshape(xs.shape).sum(axis=1)).sum(axis=1)
    weights = (sharpness / max(sharpness.max(), 1e-6)) ** 20 + 1e-9
    return float(weights @ SLANTS / weights.sum())
