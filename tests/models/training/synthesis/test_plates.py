from itertools import pairwise
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewatch.models.training.synthesis.plates import PlateArtist
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.geometry import Box

ARTIST = PlateArtist()


@given(st.integers())
def test_every_character_has_a_box_on_the_plate_in_reading_order(seed):
    plate = ARTIST.draw(Random(seed), rows=None, worn=True)
    boxes = plate.character_boxes
    assert len(boxes) == len(plate.text)
    assert all(Box.of_image(plate.image).overlap(box) == 1 for box in boxes)
    assert all(a.x < b.x or a.centre[1] < b.y for a, b in pairwise(boxes))


def test_a_seed_draws_the_same_plate_again():
    first, again, other = (ARTIST.draw(Random(seed), worn=True) for seed in (1, 1, 2))
    assert np.array_equal(first.image, again.image)
    assert first.text == again.text != other.text


def test_chinese_plates_without_a_chinese_font_say_what_is_missing():
    with pytest.raises(PlatewatchError, match="CJK font"):
        ARTIST.draw(Random(0), "cn")
