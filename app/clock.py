"""Time that a wrong or jumping wall clock can't falsify."""

import math
import platform
import threading
import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Self
from uuid import uuid4

EARLIEST_S = datetime(2026, 1, 1, tzinfo=UTC).timestamp()
"""This program did not exist before."""
JUMP_S = 60
DOUBT_AFTER_JUMP_AHEAD_S = 60
DOUBT_AFTER_JUMP_BACK_S = 3600
CATCH_UP_RATE = 24
"""How many times faster than real time the steady time follows a clock that is ahead of it."""
SKEW_S = 5
"""The clocks of two machines may differ by this."""

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
_BOOT = (_BOOT_ID.read_text() if _BOOT_ID.exists() else uuid4().hex)[:8]
_HOST = platform.node()


def uptime_s() -> float:
    """Unlike `time.monotonic` on Linux, it counts a suspension."""
    has_boot_time = hasattr(time, "CLOCK_BOOTTIME")
    return time.clock_gettime(time.CLOCK_BOOTTIME) if has_boot_time else time.monotonic()


@dataclass(frozen=True, slots=True)
class Instant:
    """A moment whose age is right in any process, whatever the wall clock does meanwhile."""

    unix_s: float
    uptime_s: float = 0
    boot: str = ""
    host: str = ""

    @classmethod
    def now(cls) -> Self:
        return cls(time.time(), uptime_s(), _BOOT, _HOST)

    def earlier(self, by_s: float) -> Self:
        return replace(self, unix_s=self.unix_s - by_s, uptime_s=self.uptime_s - by_s)

    @property
    def age_s(self) -> float:
        if self.boot == _BOOT:
            return uptime_s() - self.uptime_s
        by_the_wall_s = time.time() - self.unix_s
        if by_the_wall_s < -SKEW_S:
            return math.inf
        return max(by_the_wall_s, uptime_s() if self.host == _HOST else 0)


class Clock:
    """Judges the wall clock by the uptime, and by the last time that the store knew."""

    def __init__(self, last_steady_s: float | None = None) -> None:
        self._lock = threading.Lock()
        self._steady_s = last_steady_s
        self._looked_s = self._held_since_s = uptime_s()
        # An offset is the wall clock less the uptime. Only a jump changes it.
        self._latest_offset_s = time.time() - self._looked_s
        self._offset_s = self._former_offset_s = (last_steady_s or EARLIEST_S) - self._looked_s
        self._has_been_right = False

    @property
    def problem(self) -> str | None:
        """Why the wall clock is not believed. Meanwhile, nothing may rest on the date."""
        with self._lock:
            return self._look()

    @property
    def steady_time(self) -> datetime | None:
        """The time, but that it never leaps ahead. None while the clock is not believed."""
        with self._lock:
            if self._look() or self._steady_s is None:
                return None
            return datetime.fromtimestamp(self._steady_s, UTC)

    def _look(self) -> str | None:
        wall_s, up_s = time.time(), uptime_s()
        offset_s, passed_s, self._looked_s = wall_s - up_s, up_s - self._looked_s, up_s
        if abs(offset_s - self._latest_offset_s) > JUMP_S:
            self._held_since_s = up_s
        self._latest_offset_s = offset_s
        if wall_s < EARLIEST_S:
            return f"the clock says that the year is {time.gmtime(max(0, wall_s)).tm_year}"
        if abs(jump_s := offset_s - self._offset_s) > JUMP_S:
            if not self._accepts(jump_s, up_s - self._held_since_s):
                way = "ahead" if jump_s > 0 else "back"
                return f"the clock has jumped {way} by {_in_words(abs(jump_s))}"
            self._former_offset_s = self._offset_s if self._has_been_right else offset_s
        self._offset_s, self._has_been_right = offset_s, True
        self._steady_s = min(wall_s, (self._steady_s or wall_s) + CATCH_UP_RATE * passed_s)
        return None

    def _accepts(self, jump_s: float, held_s: float) -> bool:
        if jump_s > 0 and not self._has_been_right:  # the service was off, or the clock unset
            return True
        is_undone = abs(self._offset_s + jump_s - self._former_offset_s) <= JUMP_S
        doubt_s = DOUBT_AFTER_JUMP_AHEAD_S if jump_s > 0 else DOUBT_AFTER_JUMP_BACK_S
        return is_undone or held_s >= doubt_s


def _in_words(span_s: float) -> str:
    if span_s >= 2 * 86_400:
        return f"{span_s / 86_400:.0f} days"
    return f"{span_s / 3600:.0f} hours" if span_s >= 2 * 3600 else f"{span_s / 60:.0f} minutes"
