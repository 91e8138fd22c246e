"""A wall clock that jumps, and time that passes at once."""

import time

from platewatch.app import clock

HOUR_S = 3600
DAY_S = 24 * HOUR_S
YEAR_S = 365 * DAY_S


class FakeTime:
    """Moves `time.time` and the uptime. Threads' timeouts keep their real pace."""

    def __init__(self, monkeypatch):
        self._wall_s = self._up_s = 0
        wall_ns, uptime_s = time.time_ns, clock.uptime_s
        monkeypatch.setattr(time, "time", lambda: wall_ns() / 1e9 + self._wall_s + self._up_s)
        monkeypatch.setattr(time, "time_ns", lambda: round(time.time() * 1e9))
        monkeypatch.setattr(clock, "uptime_s", lambda: uptime_s() + self._up_s)

    def jump(self, by_s):
        self._wall_s += by_s

    def wait(self, for_s):
        self._up_s += for_s
