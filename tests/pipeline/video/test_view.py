import cv2
import numpy as np
import pytest

from platewatch.models.training.traffic import LEFT_LANE_M, Scene, drive_by, parked
from platewatch.pipeline.video.passes import Direction, EventType, Reason
from platewatch.pipeline.video.view import View, Zone
from tests.pipeline.video.camera import OTHER_PLATE, PLATE, Camera, crossing, one_pass

LEFT_HALF = ((0, 0), (0.5, 0), (0.5, 1), (0, 1))
RIGHT_HALF = ((0.5, 0), (1, 0), (1, 1), (0.5, 1))
GATE = ((0.5, 0.78), (1, 0.78), (1, 1), (0.5, 1))
TWO_LANES = Scene([drive_by(PLATE), drive_by(OTHER_PLATE, lane_m=LEFT_LANE_M)]).frame
APPROACH = Scene([drive_by(PLATE)]).frame


def retreat(time_s):
    return APPROACH(3.5 - time_s)


def test_plate_outside_the_zones_makes_no_pass_and_is_counted():
    camera = Camera(View(zones=(Zone("right", RIGHT_HALF),))).play(TWO_LANES, 4).finish()
    assert camera.story == one_pass()
    assert camera.watcher.rejection_counts == {Reason.OUTSIDE_ZONES: 1}
    assert camera.watcher.rejections[0].text == OTHER_PLATE


def test_seen_waits_for_the_plate_to_enter_a_zone():
    camera = Camera(View(zones=(Zone("gate", GATE),))).play(APPROACH, 4)
    [seen] = camera.events(EventType.SEEN)
    assert seen.pass_.zones == ("gate",)
    assert 2 < camera.times(EventType.SEEN)[0] < 2.4


def test_zones_are_named_in_the_order_of_entering():
    view = View(zones=(Zone("west", LEFT_HALF), Zone("east", RIGHT_HALF)))
    assert Camera(view).play(crossing(), 3).finish().passes[0].zones == ("east", "west")


def test_masked_plate_is_explained_but_never_read():
    camera = Camera(View(masks=(LEFT_HALF,))).play(TWO_LANES, 4).finish()
    assert camera.story == one_pass()
    assert {(r.reason, r.text) for r in camera.watcher.rejections} == {(Reason.MASKED, None)}


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_zones_of_a_turned_camera_are_those_of_the_upright_picture(rotation):
    def turned(time_s):
        return np.ascontiguousarray(np.rot90(TWO_LANES(time_s), rotation // 90))

    view = View(zones=(Zone("right", RIGHT_HALF),), rotation=rotation)
    camera = Camera(view).play(turned, 4).finish()
    assert camera.story == one_pass()
    assert camera.events(EventType.SEEN)[0].pictures.frame.shape == (576, 720, 3)


@pytest.mark.parametrize(
    ("draw", "direction"),
    [
        (APPROACH, Direction.APPROACHING),
        (retreat, Direction.RECEDING),
        (crossing(speed_px_s=400), Direction.LEFT),
        (crossing(speed_px_s=-400), Direction.RIGHT),
        (Scene([parked(PLATE)]).frame, None),
    ],
)
def test_direction_of_travel(draw, direction):
    assert [pass_.direction for pass_ in Camera().play(draw, 3.5).finish().passes] == [direction]


def test_car_going_the_wrong_way_opens_no_gate():
    view = View(direction=Direction.APPROACHING)
    assert Camera(view).play(APPROACH, 4).finish().story == one_pass()
    assert Camera(view).play(Scene([parked(PLATE)]).frame, 3).story == [f"seen {PLATE}"]
    leaving = Camera(view).play(retreat, 4).finish()
    assert (leaving.story, leaving.reasons) == ([], {Reason.WRONG_DIRECTION})


def test_tall_pixels_are_stretched_not_shrunk():
    assert View().display(cv2.resize(APPROACH(0), (720, 288)), 0.5).shape == (576, 720, 3)


def test_masking_a_parked_car_ends_its_pass_and_explains_it_and_a_later_zone_keeps_the_reason():
    standing = Scene([parked(PLATE)]).frame
    camera = Camera(fps=5).play(standing, 2)
    camera.watcher.reconfigure(camera.recognizer, View(masks=(RIGHT_HALF,)))
    assert (camera.play(standing, 12).story, camera.reasons) == (one_pass(), {Reason.MASKED})
    camera.watcher.reconfigure(camera.recognizer, View(zones=(Zone("gate", GATE),)))
    assert camera.reasons == {Reason.MASKED}


@pytest.mark.parametrize("view", [View(zones=(Zone("gate", GATE),)), View(rotation=180)])
def test_change_of_view_does_not_repeat_a_parked_car(view):
    photo = Scene([parked(PLATE)]).frame(0)
    camera = Camera(fps=5).play(lambda _: photo, 2)
    camera.watcher.reconfigure(camera.recognizer, view)
    assert camera.play(lambda _: view.display(photo), 8).story == [f"seen {PLATE}"]
