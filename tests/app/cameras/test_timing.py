import time
from itertools import pairwise

import pytest

from platewatch.app.cameras.capture.timing import ArrivalClock, CaptureClock, Intake, WallClock
from platewatch.app.clock import uptime_s

FRAMES = range(500)


def size_of(index):
    return 50_000 if index % 50 == 0 else 5_000


def times_of(arrivals_s, stated_fps=25, sizes=size_of, busy=False):
    """A `busy` reader finds each frame waiting."""
    clock, waits_s = CaptureClock(), [b - a for a, b in pairwise([0, *arrivals_s])]
    return [
        clock.time_of(index / stated_fps, arrival_s, 0 if busy else waits_s[index], sizes(index))
        for index, arrival_s in enumerate(arrivals_s)
    ]


def falls_behind(arrivals_s, times_s):
    intake = Intake()
    return any(
        intake.note(time_s, arrival_s) or intake.is_falling_behind
        for time_s, arrival_s in zip(times_s, arrivals_s, strict=True)
    )


def test_frames_that_arrive_in_bursts_are_timed_evenly():
    times = times_of([-(-i // 5) / 5 for i in FRAMES])
    assert [b - a for a, b in pairwise(times)] == pytest.approx([0.04] * 499, abs=0.003)


@pytest.mark.parametrize("stall_s", [1, 4, 11])
def test_the_frames_of_a_stall_keep_their_times_and_their_connection(stall_s):
    arrivals = [max(i / 25, 2 + stall_s + i / 1000) if i > 50 else i / 25 for i in FRAMES]
    times = times_of(arrivals)
    assert times == pytest.approx([i / 25 for i in FRAMES], abs=0.15)
    assert not falls_behind(arrivals, times)


@pytest.mark.parametrize(
    ("arrivals", "options"),
    [
        ([sum(map(size_of, range(i + 1))) / 74_000 for i in FRAMES], {}),
        ([i * 0.08 for i in FRAMES], {"sizes": lambda _: 5_000}),
        ([i * 0.08 for i in FRAMES], {"busy": True}),
    ],
    ids=["throttled", "throttled with equal frames", "too little CPU"],
)
def test_lag_is_never_hidden(arrivals, options):
    times = times_of(arrivals, **options)
    assert times[-1] - times[0] == pytest.approx(20, abs=0.3)
    assert falls_behind(arrivals, times)


@pytest.mark.parametrize("true_fps", [12, 20, 24.97, 25.03, 50])
def test_a_camera_with_a_wrong_clock_does_not_drift_away(true_fps):
    arrivals = [i / true_fps for i in FRAMES]
    times = times_of(arrivals)
    assert all(time_s <= arrival_s for time_s, arrival_s in zip(times, arrivals, strict=True))
    assert times[-1] == pytest.approx(arrivals[-1], abs=0.01)
    assert not falls_behind(arrivals, times)


@pytest.mark.parametrize("is_delivered", [True, False])
def test_a_stream_with_no_timestamps_is_timed_through_a_stall(is_delivered):
    captured = [i / 10 for i in range(150) if is_delivered or not 50 < i < 90]
    arrivals = [max(t, 9 + t / 1000) if t > 5 else t for t in captured]
    clock, waits = ArrivalClock(25), [b - a for a, b in pairwise([0, *arrivals])]
    times = list(map(clock.time_of, arrivals, waits))
    assert sum(abs(a - b) > 0.2 for a, b in zip(times, captured, strict=True)) <= 1


@pytest.mark.parametrize("jump_s", [-3600, 0.5, 4e7])
def test_capture_times_follow_the_wall_clock_after_it_jumps(monkeypatch, jump_s):
    clock, moment_s, real = WallClock(), uptime_s(), time.time
    before_s = clock.unix_of(moment_s)
    assert before_s == pytest.approx(time.time(), abs=5)
    monkeypatch.setattr(time, "time", lambda: real() + jump_s)
    assert clock.unix_of(moment_s) - before_s == pytest.approx(jump_s, abs=0.2)


def test_one_lost_frame_is_let_be_and_two_make_a_stream_lossy_for_a_while():
    intake = Intake()
    intake.note_loss(100)
    intake.note_loss(200)
    assert intake.damaged_until_s < 0
    intake.note_loss(203)
    assert intake.damaged_until_s == 213
