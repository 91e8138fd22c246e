"""Cuts a row of text along least-energy seams, into pieces that could each be a character."""

from dataclasses import dataclass

import cv2
import numpy as np

from platewatch.pipeline.classic.descriptors import sobel
from platewatch.pipeline.classic.deskew import TEXT_HEIGHT, TEXT_ROWS
from platewatch.pipeline.geometry import Floats, Image

PAPER_KERNEL = np.ones((11, 11), np.uint8)
WIDEST = 1.25 * TEXT_HEIGHT
MOST_SEAMS_INSIDE = 4
LEAST_INK = 0.25
MARGIN_LEVEL = 0.25


@dataclass(frozen=True, slots=True)
class SeamCutter:
    a: float = 0.2
    b: float = 0.4
    """The weights of |dI/dx| and |dI/dy|."""
    ink_weight: float = 1.0
    """The paper's energy is as low inside a wide stroke as between two characters."""
    bend_cost: float = 1.5
    """Without it, seams slide sideways into the widest gaps and miss the narrow ones."""

    def energy(self, ink: Floats) -> Floats:
        dx, dy = sobel(ink)
        energy: Floats = (self.a * np.abs(dx) + self.b * np.abs(dy)) / 4 + self.ink_weight * ink
        return energy

    def seams(self, ink: Floats) -> tuple[Floats, Floats]:
        """Each seam that is cheaper than its neighbours, as a column for each row, and its cost."""
        costs = self._cumulative(self.energy(ink))
        last = costs[-1]
        ends = np.flatnonzero((last[1:-1] <= last[:-2]) & (last[1:-1] < last[2:]))
        return self._trace_back(costs, ends), last[ends + 1]

    def _cumulative(self, energy: Floats) -> Floats:
        """The least cost of reaching each pixel from the top, between two infinite columns."""
        costs = cv2.copyMakeBorder(energy, 0, 0, 1, 1, cv2.BORDER_CONSTANT, value=np.inf)
        lefts, middles, rights = costs[:, :-2], costs[:, 1:-1], costs[:, 2:]
        for left, above, right, row in zip(lefts, middles, rights, middles[1:], strict=False):
            row += np.minimum(above, np.minimum(left, right) + self.bend_cost)
        return costs

    def _trace_back(self, costs: Floats, ends: Floats) -> Floats:
        left, above, right = costs[:-1, :-2], costs[:-1, 1:-1], costs[:-1, 2:]
        bends = np.minimum(left, right) + self.bend_cost < above
        came_from = np.arange(above.shape[1]) + bends * np.where(left < right, -1, 1)
        columns = [ends]
        for row in came_from[::-1]:
            columns.append(row[columns[-1]])
        return np.array(columns[::-1]).T


def ink_of(strip: Image) -> Floats:
    """How much darker than the paper around it each pixel of the text is: about 1 in a stroke."""
    smooth = cv2.GaussianBlur(strip, (3, 3), 0.6)
    paper = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, PAPER_KERNEL)
    ink = cv2.subtract(paper, smooth, dtype=cv2.CV_32F)[TEXT_ROWS]
    peaks = ink.max(axis=0, keepdims=True)
    # Half of the scale is local, for plates that lie partly in shadow.
    nearby = cv2.blur(cv2.dilate(peaks, np.ones((1, TEXT_HEIGHT))), (TEXT_HEIGHT, 1))
    scaled: Floats = ink / ((nearby + nearby.max()) / 2 + 1)
    return scaled


def ink_profile(ink: Floats) -> Floats:
    """Nearer the peak than the mean, so that the thin arm of a T or an L counts."""
    profile: Floats = np.square(np.square(ink)).mean(axis=0) ** 0.25
    return profile


def cut_pieces(ink: Floats) -> Floats:
    """A left and right for each piece. Most are wrong: the classifier chooses among them."""
    seams, _ = SeamCutter().seams(ink)
    cuts = np.unique(np.r_[0, seams.mean(axis=1).round(), ink.shape[1] - 1]).astype(int)
    apart = np.arange(len(cuts)) - np.arange(len(cuts))[:, None]
    first, last = np.nonzero((apart > 0) & (apart <= MOST_SEAMS_INSIDE + 1))
    spans = _trim(ink_profile(ink), cuts[first], cuts[last])
    spans = spans[spans[:, 1] - spans[:, 0] <= WIDEST]
    return np.stack(np.divmod(np.unique(spans @ [1024, 1]), 1024), axis=1)


def _trim(profile: Floats, lefts: Floats, rights: Floats) -> Floats:
    """Drop the blank margins of each piece, and the pieces that are all blank."""
    columns = np.arange(len(profile))
    inside = profile * ((columns >= lefts[:, None]) & (columns <= rights[:, None]))
    peaks = inside.max(axis=1, keepdims=True)
    starts, ends = (
        inside > floor + MARGIN_LEVEL * (peaks - floor)
        for floor in (profile[lefts, None], profile[rights, None])
    )
    spans = np.stack([starts.argmax(axis=1), len(profile) - ends[:, ::-1].argmax(axis=1)], axis=1)
    trimmed: Floats = spans[(peaks[:, 0] > LEAST_INK) & starts.any(axis=1) & ends.any(axis=1)]
    return trimmed
