from concurrent.futures import ThreadPoolExecutor
from random import Random

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewatch.app.evaluation.images import evaluate_images
from platewatch.models.training.synthesis.placing import paste
from platewatch.pipeline.formats.decoder import Decoder
from platewatch.pipeline.geometry import Box, part_of
from platewatch.pipeline.recognizer import Recognizer
from tests.support.plates import backdrop, plate_picture, scene_with

SCENE_SETS = ("ru", "eu", "us", "br", "cn")
NUMBERS = {"gb": "AB12CDE", "ru": "A123BC77", "br": "KLM4821", "us": "7XYZ345", "de": "HHTL4729"}


@pytest.mark.parametrize(("region", "text"), NUMBERS.items())
def test_reads_each_kind_of_plate_and_boxes_it(engine, region, text):
    scene, corners = scene_with(plate_picture(text, region))
    (plate,) = Recognizer(engine, Decoder([region])).recognize(scene)
    assert plate.text == text
    assert plate.confidence > 0.7
    assert plate.box.iou(Box.around(corners)) > 0.5


@pytest.mark.parametrize("width_px", [70, 110, 250, 450, 640])
def test_assumes_no_plate_size(texts_in, width_px):
    assert texts_in(scene_with(plate_picture("AB12CDE"), width_px)[0], "gb") == ["AB12CDE"]


@pytest.mark.parametrize("degrees", [-20, -8, 8, 20])
def test_reads_a_tilted_plate(texts_in, degrees):
    scene, _ = scene_with(plate_picture("A123BC777", "ru"), 180, degrees=degrees)
    assert texts_in(scene, "ru") == ["A123BC777"]


def test_reads_light_ink_on_dark_paper(texts_in):
    assert texts_in(scene_with(255 - plate_picture("AB12CDE"))[0], "gb") == ["AB12CDE"]


def test_reads_two_rows_in_order(texts_in):
    assert texts_in(scene_with(plate_picture("AB12CDE", rows=2), 120)[0], "gb") == ["AB12CDE"]


def test_finds_a_small_plate_in_a_4k_frame(texts_in):
    assert texts_in(scene_with(plate_picture("AB12CDE"), 70, (3840, 2160))[0], "gb") == ["AB12CDE"]


def test_finds_every_plate_of_a_busy_frame(texts_in):
    scene, texts = backdrop(), ["AB12CDE", "KY64RST", "LM58WXZ", "PE23HJN"]
    for row, text in enumerate(texts):
        paste(scene, plate_picture(text), Box(60 + 140 * row, 60 + 130 * row, 150, 32).corners)
    assert sorted(texts_in(scene, "gb")) == texts


@pytest.mark.parametrize("width_px", [100, 512, 2000])
def test_reads_a_picture_that_is_only_the_plate(engine, texts_in, width_px):
    crop = cv2.resize(plate_picture("AB12CDE"), (width_px, width_px * 2 // 9))
    assert [p.text for p in Recognizer(engine, Decoder(["gb"])).recognize_crop(crop)] == ["AB12CDE"]
    assert texts_in(crop, "gb") == ["AB12CDE"]


@pytest.mark.parametrize("x", [0.02, 0.05, 0.95, 0.98])
def test_a_plate_leaving_the_frame_gives_no_fragment(texts_in, x):
    assert texts_in(scene_with(plate_picture("AB12CDE"), 200, at=(x, 0.6))[0]) == []


@pytest.mark.parametrize("part", [(0, 0.5), (0.5, 1), (0.25, 0.75)])
def test_a_box_on_part_of_a_plate_gives_no_confident_fragment(engine, part):
    scene, corners = scene_with(plate_picture("AB12CDE"), 200)
    outline = part_of(corners, part[0], 0, part[1], 1)
    plate = Recognizer(engine, Decoder()).decode(outline, engine.reader.read(scene, outline))
    assert plate.text == "AB12CDE" or plate.confidence < 0.5


def test_fences_and_noise_are_not_plates(texts_in):
    fence = backdrop()
    for x in range(250, 420, 18):
        cv2.rectangle(fence, (x, 300), (x + 5, 335), (255, 255, 255), cv2.FILLED)
    noise = np.random.default_rng(0).integers(0, 256, (576, 720, 3), np.uint8)
    assert texts_in(fence) == texts_in(noise) == texts_in(backdrop()) == []


@given(st.integers(1, 70), st.integers(1, 400), st.booleans(), st.integers(0, 99))
def test_any_picture_and_outline_give_readings_that_sum_to_at_most_one(
    engine, height, width, is_upright, seed
):
    shape = (width, height, 3) if is_upright else (height, width, 3)
    image = cv2.blur(np.random.default_rng(seed).integers(0, 256, shape, np.uint8), (3, 3))
    rng = Random(seed)
    stray = Box(rng.uniform(-50, 50), rng.uniform(-50, 50), rng.uniform(0, 300), rng.uniform(0, 90))
    outlines = [Box.of_image(image).corners, stray.corners]
    for corners in outlines + [found.corners for found in engine.detector.detect(image)]:
        readings = engine.reader.read(image, corners)
        assert 0 <= sum(reading.likelihood for reading in readings) <= 1
        assert all(np.allclose(reading.characters.sum(axis=1), 1) for reading in readings)


def test_threads_can_share_an_engine(texts_in):
    scenes = [scene_with(plate_picture(text, region))[0] for region, text in NUMBERS.items()] * 2
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(texts_in, scenes)) == [texts_in(scene) for scene in scenes]


@pytest.mark.real_data
def test_finds_and_reads_real_plates(engine, real_data):
    scores = {
        name: evaluate_images(Recognizer(engine, Decoder([name])), real_data / "test" / name)
        for name in SCENE_SETS
    }
    assert np.mean([score.found_rate for score in scores.values()]) >= 0.9
    assert np.mean([score.false_regions_per_frame for score in scores.values()]) <= 1
    assert np.mean([score.accuracy for score in scores.values()]) >= 0.7
    assert scores["ru"].accuracy >= 0.75
