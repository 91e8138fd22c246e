import pickle

import cv2
import numpy as np
import pytest

from platewatch.models.training.traffic import LEFT_LANE_M, Scene, drive_by, parked, still
from platewatch.pipeline.geometry import Box
from platewatch.pipeline.video.passes import EventType
from tests.pipeline.video.camera import (
    EMPTY,
    OTHER_PLATE,
    PLATE,
    Camera,
    crossing,
    noisy,
    one_pass,
    shifted,
    shipped_recognizer,
)

PARKED = Scene([parked(PLATE)])
DRIVE_BY = Scene([drive_by(PLATE)]).frame


def behind_pedestrian(time_s):
    """Someone strolls up to the plate, stands before it for ten seconds, and strolls on."""
    image = PARKED.frame(0)
    x = Box.around(PARKED.plates(0)[0][1]).centre[0]
    x += np.interp(time_s, [0, 3, 13, 16], [-170, 0, 0, 170])
    return cv2.rectangle(image, (round(x) - 65, 250), (round(x) + 65, 560), (70, 50, 40), -1)


def test_parked_car_does_not_fire_again_through_light_a_pedestrian_a_reconnect_and_a_restart():
    photo = PARKED.frame(0)

    def changing_light(time_s):
        return cv2.convertScaleAbs(photo, alpha=(1, 0.35, 1.25, 0.6)[int(time_s / 70) % 4])

    before = Camera(fps=0.25).play(changing_light, 600)
    before.fps = 25
    before.play(behind_pedestrian, 16).play(PARKED.frame, 2).go_offline(120).play(PARKED.frame, 8)
    after = Camera(resumed=pickle.loads(pickle.dumps(before.watcher.open_passes())), fps=0.25)
    after.time_s = before.time_s + 30
    after.play(changing_light, 440)
    after.fps = 1
    after.play(EMPTY, 70)

    assert before.story + after.story == one_pass()
    [pass_] = after.passes
    assert pass_.id == before.events(EventType.SEEN)[0].pass_.id
    assert pass_.last_seen_s - pass_.first_seen_s > 20 * 60


def test_car_that_has_only_just_stopped_outlasts_a_pedestrian():
    camera = Camera().play(behind_pedestrian, 16).play(PARKED.frame, 3).finish()
    assert camera.story == one_pass()


def test_drive_by_with_blurred_frames_is_one_pass_and_the_return_is_another():
    def blurred_now_and_then(time_s):
        is_blurred = int(time_s * 6) % 2
        return cv2.blur(DRIVE_BY(time_s), (13, 3)) if is_blurred else DRIVE_BY(time_s)

    camera = Camera().play(blurred_now_and_then, 4).play(EMPTY, 6).go_offline(114)
    camera.play(blurred_now_and_then, 8)
    assert camera.story == one_pass() + one_pass()
    assert camera.passes[0].id != camera.passes[1].id


@pytest.mark.parametrize("gap_s", [1, 0])
@pytest.mark.parametrize("second", ["AB24CKF", OTHER_PLATE])
def test_next_car_on_the_same_spot_is_not_taken_for_the_first(second, gap_s):
    camera = Camera().play(PARKED.frame, 3).play(EMPTY, gap_s)
    camera.play(Scene([parked(second)]).frame, 3).finish()
    assert sorted(camera.story) == sorted(one_pass() + one_pass(second))
    assert_pictures_show_their_own_plates(camera)


@pytest.mark.parametrize("second", ["AB24CKF", "AB25CDE"])
def test_look_alike_plates_that_follow_each_other_are_two_passes(second):
    scene = Scene([drive_by(PLATE), drive_by(second, start_s=1.8)])
    camera = Camera().play(scene.frame, 6).finish()
    assert sorted(camera.story) == sorted(one_pass() + one_pass(second))
    assert_pictures_show_their_own_plates(camera)


@pytest.mark.parametrize("second", ["AB25CDE", OTHER_PLATE])
def test_two_cars_at_once_are_two_passes(second):
    scene = Scene([drive_by(PLATE), drive_by(second, lane_m=LEFT_LANE_M)])
    camera = Camera().play(scene.frame, 4).finish()
    assert sorted(camera.story) == sorted(one_pass() + one_pass(second))
    assert_pictures_show_their_own_plates(camera)


def test_car_that_passes_a_parked_one_is_not_missed():
    scene = Scene([parked(PLATE), drive_by(OTHER_PLATE, start_s=5, lane_m=LEFT_LANE_M)])
    camera = Camera().play(scene.frame, 14)
    assert camera.story == [f"seen {PLATE}", *one_pass(OTHER_PLATE)]


@pytest.mark.parametrize(("fps", "speed_px_s"), [(4, 700), (25, 1800), (25, -400)])
def test_fast_car_or_slow_camera_gives_one_pass(fps, speed_px_s):
    camera = Camera(fps=fps).play(crossing(speed_px_s=speed_px_s), 3).finish()
    assert camera.story == one_pass()


def test_hand_held_camera_gives_one_pass():
    photo = still(PLATE)

    def shaking(time_s):
        return shifted(photo, -150 + 130 * np.sin(5 * time_s), -120 + 70 * np.sin(7 * time_s))

    assert Camera().play(noisy(shaking), 6).finish().story == one_pass()


def test_short_reconnect_does_not_repeat_a_moving_car():
    slow = crossing(speed_px_s=100)
    camera = Camera().play(slow, 3).go_offline(3).play(lambda time_s: slow(time_s + 6), 8)
    assert camera.story == one_pass()


def test_clock_that_steps_back_neither_stalls_nor_repeats():
    camera = Camera()
    camera.time_s = 5000
    camera.play(PARKED.frame, 3)
    camera.time_s = 100
    scene = Scene([parked(PLATE), drive_by(OTHER_PLATE, lane_m=LEFT_LANE_M)])
    assert camera.play(scene.frame, 20).story == [f"seen {PLATE}", *one_pass(OTHER_PLATE)]


def test_change_of_resolution_does_not_repeat_a_parked_car():
    camera = Camera().play(PARKED.frame, 2).play(Scene([parked(PLATE)], (1280, 720)).frame, 20)
    assert camera.story == [f"seen {PLATE}"]


def assert_pictures_show_their_own_plates(camera):
    for _, event in camera.timed_events:
        if event.pictures:
            plate, recognizer = event.pass_.plate, shipped_recognizer()
            readings = recognizer.engine.reader.read(event.pictures.frame, plate.corners)
            assert recognizer.decode(plate.corners, readings).text == plate.text
            assert recognizer.recognize_crop(event.pictures.plate)[0].text == plate.text
