import pickle

from platewatch.models.training.traffic import Scene, drive_by, parked
from platewatch.pipeline.geometry import Box
from platewatch.pipeline.video.passes import EventType
from tests.pipeline.video.camera import EMPTY, PLATE, Camera, crossing, noisy, one_pass

PARKED = Scene([parked(PLATE)]).frame


def test_car_that_is_there_at_start_up_is_seen_at_once():
    camera = Camera().play(noisy(PARKED), 2)
    assert camera.story == [f"seen {PLATE}"]
    assert camera.times(EventType.SEEN)[0] < 0.2
    assert [plate.text for plate in camera.watcher.plates] == [PLATE]


def test_car_that_stops_at_the_gate_is_seen_before_it_stops_and_leaves_only_after_it_goes():
    camera = Camera().play(Scene([drive_by(PLATE, stop_s=40)]).frame, 50)
    assert camera.story == one_pass()
    assert camera.times(EventType.SEEN)[0] < 2.3
    assert 43 < camera.times(EventType.LEFT)[0] < 48
    assert camera.watcher.plates == ()


def test_seen_follows_closely_on_the_plate_coming_wholly_into_view():
    plate = Box.around(Scene([parked(PLATE)]).plates(0)[0][1])
    whole_s = 5 + (plate.right + 260 - 720) / 400
    camera = Camera().play(EMPTY, 5).play(crossing(speed_px_s=400), 2)
    assert 0 < camera.times(EventType.SEEN)[0] - whole_s < 0.25


def test_stay_is_checkpointed_without_sending_the_same_pictures_again():
    camera = Camera(fps=2).play(PARKED, 110)
    checkpoints = camera.events(EventType.CHECKPOINT)
    assert [event.pass_.last_seen_s // 30 for event in checkpoints] == [1, 2, 3]
    assert not any(event.pictures for event in checkpoints)


def test_pass_whose_car_went_during_a_restart_ends_soon_at_the_time_it_was_last_seen():
    [open_pass] = Camera().play(PARKED, 2).watcher.open_passes()
    camera = Camera(resumed=[open_pass])
    camera.time_s = 1000
    camera.go_offline(500).play(EMPTY, 6)
    [pass_] = camera.passes
    assert camera.story == [f"left {PLATE}"]
    assert (pass_.id, pass_.last_seen_s) == (open_pass.id, open_pass.last_seen_s)
    assert pass_.plate.confidence > 0.9


def test_offline_camera_ends_the_pass_of_a_moving_car_but_not_of_a_parked_one():
    assert Camera().play(crossing(), 1.2).go_offline(60).story == one_pass()
    assert Camera().play(PARKED, 3).go_offline(3600).story == [f"seen {PLATE}"]


def test_min_confidence_holds_back_a_pass():
    assert Camera(min_confidence=1.01).play(PARKED, 3).finish().story == []


def test_events_cross_between_processes():
    [event] = Camera().play(PARKED, 1).events(EventType.SEEN)
    copy = pickle.loads(pickle.dumps(event))
    assert (copy.pass_.id, copy.pass_.plate.text) == (event.pass_.id, PLATE)
    assert (copy.pictures.frame == PARKED(0)).all()
