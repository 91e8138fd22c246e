import pytest

from tests.support.traffic.episodes import STORIES, episode, no_vehicle
from tests.support.traffic.judge import Verdict, judge
from tests.support.traffic.scripted import ScriptedCamera


@pytest.mark.parametrize("first", range(len(STORIES)), ids=[story.__name__ for story in STORIES])
def test_each_simulated_vehicle_makes_one_right_pass(first):
    seeds = range(first, 4 * len(STORIES), len(STORIES))
    verdict = sum((judge(ScriptedCamera(episode(seed))) for seed in seeds), Verdict())
    assert verdict.notes == []
    assert verdict.counts["right"] == verdict.counts["vehicles"] > 0


def test_signs_clocks_and_passers_by_from_night_to_night_make_no_pass():
    camera = ScriptedCamera(no_vehicle(0, duration_s=400))
    assert judge(camera).notes == []
    assert camera.reads > 0
