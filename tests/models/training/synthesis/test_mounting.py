from random import Random

import numpy as np
import pytest

from platewatch.models.training.synthesis.mounting import lettering_beside, mount_neighbour
from platewatch.models.training.synthesis.typefaces import TypeCase
from platewatch.pipeline.geometry import Box

PLATE = Box(200, 200, 120, 26)
CASE = TypeCase()


@pytest.mark.parametrize("seed", range(10))
def test_lettering_and_a_second_plate_stand_clear_of_the_first(seed):
    rng, scene = Random(seed), np.full((426, 520, 3), 128, np.uint8)
    lettering_beside(scene, PLATE.corners, CASE, rng)
    assert (scene != 128).any()
    second = mount_neighbour(scene, np.zeros((50, 150, 3), np.uint8), PLATE.corners, rng)
    assert Box.around(second).overlap(PLATE.grown(20, 20)) > 0
    assert (scene[201:225, 201:319] == 128).all()
