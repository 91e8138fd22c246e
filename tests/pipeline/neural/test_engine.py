"""The shipped networks, on generated pictures."""

from random import Random

import cv2
import numpy as np
import pytest

from platewatch.models.loader import SHIPPED
from platewatch.models.training.synthesis.camera import add_noise, degrade
from platewatch.models.training.synthesis.lookalikes import paste_lookalike
from platewatch.pipeline.geometry import Box
from platewatch.pipeline.neural.finder import LARGEST_BAND_PX
from platewatch.pipeline.neural.inputs import PAD_TO_PX
from tests.support.plates import artist, backdrop, plate_picture, recognizer, scene_with


def texts(image, *regions):
    return [plate.text for plate in recognizer(*regions).recognize(image)]


@pytest.mark.parametrize(
    ("region", "text"),
    [
        ("ru", "A123BC777"),
        ("gb", "AB12CDE"),
        ("de", "KAXY482"),
        ("us", "7XKD392"),
        ("br", "BRA2E49"),
        ("in", "MH42DE7433"),
    ],
)
def test_each_layout_is_read_with_no_region_set(region, text):
    assert texts(scene_with(plate_picture(text, region))[0]) == [text]


def test_the_position_tells_a_letter_from_its_twin_digit():
    assert texts(scene_with(plate_picture("O001OO10", "ru"))[0], "ru") == ["O001OO10"]


@pytest.mark.parametrize(
    ("origin", "text"), [("us", "GRANDMA"), ("de", "B8423XY"), ("fr", "8823BC177")]
)
def test_a_foreign_or_vanity_plate_is_read_as_it_is(origin, text):
    assert texts(scene_with(plate_picture(text, origin))[0], "ru") == [text]


@pytest.mark.parametrize(
    ("region", "text"), [("gb", "KX65RTV"), ("ru", "4829AB77"), ("br", "KLM4827")]
)
def test_both_rows_are_read_in_order(region, text):
    assert texts(scene_with(plate_picture(text, region, rows=2), 110)[0]) == [text]


@pytest.mark.parametrize(
    ("region", "text"), [("gb", "KK66RTV"), ("ru", "7799AB77"), ("br", "PPM4827")]
)
def test_doubled_characters_of_an_upper_row_are_both_read(region, text):
    assert texts(scene_with(plate_picture(text, region, rows=2), 110)[0]) == [text]


@pytest.mark.parametrize("degrees", [-45, -25, 0, 25, 45])
def test_the_corners_of_a_tilted_plate_are_found(degrees):
    scene, corners = scene_with(plate_picture("AB12CDE"), degrees=degrees)
    (plate,) = recognizer().recognize(scene)
    assert plate.text == "AB12CDE"
    assert np.abs(plate.corners - corners).max() < 6


@pytest.mark.parametrize("width_px", [70, 250, 400, 1100, 3000])
def test_a_plate_of_any_size_is_found_in_a_4k_frame(width_px):
    scene, _ = scene_with(plate_picture("AB12CDE"), width_px, size=(3840, 2160))
    assert texts(scene) == ["AB12CDE"]


@pytest.mark.parametrize("scale", [0.2, 0.5, 1, 4])
@pytest.mark.parametrize(("region", "text"), [("gb", "AB12CDE"), ("us", "7XKD392")])
def test_a_photo_that_is_only_the_plate_is_read(region, text, scale):
    photo = cv2.resize(
        plate_picture(text, region), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
    )
    assert texts(photo) == [text]
    assert [plate.text for plate in recognizer().recognize_crop(photo)] == [text]


def test_a_plate_where_two_bands_of_a_huge_photo_meet_is_read_once():
    band_px = 2 * (LARGEST_BAND_PX // 3200 // PAD_TO_PX * PAD_TO_PX)
    picture = plate_picture("AB12CDE")
    scene, corners = scene_with(picture, size=(6400, 4000), at=(0.5, band_px / 4000))
    (plate,) = recognizer().recognize(scene)
    assert plate.text == "AB12CDE"
    assert plate.box.centre == pytest.approx(Box.around(corners).centre, abs=6)


def test_every_plate_in_a_car_park_is_read():
    numbers = [f"{a}{b}{n}CDE" for a in "AKR" for b in "BNX" for n in (24, 57, 68, 93)]
    bays = [scene_with(plate_picture(text), 120, size=(240, 160))[0] for text in numbers]
    park = np.vstack([np.hstack(bays[row : row + 6]) for row in range(0, 36, 6)])
    assert sorted(texts(park)) == numbers


def test_night_glare_and_blur_give_no_confident_wrong_read():
    rng = Random(0)
    scene, _ = scene_with(plate_picture("KX65RTV"), 90, size=(320, 240))
    pictures = [degrade(scene, rng, detail_px=rng.uniform(2, 7), severity=1.2) for _ in range(100)]
    pictures += [add_noise(scene // 16, rng, deviation) for deviation in range(1, 12)]
    reads = [plate for picture in pictures for plate in recognizer().recognize(picture)]
    confident = [plate.text for plate in reads if plate.confidence >= 0.9]
    assert 20 < len(confident) < len(pictures)
    assert set(confident) == {"KX65RTV"}


@pytest.mark.parametrize("across", [0.03, 0.05, 0.95, 0.97])
def test_a_plate_that_the_frame_cuts_off_is_not_a_confident_read(across):
    scene, _ = scene_with(plate_picture("AB12CDE"), 180, at=(across, 0.5))
    assert all(plate.confidence < 0.5 for plate in recognizer().recognize(scene))


@pytest.mark.parametrize(
    ("text", "on_panel"),
    [
        ("PARKING", True),
        ("Joe's Bakery", True),
        ("0161 496 0753", False),
        ("(555) 010-4477", True),
        ("GOLF TDI", False),
        ("2026-03-14 09:26:53", False),
        ("CAM 01", False),
    ],
)
def test_signs_badges_phone_numbers_and_overlays_are_not_plates(text, on_panel):
    for seed in range(3):
        scene, place = backdrop(), Box(200, 300, 22 * len(text), 40)
        paste_lookalike(scene, place.corners, text, on_panel, artist().case, Random(seed))
        assert texts(scene) == []


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (900, 3), (720, 576)])
def test_an_empty_picture_of_any_shape_has_no_plates(size):
    assert texts(backdrop(size)) == recognizer().recognize_crop(backdrop(size)) == []


def test_all_shipped_weights_fit_in_25_megabytes():
    files = [path for kind in ("onnx", "npz", "zip") for path in SHIPPED.glob(f"*/*.{kind}")]
    assert 0 < sum(path.stat().st_size for path in files) < 25e6
