"""The stages that look for plates."""

import cv2
import numpy as np
import pytest

from platewatch.pipeline.classic.detector import COARSE_HOG
from platewatch.pipeline.classic.regions import (
    Pyramid,
    RegionFinder,
    as_box,
    as_row,
    best_apart,
    connected_regions,
    harris_response,
    niblack,
    shifted,
    shifts_between,
    to_grey,
)
from platewatch.pipeline.geometry import Box
from tests.support.plates import plate_picture, scene_with


def plate_in_scene(width_px=150):
    scene, corners = scene_with(plate_picture("AB12CDE"), width_px)
    return to_grey(scene), np.array([as_row(Box.around(corners))])


@pytest.mark.parametrize("stride", [1, 2])
def test_harris_is_positive_at_a_corner_negative_on_an_edge_and_zero_elsewhere(stride):
    square = np.pad(np.full((40, 40), 255, np.uint8), 20)
    response = harris_response(square, stride=stride)
    corner, edge, flat = (
        response[y // stride, x // stride] for y, x in [(20, 20), (20, 40), (4, 4)]
    )
    assert corner > flat == 0 > edge


def test_niblack_is_the_mean_of_a_block_plus_k_deviations():
    values = np.random.default_rng(0).random((30, 30), np.float32)
    blocks = np.lib.stride_tricks.sliding_window_view(values, (5, 5))
    expected = values[2:-2, 2:-2] > blocks.mean(axis=(2, 3)) + 0.5 * blocks.std(axis=(2, 3))
    (mask,) = niblack(values, (5, 5), [0.5])
    assert np.array_equal(mask[2:-2, 2:-2], expected)


def test_connected_regions_leave_out_specks():
    mask = np.zeros((50, 90), np.uint8)
    mask[10:20, 30:70] = mask[40, 5] = 1
    assert [as_box(row) for row in connected_regions(mask)] == [Box(30, 10, 40, 10)]


@pytest.mark.parametrize("width_px", [60, 150, 500])
def test_some_region_lies_on_a_plate_of_any_size(width_px):
    grey, (plate,) = plate_in_scene(width_px)
    regions = RegionFinder().find(Pyramid(grey))
    assert max(as_box(region).iou(as_box(plate)) for region in regions) > 0.5


def test_hog_changes_little_with_light_and_scale():
    grey, plate = plate_in_scene()
    boxes = np.vstack([plate, np.add(plate, (0, 30, 0, 0))])
    usual, beside = COARSE_HOG.describe(Pyramid(grey), boxes)
    (changed,) = COARSE_HOG.describe(Pyramid(cv2.resize(grey // 2, None, fx=2, fy=2)), 2 * plate)
    assert np.linalg.norm(changed - usual) < 0.2 * np.linalg.norm(beside - usual)


def test_a_region_is_described_alike_whatever_shares_its_batch():
    grey, plate = plate_in_scene()
    batch = COARSE_HOG.describe(Pyramid(grey), np.vstack([plate * 0.9, plate, plate * 1.1]))
    assert np.allclose(batch[1], COARSE_HOG.describe(Pyramid(grey), plate)[0], atol=1e-5)


def test_the_anomaly_detector_accepts_a_plate_and_not_a_pole(engine):
    grey, plate = plate_in_scene()
    grey[:200, 100:108] = 255
    descriptors = COARSE_HOG.describe(Pyramid(grey), np.vstack([plate, [104, 100, 60, 20]]))
    assert engine.detector.anomaly.accepts(descriptors).tolist() == [True, False]


def test_a_shift_carries_a_box_to_its_goal():
    box, goal = np.array([[50.0, 40, 80, 20]]), np.array([[60.0, 35, 100, 30]])
    assert np.allclose(shifted(box, shifts_between(box, goal)), goal)


def test_of_overlapping_boxes_only_the_best_stays():
    boxes = np.array([[50.0, 40, 80, 20], [52, 40, 80, 20], [300, 40, 80, 20]])
    assert best_apart(boxes, np.array([-0.5, 0.2, -0.9]), 0.5, count=3).tolist() == [1, 2]
