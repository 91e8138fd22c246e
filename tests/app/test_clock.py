import math
import time
from dataclasses import replace

import pytest

from platewatch.app.clock import Clock, Instant
from tests.support.clocks import DAY_S, HOUR_S, YEAR_S, FakeTime


@pytest.fixture
def now(monkeypatch):
    return FakeTime(monkeypatch)


@pytest.mark.parametrize("jump_s", [-HOUR_S, -40, YEAR_S, -57 * YEAR_S])
def test_an_age_is_right_whatever_the_wall_clock_does(now, jump_s):
    instant = Instant.now().earlier(3)
    now.jump(jump_s)
    now.wait(45)
    assert instant.age_s == pytest.approx(48, abs=1)


def test_after_a_reboot_an_event_is_at_least_as_old_as_the_boot(now):
    before_reboot = replace(Instant.now(), boot="another")
    assert before_reboot.age_s >= Instant.now().uptime_s - 1
    elsewhere = replace(before_reboot, host="another")
    assert elsewhere.age_s < 1
    now.jump(-HOUR_S)
    assert elsewhere.age_s == math.inf


def test_a_clock_at_1970_is_not_believed_until_it_is_set(now):
    now.jump(lost_s := 60 - time.time())
    clock = Clock()
    now.wait(2 * DAY_S)
    assert (clock.problem, clock.steady_time) == ("the clock says that the year is 1970", None)
    now.jump(-lost_s)
    assert clock.problem is None


@pytest.mark.parametrize(
    ("jump_s", "words"), [(YEAR_S, "ahead by 365 days"), (-HOUR_S / 2, "back by 30 minutes")]
)
def test_a_jump_is_doubted_until_it_is_undone(now, jump_s, words):
    clock = Clock()
    assert clock.problem is None
    now.jump(jump_s)
    now.wait(7)
    assert words in clock.problem
    now.jump(-jump_s)
    assert clock.problem is None


def test_a_clock_behind_the_store_is_doubted_at_start_and_believed_once_it_has_held(now):
    clock = Clock(last_steady_s=time.time() + 5 * DAY_S)
    assert "back by 5 days" in clock.problem
    now.wait(HOUR_S + 1)
    assert clock.problem is None
    assert clock.steady_time.timestamp() == pytest.approx(time.time(), abs=5)


def test_the_steady_time_follows_a_clock_that_leapt_without_leaping(now):
    stopped_s = time.time()
    now.jump(10 * DAY_S)
    clock = Clock(stopped_s)
    now.wait(HOUR_S)
    assert clock.problem is None
    assert clock.steady_time.timestamp() - stopped_s == pytest.approx(DAY_S, rel=0.01)
    now.wait(12 * HOUR_S)
    assert clock.steady_time.timestamp() == pytest.approx(time.time(), abs=5)
