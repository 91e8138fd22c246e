"""Least-energy seams: the paths down a row of text that cross the fewest strokes."""

from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.classic.gradients import sobel
from pipeline.geometry import Floats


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
