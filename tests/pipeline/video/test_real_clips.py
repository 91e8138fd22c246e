import pytest

from platewatch.app.evaluation.score import VideoScore
from platewatch.app.evaluation.video import evaluate_clips
from platewatch.app.settings.recognition import RecognitionSettings
from tests.pipeline.video.camera import shipped_recognizer


def score(folder):
    return VideoScore.total(evaluate_clips(shipped_recognizer(), folder, RecognitionSettings()))


@pytest.mark.parametrize("name", ["site-signs", "reflection-glass", "reflection-ground"])
def test_signs_and_reflections_make_no_pass_beside_the_vehicle(real_data, name):
    total = score(real_data / "field" / name)
    assert total.misses == ()
    assert total.right == total.labelled > 0


def test_mirrored_streams_invent_no_pass(real_data):
    total = score(real_data / "field" / "mirrored-stream")
    assert total.labelled > 0
    assert (total.wrong_reads, total.unlabelled_reads) == (0, 0)
