from itertools import pairwise

import pytest

from platewatch.app.cameras.capture.streams import MAX_LAG_S, CaptureClock

START_S = 1_800_000_000


def times_of(frames):
    clock = CaptureClock()
    return [
        clock.time_of(position_s, START_S + arrival_s) - START_S for position_s, arrival_s in frames
    ]


def test_frames_that_arrive_in_bursts_are_timed_evenly():
    times = times_of((i / 25, -(-i // 5) / 5) for i in range(100))
    assert [b - a for a, b in pairwise(times)] == pytest.approx([0.04] * 99, abs=0.003)


@pytest.mark.parametrize("camera_speed", [0.5, 0.999, 1.001, 2])
def test_a_camera_with_a_wrong_clock_does_not_drift_away(camera_speed):
    lags = [
        i - time_s for i, time_s in enumerate(times_of((i * camera_speed, i) for i in range(9999)))
    ]
    assert min(lags) >= 0
    assert max(lags) <= (0.01 if abs(camera_speed - 1) < 0.01 else MAX_LAG_S)
