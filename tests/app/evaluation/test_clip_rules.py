from uuid import uuid4

from platewatch.app.evaluation.score import Miss
from platewatch.app.evaluation.video import LabelledClip, score_clip
from platewatch.pipeline.video.passes import Pass
from tests.support.passes import plate


def score(labels, *reported):
    passes = [
        Pass(uuid4(), plate(text, 0.9), time_s, time_s + 1, reads=3) for text, time_s in reported
    ]
    return score_clip("clip", LabelledClip(clip="clip", passes=labels, fps=25), passes)


def test_a_car_that_comes_twice_needs_two_passes():
    result = score([{"text": "AB10CDE"}] * 2, ("ABIOCDE", 0))
    assert (result.labelled, result.right, result.strictly_right) == (2, 1, 0)


def test_a_second_pass_of_one_car_is_a_repeat_or_a_wrong_read():
    result = score([{"text": "AB12CDE"}], ("AB12CDF", 0), ("AB12CDE", 2), ("AB12CDE", 4))
    assert (result.right, result.repeats, result.wrong_reads) == (1, 1, 1)


def test_a_misread_is_listed_beside_its_label():
    result = score([{"text": "AB12CDE"}], ("AB12CDF", 0))
    assert (result.wrong_reads, result.misses) == (1, (Miss("clip", "AB12CDE", "AB12CDF", 0.9),))


def test_an_illegible_pass_excuses_one_report_at_its_own_time():
    illegible = [{"text": None, "legible": False, "first_frame": 0, "last_frame": 50}]
    assert score(illegible).accuracy is None
    assert score(illegible, ("XY1", 1)).unlabelled_reads == 0
    assert score(illegible, ("XY1", 1), ("XY2", 1)).unlabelled_reads == 1
    assert score(illegible, ("XY1", 9)).unlabelled_reads == 1
