import cv2

from platewatch.models.training.traffic import Scene, drive_by
from platewatch.pipeline.video.view import deinterlace
from tests.pipeline.video.camera import PLATE, noisy, shifted

PHOTO = noisy(Scene([drive_by(PLATE)]).frame)(2.2)


def test_progressive_picture_is_left_alone():
    assert deinterlace(PHOTO) is PHOTO


def test_only_the_combed_part_loses_a_field():
    combed = PHOTO.copy()
    combed[301::2] = shifted(PHOTO, 9)[301::2]
    before = combed.copy()
    mended = deinterlace(combed)
    assert (combed == before).all()
    assert (mended[:280] == PHOTO[:280]).all()
    car = slice(380, 520), slice(380, 660)
    assert cv2.norm(mended[car], PHOTO[car]) < 0.4 * cv2.norm(combed[car], PHOTO[car])
