from itertools import pairwise
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewatch.models.training.synthesis.glyphs.fonts import HELD_OUT_SCRIPT, SCRIPTS
from platewatch.models.training.synthesis.layouts.designs import designs_of
from platewatch.models.training.synthesis.plates import FOREIGN, PlateArtist
from platewatch.pipeline.alphabet import MAX_CHARACTERS
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.formats.catalogue import country_files
from platewatch.pipeline.geometry import Box

ARTIST = PlateArtist()


def assert_well_labelled(plate):
    boxes = plate.character_boxes
    assert 0 < len(boxes) == len(plate.printed) == len(plate.gaps) + 1 <= MAX_CHARACTERS
    assert all(Box.of_image(plate.image).overlap(box) == 1 for box in boxes)
    for row in (boxes[: plate.upper_length], boxes[plate.upper_length :]):
        assert all(a.centre[0] < b.centre[0] or a.centre[1] < b.y for a, b in pairwise(row))


@given(seed=st.integers())
def test_every_character_has_a_box_on_the_plate_in_reading_order(world_artist, seed):
    assert_well_labelled(world_artist.draw(Random(seed), rows=None, worn=True))


def test_every_country_file_can_be_drawn(world_artist):
    rng = Random(0)
    for code, path in country_files().items():
        for _ in range(3 * len(designs_of(path))):
            assert_well_labelled(world_artist.draw(rng, code, rows=None, worn=True))


@pytest.mark.parametrize(
    ("region", "text", "rows", "spaced", "upper_length"),
    [
        ("de", "B NK 4827", 1, "B NK 4827", 0),
        ("de", "BN-K 4827", 1, "BN K 4827", 0),
        ("vn", "59F123865", 2, "59 F1 238 65", 4),
        ("uz", "01B710BB", 1, "01 B 710 BB", 0),
        ("ru", "HELLO", 1, "HELLO", 0),
        ("eg", "سيف714", 1, "سيف 714", 0),
        ("th", "1กข1234", 2, "1กข 1234", 3),
        ("sa", "7712EGJ", 1, "7712 EGJ", 0),
        ("jp", "神戸347む25", 2, "神戸 347 む 25", 5),
    ],
)
def test_a_given_text_is_drawn_in_its_countrys_layout(
    world_artist, region, text, rows, spaced, upper_length
):
    plate = world_artist.draw(Random(0), region, text, rows)
    assert (plate.spaced, plate.upper_length) == (spaced, upper_length)


def test_stacked_letters_come_upper_first():
    plates = (ARTIST.draw(Random(seed), "us") for seed in range(200))
    pairs = (pair for plate in plates for pair in pairwise(plate.character_boxes))
    stacks = [(a, b) for a, b in pairs if abs(a.centre[0] - b.centre[0]) < 2]
    assert stacks
    assert all(a.bottom <= b.y for a, b in stacks)


def test_a_script_that_is_not_read_has_no_text_and_one_is_kept_out_of_the_mix(world_artist):
    plates = [world_artist.draw(Random(seed), FOREIGN, worn=True) for seed in range(60)]
    assert not any(plate.is_legible or plate.text for plate in plates)
    assert not set("".join(plate.printed for plate in plates)) & set(SCRIPTS[HELD_OUT_SCRIPT])
    assert not world_artist.draw(Random(0), HELD_OUT_SCRIPT).printed.isascii()


def test_a_users_own_country_file_is_drawn(tmp_path):
    (tmp_path / "depot.toml").write_text(
        'formats = ["Z-###"]\n[[plates]]\nlike = "plain-short"\ncolours = ["white on red"]'
    )
    plate = PlateArtist(own_files=[tmp_path]).draw(Random(0), "depot")
    blue, _, red = np.median(plate.image, axis=(0, 1))
    assert plate.spaced.startswith("Z ")
    assert red > 2 * blue


@pytest.mark.parametrize(
    "fault",
    [
        'like = "plane"',
        'like = "plain"\nwidth = 3',
        'like = "plain"\ncolours = ["puce on white"]',
        'like = "plain"\nprint = [{ draw = "dragon" }]',
    ],
)
def test_a_plate_that_is_described_wrongly_names_its_file(tmp_path, fault):
    (tmp_path / "depot.toml").write_text(f'formats = ["Z###"]\n[[plates]]\n{fault}')
    with pytest.raises(PlatewatchError, match=r"depot\.toml"):
        PlateArtist(own_files=[tmp_path]).draw(Random(0), "depot")


def test_a_seed_draws_the_same_plate_again():
    first, again, other = (ARTIST.draw(Random(seed), worn=True) for seed in (1, 1, 2))
    assert np.array_equal(first.image, again.image)
    assert first.text == again.text != other.text


def test_chinese_plates_without_a_chinese_font_say_what_is_missing():
    with pytest.raises(PlatewatchError, match="CJK font"):
        ARTIST.draw(Random(0), "cn")
