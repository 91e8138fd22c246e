import numpy as np
import pytest

from platewatch.pipeline.classic.stages import stage_pictures
from tests.support.plates import plate_picture, scene_with


def test_every_stage_is_a_picture_and_the_names_sort_in_order(engine):
    scene, _ = scene_with(plate_picture("AB12CDE"))
    untouched, pictures = scene.copy(), dict(stage_pictures(engine, scene))
    assert list(pictures) == sorted(pictures)
    assert {"1-harris", "2-niblack", "7-plate1-row1-3-seams"} <= pictures.keys()
    assert all(p.dtype == np.uint8 and p.shape[2] == 3 and p.std() > 0 for p in pictures.values())
    assert np.array_equal(scene, untouched)


@pytest.mark.parametrize("shape", [(1, 1, 3), (9, 900, 3), (200, 300, 3)])
def test_a_blank_picture_has_stages_too(engine, shape):
    assert "6-plates" in dict(stage_pictures(engine, np.zeros(shape, np.uint8)))
