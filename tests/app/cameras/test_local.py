import pickle
import threading
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest

from platewatch.app.settings.camera_source import Drawn
from platewatch.models.training.traffic import Scene, parked
from platewatch.pipeline.errors import PlatewatchError
from tests.app.cameras.conftest import PLATE
from tests.support.waiting import wait_until

PARKED = Drawn(Scene([parked(PLATE)]).frame)
CORNER = {"name": "corner", "polygon": [(0, 0), (0.1, 0), (0, 0.1)]}


def decoded(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)


class Hindered:
    def __init__(self, detector, hindrance):
        self.detect = lambda image: hindrance() or detector.detect(image)


def hindered(recognizer, hindrance):
    detector = Hindered(recognizer.engine.detector, hindrance)
    return replace(recognizer, engine=replace(recognizer.engine, detector=detector))


def test_a_file_plays_at_its_own_rate_and_ends_its_passes(fleet, parked_clip):
    start_s = time.time()
    fleet.add(str(parked_clip))
    status = fleet.await_state("ended")

    assert time.time() - start_s >= 0.95
    assert (status.frames_received, status.error, status.width) == (25, None, 720)
    assert fleet.events() == [("seen", PLATE), ("left", PLATE)]
    seen, left = pickle.loads(pickle.dumps(fleet.messages))
    assert (seen.pass_.id, seen.camera) == (left.pass_.id, "gate")
    assert start_s <= seen.pass_.first_seen_s <= time.time()
    assert decoded(seen.pictures.frame).shape == (576, 720, 3)


def test_a_parked_car_is_one_pass_through_changes_and_a_restart(make_fleet):
    first, second = make_fleet(), make_fleet()
    first.add(PARKED)
    seen = first.await_message("seen")
    first.add(PARKED, regions=["gb"], masks=[CORNER["polygon"]])
    first.await_analysed(3)
    first.add(replace(PARKED, fps=20))
    first.await_analysed(3)
    first.close()

    second.add(PARKED, resumed=[seen.pass_])
    wait_until(lambda: second.picture("gate") and second.picture("gate").plates)
    second.stop("gate")

    assert first.events() + second.events() == [("seen", PLATE), ("left", PLATE)]
    assert second.messages[0].pass_.id == seen.pass_.id
    assert second.statuses() == {}
    wait_until(lambda: "camera" not in [thread.name for thread in threading.enumerate()])


def test_the_live_picture_is_upright_and_small_enough_to_stream(fleet):
    fleet.add(Drawn(lambda _: np.zeros((1920, 1080, 3), np.uint8)), rotation=90)
    picture = wait_until(lambda: fleet.picture("gate"))

    assert (picture.width, picture.height) == (1920, 1080)
    assert (fleet.status().width, fleet.status().height) == (1920, 1080)
    assert decoded(picture.jpeg).shape == (540, 960, 3)
    assert fleet.picture("unknown") is None


def test_a_plate_that_made_no_pass_is_kept_with_advice(fleet, parked_clip):
    fleet.add(str(parked_clip), zones=[CORNER])
    status = fleet.await_state("ended")

    (rejected,) = [plate for plate in fleet.rejections("gate") if plate.text == PLATE]
    assert "enlarge a zone" in rejected.advice
    assert decoded(rejected.jpeg).shape[1] > rejected.width_px
    assert status.rejections["outside_zones"] >= 1
    assert fleet.messages == []


def test_a_masked_plate_is_explained_and_stays_so_after_a_save(fleet):
    masks = [[(0, 0), (1, 0), (1, 1), (0, 1)]]
    fleet.add(PARKED, masks=masks)
    (rejected,) = wait_until(lambda: fleet.rejections("gate"))
    fleet.add(PARKED, masks=masks, zones=[CORNER])
    assert (rejected.reason, "under a mask" in rejected.advice) == ("masked", True)
    assert rejected in fleet.rejections("gate")


def test_a_mirrored_camera_says_so_until_it_is_flipped(fleet):
    mirrored = Drawn(lambda time_s: cv2.flip(PARKED.draw(time_s), 1))
    fleet.add(mirrored)
    wait_until(lambda: "mirrored" in "".join(fleet.status().problems))
    fleet.add(mirrored, flip=True)
    fleet.await_message("seen")
    assert (fleet.events(), fleet.status().warnings) == ([("seen", PLATE)], ())


def test_a_camera_has_its_own_min_confidence(fleet):
    fleet.add(PARKED, "strict", min_confidence=1)
    fleet.add(PARKED, "usual")
    fleet.await_message("seen")
    fleet.await_analysed(10, "strict")
    assert {message.camera for message in fleet.messages} == {"usual"}


def test_stalled_recognition_drops_frames_and_builds_no_backlog(make_fleet, recognizer):
    release = threading.Event()
    fleet = make_fleet(hindered(recognizer, lambda: not release.wait(60)))
    start_s = time.time()
    fleet.add(PARKED)
    wait_until(lambda: fleet.status().frames_dropped >= 15)
    released_s = time.time()
    release.set()

    seen = fleet.await_message("seen")
    status = fleet.status()
    assert start_s <= seen.pass_.first_seen_s < released_s, "times are those of capture"
    assert status.frames_analysed <= status.frames_received - 15


@pytest.mark.logs_errors
def test_failing_recognition_is_shown_logged_once_and_outlived(make_fleet, recognizer, caplog):
    faults = [MemoryError()] * 3

    def fail():
        if faults:
            raise faults.pop()

    fleet = make_fleet(hindered(recognizer, fail))
    fleet.add(PARKED)
    fleet.await_message("seen")
    assert not faults
    assert "MemoryError" in fleet.status().error
    assert [record.levelname for record in caplog.records].count("ERROR") == 1


def test_a_camera_with_an_unknown_region_is_refused(fleet):
    with pytest.raises(PlatewatchError, match="unknown region"):
        fleet.add(PARKED, regions=["atlantis"])
    assert fleet.statuses() == {}


def test_a_missing_webcam_is_offline_with_the_cause(fleet):
    fleet.add("63")
    assert "webcam 63 is missing" in fleet.await_state("offline").error
