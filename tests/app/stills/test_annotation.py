import numpy as np
import pytest

from platewatch.app.stills.annotation import annotate, draw_label
from platewatch.pipeline.geometry import Box
from platewatch.pipeline.plate import Candidate, Plate


def test_each_script_is_drawn_as_itself():
    characters = "A?\uffff京粤가허むねوبกขЖЯΩ"
    labels = {draw_label(character, 24).tobytes() for character in characters}
    assert len(labels) == len(characters)


def test_letters_that_are_typed_from_the_right_are_drawn_from_the_right():
    one, two = draw_label("ب", 24), draw_label("وب", 24)
    assert np.array_equal(two[:, : one.shape[1] - 8], one[:, :-8])


@pytest.mark.parametrize("box", [Box(-30, -9, 90, 20), Box(50, 70, 90, 20), Box(0, 200, 9, 9)])
def test_a_label_stays_inside_a_small_picture(box):
    image = np.zeros((80, 60, 3), np.uint8)
    assert annotate(image, [Plate(box.corners, (Candidate("12가3456", 0.9),))]).any()
    assert not image.any()
