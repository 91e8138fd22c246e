import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewatch.pipeline.alphabet import ALPHABET, fold_twins, normalise


@pytest.mark.parametrize(
    ("typed", "plate"),
    [
        ("ab-12 cde", "AB12CDE"),
        ("MÜ·Ö 12 ä", "MUO12A"),
        ("а123вс 77", "A123BC77"),
        ("京Ａ·１２３４５", "京A12345"),
        ("12가 3456", "12가3456"),
    ],
)
def test_typed_text_becomes_the_plate_as_it_is_reported(typed, plate):
    assert normalise(typed) == plate


def test_wildcards_can_be_kept():
    assert normalise("ab-*1?", keep="*?") == "AB*1?"


def test_twins_share_a_key_and_other_look_alikes_do_not():
    assert fold_twins("OI01") == "0101"
    assert fold_twins("B8D0") == "B8D0"


@given(st.text(ALPHABET))
def test_a_reported_text_is_already_normal(text):
    assert normalise(text) == text
