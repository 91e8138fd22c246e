import pickle

import cv2
import numpy as np
import pytest

from platewatch.models.training.traffic import LEFT_LANE_M, Scene, drive_by, parked, still
from platewatch.pipeline.geometry import Box, crop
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
PLATE_BOX = Box.around(PARKED.plates(0)[0][1])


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


def van(text):
    """A fleet's van: the same car, but for its plate."""
    photo, own = still(PLATE), still(text)
    crop(photo, PLATE_BOX)[:] = crop(own, PLATE_BOX)
    return photo


@pytest.mark.parametrize("second", ["AB24CDF", "AB25CDE"])
@pytest.mark.parametrize(("gap_s", "is_watched"), [(1, True), (8, True), (30, False)])
@pytest.mark.parametrize("was_there_at_start", [False, True])
def test_fleet_van_on_the_spot_of_the_last_does_not_overwrite_it(
    second, gap_s, is_watched, was_there_at_start
):
    first, following = van(PLATE), van(second)
    camera = Camera(fps=10).play(EMPTY, 0 if was_there_at_start else 1).play(lambda _: first, 3)
    camera = camera.play(EMPTY, gap_s) if is_watched else camera.go_offline(gap_s)
    camera.play(lambda _: following, 3).finish()
    assert sorted(camera.story) == sorted(one_pass() + one_pass(second))


def test_fleet_van_that_follows_one_that_stopped_does_not_overwrite_it():
    scene = Scene([drive_by(PLATE, stop_s=3), drive_by("AB24CDF", start_s=4.2, stop_s=2)])
    camera = Camera().play(scene.frame, 10).finish()
    assert sorted(camera.story) == sorted(one_pass() + one_pass("AB24CDF"))


def unlit(_time_s):
    return noisy(lambda _: cv2.convertScaleAbs(PARKED.frame(0), alpha=0.01, beta=8), 3)(0)


def plate_lamp_off(_time_s):
    image = PARKED.frame(0)
    crop(image, PLATE_BOX.grown(6, 6))[:] = 15
    return image


def behind_lorry_in_swinging_light(time_s):
    image = cv2.rectangle(PARKED.frame(0), (300, 200), (720, 576), (200, 190, 60), -1)
    return cv2.convertScaleAbs(image, alpha=0.8 + 0.4 * np.sin(time_s))


@pytest.mark.parametrize(
    ("hidden", "duration_s"),
    [(unlit, 700), (plate_lamp_off, 700), (behind_lorry_in_swinging_light, 180)],
)
def test_parked_car_that_is_hidden_or_unlit_is_not_seen_again(hidden, duration_s):
    camera = Camera(fps=5).play(Scene([drive_by(PLATE, start_s=1, stop_s=99)]).frame, 7)
    camera.fps = 1
    camera.play(cache_by_second(hidden), duration_s).play(PARKED.frame, 5)
    assert camera.story == [f"seen {PLATE}"]


def cache_by_second(draw):
    pictures = [draw(second) for second in range(6)]
    return lambda time_s: pictures[int(time_s) % len(pictures)]


def test_parked_car_leaves_soon_after_its_place_is_seen_empty():
    camera = Camera(fps=5).play(EMPTY, 1).play(PARKED.frame, 3).play(unlit, 5).play(EMPTY, 5)
    assert camera.story == one_pass()


def test_car_that_left_in_the_dark_is_seen_when_it_comes_back():
    camera = Camera(fps=1).play(PARKED.frame, 3).play(cache_by_second(unlit), 100)
    camera.fps = 10
    assert camera.play(DRIVE_BY, 4).finish().story.count(f"seen {PLATE}") == 2


def test_standing_car_needs_no_frames_and_outlasts_their_absence():
    camera = Camera().play(PARKED.frame, 8)
    assert not camera.watcher.needs_frames
    camera.go_offline(86_400).play(Scene([drive_by(PLATE, start_s=-2.5)]).frame, 0.2)
    assert camera.story == [f"seen {PLATE}"]


def test_car_that_has_driven_out_leaves_without_further_frames():
    camera = Camera().play(EMPTY, 8).play(DRIVE_BY, 2.5)
    assert camera.watcher.needs_frames
    camera.play(lambda time_s: DRIVE_BY(2.5 + time_s), 1.5)
    assert not camera.watcher.needs_frames
    for _ in range(10):
        camera.go_offline(0.5)
    assert camera.story == one_pass()


def test_watermark_by_the_way_out_does_not_keep_a_pass_open():
    smudge, draw = cv2.blur(crop(still(OTHER_PLATE), PLATE_BOX.grown(8, 8)), (15, 1)), crossing()

    def marked(time_s):
        image = draw(min(time_s, 4))
        image[355 : 355 + len(smudge), 12 : 12 + smudge.shape[1]] = smudge
        return image

    camera = Camera(fps=5).play(marked, 4)
    camera.fps, empty = 1, marked(4)
    assert camera.play(lambda _: empty, 90).story == one_pass()
