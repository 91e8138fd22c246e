"""When each frame was captured, and how far behind its stream has fallen.

Times here are uptimes, which never jump. `WALL_CLOCK` turns them into Unix times.
"""

import math
import time
from collections import deque
from statistics import median

from platewatch.app.clock import uptime_s

MAX_DRIFT = 0.01
"""How much slower than ours a sound camera's clock may run."""
RATE_WINDOW_S = 2
SUSPECT_LAG_S = 0.5
FAR_BEHIND_S = 3
"""A stream that is this late, and has gained nothing after as long again, will not catch up."""
LEAST_GAIN_S = 0.3
CADENCE_PACKETS = 25, 500
LOSSY_S = 10
"""Losses that are nearer than this come with many more that can't be seen. One is let be."""


class WallClock:
    """Converts by one offset, so that times keep their steps. It follows any jump at once."""

    def __init__(self) -> None:
        self._offset_s = 0.0

    def unix_of(self, moment_s: float) -> float:
        return moment_s + self._offset()

    def uptime_of(self, unix_s: float) -> float:
        return unix_s - self._offset()

    def _offset(self) -> float:
        before_s, wall_s, after_s = uptime_s(), time.time(), uptime_s()
        self._offset_s = min(max(self._offset_s, wall_s - after_s), wall_s - before_s)
        return self._offset_s


WALL_CLOCK = WallClock()


class ArrivalClock:
    """Times the frames of a stream that has no timestamps to trust.

    A frame that we had to wait for is fresh. Those that come in a burst after a stall were
    captured during it, at the stream's usual rate.
    """

    def __init__(self, fps: float) -> None:
        self._interval_s = 1 / fps
        self._time_s = self._arrival_s = -math.inf
        self._was_stalled = True

    def time_of(self, arrival_s: float, waited_s: float) -> float:
        is_stalled = waited_s > 3 * self._interval_s
        is_fresh = self._was_stalled if is_stalled else waited_s > self._interval_s / 2
        due_s = self._time_s + self._interval_s
        is_first = self._time_s == -math.inf
        self._time_s = arrival_s if is_fresh or is_first else min(due_s, arrival_s)
        if not is_first and self._time_s == arrival_s:
            self._interval_s += (arrival_s - self._arrival_s - self._interval_s) / 10
        self._arrival_s, self._was_stalled = arrival_s, is_stalled
        return self._time_s


class CaptureClock:
    """Puts a stream's own timestamps on our clock.

    Frames arrive late and in bursts, while their timestamps step evenly. The frame that arrived
    soonest after its timestamp tells best how far the two clocks are apart, and the rest is lag.
    Only proof that nothing is queued on the way shows that the timestamps are at fault instead.
    """

    def __init__(self) -> None:
        self._position_s = 0.0
        self._time_s = math.inf
        self._late: deque[tuple[int, float, float]] = deque(maxlen=CADENCE_PACKETS[1])
        self._by_arrival: ArrivalClock | None = None

    def time_of(self, position_s: float, arrival_s: float, waited_s: float, size: int = 0) -> float:
        """Never later than the arrival. `size` is that of the frame's packet, if it is known."""
        if self._by_arrival:
            return self._by_arrival.time_of(arrival_s, waited_s)
        step_s, self._position_s = position_s - self._position_s, position_s
        self._time_s = min(self._time_s + step_s * (1 + MAX_DRIFT), arrival_s)
        if not size or arrival_s - self._time_s < SUSPECT_LAG_S:
            self._late.clear()
            return self._time_s
        self._late.append((size, waited_s, step_s))
        if interval_s := self._cameras_own_interval_s():
            self._by_arrival = ArrivalClock(1 / interval_s)
        return self._time_s

    def _cameras_own_interval_s(self) -> float | None:
        """A full link makes us wait longer for a large packet, and a slow reader never waits."""
        if len(self._late) < CADENCE_PACKETS[0]:
            return None
        sizes, waits, steps = zip(*self._late, strict=True)
        has_large = sizes[-2] > 3 * median(sizes)
        usual_s = median(waits)
        is_even = usual_s > median(steps) / 2 and max(waits[-3:]) < 1.5 * usual_s
        return usual_s if has_large and is_even else None


class RateMeter:
    """Frames a second, over the last window. Until there is one, as the stream states."""

    def __init__(self, stated_fps: float = 0) -> None:
        self.fps = stated_fps
        self._start_s: float | None = None
        self._frames = 0

    def count(self, time_s: float) -> None:
        self._frames += 1
        if self._start_s is None:
            self._start_s, self._frames = time_s, 0
        elif time_s - self._start_s >= RATE_WINDOW_S:
            self.fps = self._frames / (time_s - self._start_s)
            self._start_s, self._frames = time_s, 0


class Intake:
    """What has arrived from one source, be it decoded or not. Other threads may read it."""

    def __init__(self) -> None:
        self.frames = 0
        self.damaged_until_s = self._lost_s = -math.inf
        self.restart(0)

    def restart(self, stated_fps: float) -> None:
        """For a new connection."""
        self.rate = RateMeter(stated_fps)
        self.lag_s = 0.0
        """From the capture of the latest frame to its arrival."""
        self.connected_s = self.heard_s = uptime_s()
        self.is_falling_behind = False
        self._behind: tuple[float, float] | None = None

    def note_loss(self, time_s: float) -> None:
        if time_s - self._lost_s < LOSSY_S:
            self.damaged_until_s = time_s + LOSSY_S
        self._lost_s = time_s

    def note(self, captured_s: float, arrival_s: float) -> None:
        self.frames += 1
        self.rate.count(arrival_s)
        self.lag_s, self.heard_s = arrival_s - captured_s, arrival_s
        since_s, lag_then_s = self._behind or (arrival_s, math.inf)
        if self.lag_s < FAR_BEHIND_S:
            self._behind = None
        elif self.lag_s < lag_then_s - LEAST_GAIN_S:
            self._behind = arrival_s, self.lag_s
        self.is_falling_behind = bool(self._behind) and (
            arrival_s - since_s > FAR_BEHIND_S and self.lag_s >= lag_then_s - LEAST_GAIN_S
        )
