"""Work is counted in frames taken, pixels searched and reads, which no busy machine can change."""

import weakref

import cv2
import numpy as np

from platewatch.models.training.traffic import Scene, Vehicle, drive_by, parked, still
from tests.pipeline.video.camera import EMPTY, PLATE, Camera, noisy, one_pass, shifted

FRAME_PX = 720 * 576


def test_empty_scene_with_sensor_noise_is_only_swept_now_and_then():
    camera = Camera().play(noisy(EMPTY, 6), 30)
    assert camera.frames < 30 * 25 / 3
    assert 5 * FRAME_PX < camera.meter.pixels < 15 * FRAME_PX
    assert camera.story == []


def test_parked_car_is_seldom_read():
    camera = Camera().play(noisy(Scene([parked(PLATE)]).frame), 40)
    assert camera.story == [f"seen {PLATE}"]
    assert camera.watcher.open_passes()[0].reads < 10


def test_drive_by_is_read_in_few_of_its_frames():
    camera = Camera().play(Scene([drive_by(PLATE)]).frame, 4).finish()
    assert camera.story == one_pass()
    assert camera.passes[0].reads < 12
    assert camera.meter.pixels < 20 * FRAME_PX


def test_clutter_keeps_no_frames_alive():
    smudged = cv2.blur(still(PLATE), (19, 3))
    frames = []

    def drifting(time_s):
        frames.append(weakref.ref(image := shifted(smudged, -150 * time_s)))
        return image

    camera = Camera().play(drifting, 2)
    assert camera.story == []
    assert sum(frame() is not None for frame in frames) <= 1


def test_creeping_car_is_not_lost():
    scene = Scene([Vehicle(PLATE, ((0, 26), (60, 12)))])
    assert Camera(fps=4).play(scene.frame, 60).finish().story == one_pass()


def test_plate_that_dawn_reveals_is_found():
    photo = still(PLATE)
    camera = Camera(fps=2).play(lambda time_s: cv2.convertScaleAbs(photo, alpha=time_s / 200), 100)
    assert camera.story == [f"seen {PLATE}"]


def test_small_plate_in_a_large_busy_picture_is_not_lost():
    """Everything moves, so that most searches are made at half size."""
    photo = Scene([parked(PLATE, distance_m=34)], (1920, 1080)).frame(0)
    camera = Camera().play(EMPTY, 10)
    camera.play(lambda time_s: np.roll(photo, round(150 * time_s), axis=1), 1.5).finish()
    assert camera.story == one_pass()
