"""When a live frame was captured."""

MAX_DRIFT = 0.01
MAX_LAG_S = 2


class CaptureClock:
    """Puts a stream's own timestamps on our clock.

    Frames arrive late and in bursts, while their timestamps step evenly. The frame that arrived
    soonest after its timestamp tells best how far the two clocks are apart.
    """

    def __init__(self) -> None:
        self._position_s = 0.0
        self._time_s = 0.0

    def time_of(self, position_s: float, arrival_s: float) -> float:
        """Never later than the arrival, and never far behind it, however wrong the timestamps."""
        expected_s = self._time_s + (position_s - self._position_s) * (1 + MAX_DRIFT)
        is_believable = 0 <= arrival_s - expected_s <= MAX_LAG_S
        self._position_s, self._time_s = position_s, expected_s if is_believable else arrival_s
        return self._time_s
