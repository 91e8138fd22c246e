import cv2
import numpy as np
import pytest

from platewatch.app.cameras.capture.timing import RateMeter
from platewatch.app.cameras.health import PictureHealth
from platewatch.models.training.traffic import still

SCENE = still("AB12CDE")
CAPTIONED_BLACK = cv2.putText(np.full_like(SCENE, 16), "12:00:01", (9, 30), 0, 1, (255,) * 3, 2)


def noisy(second):
    return SCENE ^ np.random.default_rng(second).integers(0, 2, SCENE.shape, np.uint8)


@pytest.mark.parametrize(
    ("picture_at", "fault"),
    [
        (lambda _: CAPTIONED_BLACK, "black"),
        (lambda _: SCENE, "frozen"),
        (lambda second: noisy(second // 2), "frozen"),  # as if changed only by its key frames
        (noisy, None),
    ],
)
def test_a_black_or_frozen_picture_shows_until_it_recovers(picture_at, fault):
    health = PictureHealth()
    for second in range(12):
        health.observe(picture_at(second), second)
    assert health.fault == fault

    health.observe(255 - SCENE, 12)
    assert health.fault is None


def test_the_rate_follows_the_camera():
    meter = RateMeter()
    for time_s in [*np.arange(0, 5, 1 / 25), *np.arange(5, 10, 1 / 4)]:
        meter.count(time_s)
    assert meter.fps == pytest.approx(4)
