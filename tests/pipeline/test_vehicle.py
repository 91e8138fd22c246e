import json
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from platewatch.models.training.traffic import LEFT_LANE_M, Scene, parked
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.geometry import Box, crop
from platewatch.pipeline.labels import read_labelled_images
from platewatch.pipeline.vehicle import (
    Color,
    Vehicle,
    VehicleClassifier,
    VehicleGuess,
    VehicleType,
    VehicleView,
    is_monochrome,
)

classify = VehicleClassifier().classify


def car(text="LK70XPT", size=(720, 576), **options):
    scene = Scene([parked(text, **options)], size)
    return scene.frame(0), scene.plates(0)[0][1]


def infrared(image, tint=(1, 1, 1)):
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[..., None]
    compressed = cv2.imencode(".jpg", (grey * np.array(tint)).astype(np.uint8))[1]
    return cv2.imdecode(compressed, cv2.IMREAD_COLOR)


def write(image, text, origin, color):
    cv2.putText(image, text, origin, cv2.FONT_HERSHEY_DUPLEX, 0.8, color, 2)
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_DUPLEX, 0.8, 2)
    return Box(origin[0], origin[1] - height, width, height).grown(3, 3).corners


@pytest.mark.parametrize("size", [(720, 576), (1920, 1080), (3840, 2160)])
def test_a_car_is_described_in_a_picture_of_any_size(size):
    image, corners = car()
    scale = size[1] / 576
    guess = classify(cv2.resize(image, None, fx=scale, fy=scale), corners * scale)
    assert guess.presence > 0.9
    assert (guess.vehicle.type, guess.vehicle.view) == (VehicleType.CAR, VehicleView.FRONT)


def test_each_of_two_cars_gets_its_own_colour():
    scene = Scene(
        [parked("RK13TMA", distance_m=16), parked("RK17TMA", lane_m=LEFT_LANE_M, distance_m=16)]
    )
    colors = {text: classify(scene.frame(0), at).vehicle.color for text, at in scene.plates(0)}
    assert colors == {"RK13TMA": Color.RED, "RK17TMA": Color.BLUE}


@pytest.mark.parametrize("tint", [(1, 1, 1), (1, 0.8, 0.95), (0.3, 0.3, 0.3)])
def test_under_infrared_there_is_a_vehicle_and_no_colour(tint):
    image, corners = car()
    guess = classify(infrared(image, tint), corners)
    assert not guess.is_absent
    assert (guess.vehicle.color, guess.vehicle.type) == (None, VehicleType.CAR)


def test_a_coloured_caption_does_not_make_infrared_a_colour_picture():
    image = infrared(car()[0])
    write(image, "GATE 2 23:59:01", (20, 40), (0, 255, 255))
    assert is_monochrome(image)
    assert not is_monochrome(car()[0])


def test_a_plate_that_shines_out_of_the_dark_is_not_denied():
    image, corners = car()
    night = np.full_like(image, 6)
    crop(night, Box.around(corners))[:] = crop(infrared(image), Box.around(corners))
    assert not classify(night, corners).is_absent


@pytest.mark.parametrize("noise", [8, 12, 20])
def test_a_car_in_a_dim_and_grainy_picture_is_not_denied(noise):
    image, corners = car(distance_m=18)
    grain = np.random.default_rng(0).normal(0, noise, (*image.shape[:2], 1))
    assert (
        classify((image * 0.2 + 50 + grain).clip(0, 255).astype(np.uint8), corners).presence is None
    )


def test_a_car_that_is_mostly_out_of_the_frame_is_not_denied():
    image, corners = car(distance_m=16)
    plate = Box.around(corners)
    left, top = int(plate.x) - 5, int(plate.y) - 5
    assert not classify(image[top:], corners - (0, top)).is_absent
    assert not classify(image[:, left:], corners - (left, 0)).is_absent
    assert not classify(image[: int(plate.bottom) + 2], corners).is_absent


@pytest.mark.parametrize("cars", [[], [parked("LK70XPT")]], ids=["alone", "beside a car"])
def test_a_sign_on_a_post_is_no_vehicle(cars):
    image = Scene(cars).frame(0)
    cv2.rectangle(image, (206, 330), (214, 480), (90, 90, 90), cv2.FILLED)
    cv2.rectangle(image, (150, 300), (270, 335), (240, 240, 240), cv2.FILLED)
    guess = classify(image, write(image, "BAY 127", (160, 326), (0, 0, 0)))
    assert guess.is_absent
    assert guess.vehicle == Vehicle()


@pytest.mark.parametrize("origin", [(8, 26), (590, 566), (60, 400)])
def test_a_caption_is_no_vehicle(origin):
    image = Scene().frame(0)
    assert classify(image, write(image, "CAM 0412", origin, (255, 255, 255))).is_absent


@pytest.mark.parametrize("margin", [0, 0.1, 0.4])
def test_a_close_up_cannot_tell_whether_there_is_a_vehicle(margin):
    image, corners = car()
    plate = Box.around(corners)
    frame = plate.grown(margin * plate.width, margin * plate.width).clipped_to(image)
    guess = classify(crop(image, frame), corners - (frame.x, frame.y))
    assert guess.presence is None
    assert not guess.is_absent


def test_a_picture_of_only_the_plate_says_nothing():
    image, corners = car()
    plate = crop(image, Box.around(corners))
    assert classify(plate, Box.of_image(plate).corners) == VehicleGuess()


def test_threads_that_share_a_classifier_get_the_same_answers():
    scenes = [car(text) for text in ("AB12CDE", "LK70XPT", "GV19RSZ")] * 4
    shared = VehicleClassifier()
    with ThreadPoolExecutor(4) as pool:
        guesses = list(pool.map(lambda scene: shared.classify(*scene), scenes))
    assert guesses == [classify(*scene) for scene in scenes]


def test_the_network_is_opened_on_first_use_and_a_broken_one_is_named(tmp_path):
    (tmp_path / "vehicle").mkdir()
    (tmp_path / "vehicle/vehicle.onnx").write_text("not a network")
    classifier = VehicleClassifier(tmp_path)
    with pytest.raises(PlatewatchError, match=r"vehicle\.onnx: not a model file"):
        classifier.classify(*car())


def test_real_vehicles_are_described_and_none_is_denied(real_data):
    boxes = {
        (picture.path, plate.text): Box(*plate.box)
        for picture in read_labelled_images(real_data / "test/us")
        for plate in picture.plates
    }
    lines = map(json.loads, (real_data / "vehicles.jsonl").read_text("utf-8").splitlines())
    right = []
    for line in (line for line in lines if line["image"].startswith("test/us/")):
        path = real_data / line["image"]
        guess = classify(cv2.imread(path), boxes[path, line["text"]].corners)
        assert not guess.is_absent
        fields = [field for field in ("color", "type", "view") if line[field]]
        right += [getattr(guess.vehicle, field) == line[field] for field in fields]
    assert np.mean(right) > 0.85
