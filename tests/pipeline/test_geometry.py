import numpy as np
import pytest

from platewatch.pipeline.geometry import Box, rectify, side_lengths
from tests.support.plates import plate_picture, scene_with


def test_overlap_is_of_the_smaller_box_and_iou_of_both():
    large, small = Box(0, 0, 10, 10), Box(5, 0, 5, 5)
    assert (large.overlap(small), large.iou(small)) == (1, 0.25)
    assert large.iou(Box(20, 20, 0, 0)) == 0


def test_rectifying_a_whole_image_to_its_own_size_changes_no_pixel():
    image = np.random.default_rng(0).integers(0, 256, (20, 40, 3), np.uint8)
    assert np.array_equal(rectify(image, Box.of_image(image).corners, (40, 20)), image)


@pytest.mark.parametrize("width_px", [200, 600])
def test_a_tilted_plate_comes_out_straight(width_px):
    picture = plate_picture("AB12CDE")
    scene, corners = scene_with(picture, width_px, degrees=20)
    straight = rectify(picture, Box.of_image(picture).corners, (128, 32))
    assert side_lengths(corners)[0] == pytest.approx(width_px)
    assert np.corrcoef(rectify(scene, corners, (128, 32)).flat, straight.flat)[0, 1] > 0.97
