"""Rows of text: the blobs shaped like characters, and the lines that most of them agree on."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from platewatch.pipeline.classic.regions import niblack
from platewatch.pipeline.geometry import Corners, Floats, Image

BLOCK = (31, 21)
KS = (0.0, 0.45, 0.9)
"""Thin strokes hold together at the first threshold, and blurred ones come apart at the last."""
LEAST_HEIGHT_PX = 10
LEAST_DEVIATION = 2
TOLERANCE = 0.08
"""How far from a line a blob may end, in heights of the text."""
STEEPEST = 0.7
MOST_BLOBS = 48
MOST_TAPER = 0.03
TAPER_STIFFNESS = 8
PAIR_SHARE = 0.2
CLEAR_SUPPORT = 0.26
"""Past this share of the view, dark text is plain enough that light text is not looked for."""


def main_axis(mask: Image) -> float:
    """Radians clockwise from the x axis, between -π/2 and π/2."""
    moments = cv2.moments(mask, binaryImage=True)
    return math.atan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2


def ink_mask(ink: Image) -> Image:
    return cv2.threshold(ink, 0, 1, cv2.THRESH_OTSU)[1]


def turned(image: Image, degrees: float) -> Image:
    """Anticlockwise about its centre."""
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    return cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


def stood_up(ink: Image) -> Image:
    """A character, turned until its main axis is upright."""
    return turned(ink, math.degrees(main_axis(ink_mask(ink))) % 180 - 90)


def character_blobs(grey: Image, dark_ink: bool) -> Floats:
    """A row for each blob at each threshold: its middle x, top, bottom and width."""
    ink = (255 - grey if dark_ink else grey).astype(np.float32)
    masks = niblack(ink, BLOCK, KS, LEAST_DEVIATION)
    stats = [cv2.connectedComponentsWithStats(mask, ltype=cv2.CV_16U)[2][1:] for mask in masks]
    left, top, width, height, _ = np.vstack(stats).astype(np.float32).T
    inside = (top > 0) & (top + height < len(grey))
    shaped = (height >= LEAST_HEIGHT_PX) & (width < 1.3 * height) & (width > 0.08 * height)
    blobs: Floats = np.column_stack([left + width / 2, top, top + height, width])[inside & shaped]
    return blobs


@dataclass(frozen=True, slots=True, eq=False)
class TextLine:
    top: Floats
    bottom: Floats
    """Each a slope and an intercept."""
    dark_ink: bool
    support: float

    def band(self, x: float) -> tuple[float, float]:
        return float(self.top @ (x, 1)), float(self.bottom @ (x, 1))

    def corners(self, left: float, right: float) -> Corners:
        (top_left, bottom_left), (top_right, bottom_right) = self.band(left), self.band(right)
        points = [(left, top_left), (right, top_right), (right, bottom_right), (left, bottom_left)]
        return np.array(points, np.float32)


def find_lines(grey: Image) -> list[TextLine]:
    """Up to two rows of dark text and two of light, the best supported first."""
    lines: list[TextLine] = []
    for dark_ink in (True, False):
        if lines and lines[0].support > CLEAR_SUPPORT * grey.size:
            break
        blobs = character_blobs(grey, dark_ink)
        blobs = blobs[np.argsort(blobs[:, 1] - blobs[:, 2])[:MOST_BLOBS]]
        for _ in range(2):
            if not (line := _fit_line(blobs, dark_ink, grey.shape)):
                break
            lines.append(line)
            blobs = blobs[~_on_line(blobs, line)]
    return sorted(lines, key=lambda line: -line.support)


def _fit_line(blobs: Floats, dark_ink: bool, shape: tuple[int, ...]) -> TextLine | None:
    """Every pair of like blobs proposes a line, and the blobs vote by their area."""
    x, top, bottom, width = blobs.T
    height, middle = bottom - top, (top + bottom) / 2
    run, rise = x - x[:, None], middle - middle[:, None]
    alike = np.abs(height - height[:, None]) < MOST_TAPER * run + 1
    first, second = np.nonzero(alike & (run > 0.4 * height) & (np.abs(rise) < STEEPEST * run))
    if not len(first):
        return None
    along = run[first] / run[first, second, None]
    tops, bottoms = (
        y[first, None] + along * (y[second] - y[first])[:, None] for y in (top, bottom)
    )
    slack = TOLERANCE * height[first, None] + 0.5
    on_top, on_bottom = np.abs(tops - top) < slack, np.abs(bottoms - bottom) < slack
    off_centre = np.abs(middle / shape[0] - 0.5) + 0.5 * np.abs(x / shape[1] - 0.5)
    votes = (on_top & on_bottom) @ (height * np.minimum(width, 0.5 * height) * (1 - off_centre))
    # Three blobs in different places, since the whole plate is a blob too, at every threshold.
    between = (np.abs(along) > 0.2) & (np.abs(along - 1) > 0.2)
    votes *= np.where((on_top & on_bottom & between).any(axis=1), 1, PAIR_SHARE)
    best = votes.argmax()
    # A shorter character, such as a Russian letter, still shows where one of the lines runs.
    fills = (height > 0.6 * height[first[best]]) & (height < 1.25 * height[first[best]])
    edges = _fit_edges(blobs[on_top[best] & fills], blobs[on_bottom[best] & fills])
    return TextLine(*edges, dark_ink, float(votes[best]))


def _fit_edges(on_top: Floats, on_bottom: Floats) -> tuple[Floats, Floats]:
    """Least squares, with a pull towards parallel lines."""
    design = np.zeros((len(on_top) + len(on_bottom) + 1, 4))
    design[: len(on_top), 0], design[: len(on_top), 1] = on_top[:, 0], 1
    design[len(on_top) : -1, 2], design[len(on_top) : -1, 3] = on_bottom[:, 0], 1
    design[-1] = np.array([1, 0, -1, 0]) * TAPER_STIFFNESS * (on_top[0, 2] - on_top[0, 1])
    fitted = np.linalg.lstsq(design, np.concatenate([on_top[:, 1], on_bottom[:, 2], [0]]))[0]
    return fitted[:2], fitted[2:]


def _on_line(blobs: Floats, line: TextLine) -> Floats:
    x, top, bottom, _ = blobs.T
    line_top, line_bottom = (slope * x + start for slope, start in (line.top, line.bottom))
    shared = np.minimum(bottom, line_bottom) - np.maximum(top, line_top)
    on_line: Floats = shared > 0.5 * (bottom - top)
    return on_line
