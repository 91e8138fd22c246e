import cv2

from platewatch.models.training.traffic import Scene, parked, still
from platewatch.pipeline.video.passes import Reason
from platewatch.pipeline.video.referee import REJECTIONS_KEPT
from platewatch.pipeline.video.view import View, Zone
from tests.pipeline.video.camera import EMPTY, PLATE, Camera, one_pass, shifted

NEVER_SURE = 1.01


def test_small_plate_is_explained_once_while_it_is_still_there():
    camera = Camera(min_confidence=NEVER_SURE).play(Scene([parked(PLATE, distance_m=26)]).frame, 6)
    [rejection] = camera.watcher.rejections
    assert rejection.reason == Reason.TOO_SMALL
    assert 42 < rejection.width_px < rejection.image.shape[1] < 70
    assert camera.play(EMPTY, 20).watcher.rejection_counts == {Reason.TOO_SMALL: 1}


def test_blurred_plate_is_told_from_a_sharp_one():
    blurred = cv2.blur(still(PLATE), (7, 2))
    for image, reason in [(blurred, Reason.BLURRED), (still(PLATE), Reason.UNSURE)]:
        camera = Camera(min_confidence=NEVER_SURE).play(lambda _, image=image: image, 2).finish()
        assert camera.reasons == {reason}


def test_plate_at_the_edge_is_cut_off_until_it_moves_in():
    photo = still(PLATE)
    camera = Camera().play(lambda _: shifted(photo, 135, -100), 6)
    assert (camera.story, camera.reasons) == ([], {Reason.CUT_OFF})
    camera.play(lambda time_s: shifted(photo, 135 - 100 * time_s, -100), 1).finish()
    assert camera.story == one_pass()


def test_only_the_latest_rejections_are_kept_but_all_are_counted():
    camera = Camera(View(zones=(Zone("corner", ((0, 0), (0.1, 0), (0, 0.1))),)), fps=1)
    for _ in range(REJECTIONS_KEPT + 3):
        camera.play(Scene([parked(PLATE)]).frame, 2).play(EMPTY, 1).finish()
    assert len(camera.watcher.rejections) == REJECTIONS_KEPT
    assert camera.watcher.rejection_counts == {Reason.OUTSIDE_ZONES: REJECTIONS_KEPT + 3}
