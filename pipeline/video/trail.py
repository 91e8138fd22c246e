"""Where a plate has been, and where it will be."""

import math
from collections import deque

from platewatch.pipeline.geometry import Box
from platewatch.pipeline.video.passes import Direction

STANDING_S = 1.0
LEAST_STOP_S = 0.5
LEAST_STOP_AT_EDGE_S = 2.0
MOST_PREDICTED_S = 0.5
LEAST_TRAVEL = 0.5
"""Plate widths, below which a plate has no direction."""
GROWTH_AS_TRAVEL = 6
"""Doubling in size counts as about four plate widths of travel."""
LEAST_DRAWING_OUT = 0.03
"""Of a plate's width."""

_HEADINGS = {
    Direction.RIGHT: (0, 1),
    Direction.LEFT: (0, -1),
    Direction.DOWN: (1, 1),
    Direction.UP: (1, -1),
    Direction.APPROACHING: (2, 1),
    Direction.RECEDING: (2, -1),
}


class Trail:
    def __init__(self, box: Box, time_s: float) -> None:
        self._points = deque([(time_s, box)], maxlen=32)
        self._start = self._end = self._resting_place = box
        self._rest_began_s = time_s
        self._parking = box, 0.0
        self._is_measured = self._is_cut_off = False
        self.has_moved = False

    @property
    def box(self) -> Box:
        return self._points[-1][1]

    @property
    def time_s(self) -> float:
        return self._points[-1][0]

    @property
    def times_s(self) -> set[float]:
        return {time_s for time_s, _ in self._points}

    @property
    def stood_s(self) -> float:
        """How long it had been in one place when it was last seen."""
        return self.time_s - self._rest_began_s

    @property
    def parked_s(self) -> float:
        """The length of a stop that it has not clearly left: a half-hidden plate seems to shift."""
        place, duration_s = self._parking
        return duration_s if self.box.overlap(place) > 0.5 else 0

    @property
    def knows_speed(self) -> bool:
        return len(self._points) > 1

    def add(self, box: Box, time_s: float, is_cut_off: bool) -> None:
        self._points.append((time_s, box))
        self._is_cut_off = is_cut_off
        if not _is_same_place(box, self._resting_place):
            self._resting_place, self._rest_began_s, self.has_moved = box, time_s, True
        # What is left of a plate that slides over the edge seems to stand still for a moment.
        least_stop_s = LEAST_STOP_AT_EDGE_S if is_cut_off else LEAST_STOP_S
        if self.stood_s >= max(least_stop_s, self.parked_s):
            self._parking = self._resting_place, self.stood_s

    def is_drawn_out_to(self, box: Box) -> bool:
        """One end stays and the other moves on, as when a plate comes from behind a pillar."""
        gains = self.box.x - box.x, box.right - self.box.right
        has_one_end_moved = max(gains) > max(3 * abs(min(gains)), LEAST_DRAWING_OUT * box.width)
        return has_one_end_moved and not self._is_cut_off

    def measure(self, box: Box) -> None:
        """Count a box of the whole plate towards its direction. Part of one would seem to grow."""
        if not self._is_measured:
            self._start, self._is_measured = box, True
        self._end = box

    def predict(self, time_s: float) -> Box:
        box = self.box
        if not self.knows_speed or self.stood_s > MOST_PREDICTED_S:
            return box
        earlier_s, earlier = self._points[-2]
        ahead = min(time_s - self.time_s, MOST_PREDICTED_S) / max(self.time_s - earlier_s, 0.02)
        (x, y), (earlier_x, earlier_y) = box.centre, earlier.centre
        step_x, step_y = (x - earlier_x) * ahead, (y - earlier_y) * ahead
        return Box(box.x + step_x, box.y + step_y, box.width, box.height)

    def progress(self, direction: Direction) -> float:
        """How far it has gone one way, in plate widths."""
        start, end = self._start, self._end
        width = max(start.width, end.width, 1)
        growth = math.log(max(end.width, 1) / max(start.width, 1))
        axis, sign = _HEADINGS[direction]
        across, down = ((e - s) / width for e, s in zip(end.centre, start.centre, strict=True))
        return sign * (across, down, GROWTH_AS_TRAVEL * growth)[axis]

    @property
    def direction(self) -> Direction | None:
        furthest = max(Direction, key=self.progress)
        return furthest if self.has_moved and self.progress(furthest) >= LEAST_TRAVEL else None


def _is_same_place(box: Box, place: Box) -> bool:
    """Also true of the end of a standing plate that shows beside a passer-by."""
    if box.width > 1.2 * place.width or box.overlap(place) < 0.7:
        return False
    shares_an_end = min(abs(box.x - place.x), abs(box.right - place.right)) < 0.08 * place.width
    return box.width > 0.83 * place.width or shares_an_end
