from random import Random

import numpy as np
import pytest

from platewatch.models.training.traffic import Scene
from platewatch.models.training.vehicle.lessons import Lessons
from platewatch.models.training.vehicle.teacher import Labels, Photo, drawn_vehicles
from platewatch.pipeline.vehicle import INPUT_SIZE, Color, VehicleType

CARS = 20


@pytest.fixture(scope="module")
def lessons():
    """Red cars, of which the teacher takes the first for a van."""
    types = np.eye(len(VehicleType))[[1] + [0] * (CARS - 1)]
    colors = np.eye(len(Color))[[list(Color).index(Color.RED)] * CARS]
    labels = Labels(np.zeros((CARS, 1)), colors, types, np.eye(2)[[0] * CARS])
    photos, street = list(drawn_vehicles(CARS)), Photo("street", Scene().frame(0))
    return Lessons(photos, labels, list(range(CARS - 5)), [street])


@pytest.fixture(scope="module")
def drawn(lessons):
    rng = Random(0)
    return [lessons.draw(rng) for _ in range(300)]


def test_lessons_have_the_networks_size_and_some_have_no_vehicle(drawn):
    assert {lesson.image.shape for lesson in drawn} == {(*INPUT_SIZE[::-1], 3)}
    assert 0.1 < np.mean([lesson.photo is None for lesson in drawn]) < 0.35


def test_held_out_photos_are_never_shown(drawn):
    assert {lesson.photo for lesson in drawn} == {None, *range(CARS - 5)}


def test_a_rare_type_is_shown_more_than_its_share(drawn):
    rows = [lesson.photo for lesson in drawn]
    assert rows.count(0) > 2 * np.mean([rows.count(row) for row in range(1, CARS - 5)])


def test_no_colour_is_taught_from_a_grey_picture(drawn):
    grey = [lesson for lesson in drawn if not np.ptp(lesson.image, axis=2).any()]
    assert grey
    assert not any(lesson.colors.any() for lesson in grey)


def test_a_lesson_leaves_its_photo_as_it_was_so_a_resumed_run_sees_the_same(lessons, drawn):
    rng = Random(0)
    assert all(np.array_equal(lessons.draw(rng).image, lesson.image) for lesson in drawn[:60])
