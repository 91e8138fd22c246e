from pathlib import Path

from platewatch.app.evaluation.images import score_image
from platewatch.app.evaluation.score import ImageScore, Miss, summary_table
from platewatch.pipeline.geometry import Box
from platewatch.pipeline.labels import LabelledImage, LabelledPlate
from platewatch.pipeline.plate import Candidate, Plate

HERE = Box(100, 100, 100, 20)
ELSEWHERE = Box(400, 300, 100, 20)


def read(text, confidence=0.95, box=HERE):
    return Plate(box.corners, (Candidate(text, confidence),))


def score(*reads, text="AB10", box=(100, 100, 100, 20), regions=()):
    labels = LabelledImage(Path("car.jpg"), (LabelledPlate(box=box, text=text),))
    return score_image(labels, reads, regions)


def test_twins_are_right_but_not_strictly():
    result = score(read("ABIO"))
    assert (result.accuracy, result.strict_accuracy, result.misses) == (1, 0, ())


def test_a_right_read_behind_a_surer_wrong_one_does_not_count():
    result = score(read("AB10", 0.5), read("AB18", 0.92))
    assert (result.right, result.wrong_reads, result.confident_precision) == (0, 2, 0)
    assert result.misses == (Miss("car.jpg", "AB10", "AB18", 0.92),)


def test_a_second_read_of_a_plate_is_a_wrong_read():
    result = score(read("AB10"), read("AB1", 0.4))
    assert (result.right, result.wrong_reads) == (1, 1)


def test_the_right_text_in_the_wrong_place_is_a_miss():
    result = score(read("AB10", box=ELSEWHERE))
    assert (result.right, result.wrong_reads, result.unlabelled_reads) == (0, 0, 1)


def test_a_crop_is_scored_wherever_the_read_lies():
    result = score(read("AB10", box=ELSEWHERE), box=None)
    assert (result.accuracy, result.found_rate) == (1, None)


def test_a_plate_that_nobody_read_counts_for_finding_alone():
    result = score(read("XY99"), text=None, regions=[HERE])
    assert (result.accuracy, result.wrong_reads, result.found_rate) == (None, 0, 1)


def test_a_region_must_overlap_by_half_to_find_a_plate():
    assert score(regions=[Box(100, 100, 50, 20)]).found == 1
    result = score(regions=[Box(100, 100, 49, 20), ELSEWHERE])
    assert (result.found, result.false_regions_per_frame) == (0, 2)


def test_a_read_in_a_picture_without_plates_is_listed():
    result = score_image(LabelledImage(Path("sign.jpg"), ()), [read("STOP")], [])
    assert result.misses == (Miss("sign.jpg", None, "STOP", 0.95),)


def test_calibration_adds_up_over_images():
    reads = [read("AB10", 0.9), read("AB10", 0.8), read("AB10", 0.7), read("AB18", 0.99)]
    total = ImageScore.total(map(score, reads))
    assert (total.confident_precision, total.confident_recall) == (1 / 2, 1 / 3)


def test_a_large_set_does_not_outweigh_a_small_one_in_the_average():
    sets = {"large": ImageScore(labelled=100, right=100), "small": ImageScore(labelled=2, right=1)}
    headings, rows = summary_table(sets)
    assert dict(zip(headings, rows[-1], strict=True))["right"] == "75.0%"
