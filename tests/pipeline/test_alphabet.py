import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewatch.pipeline.alphabet import (
    ALPHABET,
    SYMBOLS,
    TUNISIA,
    as_printed,
    as_typed,
    fold_twins,
    normalise,
)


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


@pytest.mark.parametrize(
    ("typed", "plate"),
    [
        ("س ى ف ٧", "سيف7"),
        ("أ ط ف ٥٤٦", "اطف546"),
        ("هـ ع ن ۷۴۳", "هعن743"),
        ("ا ل ف ١٢٣", "الف123"),
        ("۳۶ ي ۱۹۱ - ۱۲", "36ی19112"),
        ("۱۲ الف ۳۴۵ ایران ۶۷", "12ا34567"),
        ("\u200f177 \ufe97\ufeee\ufee7\ufeb2 2094", "177تونس2094"),
        ("๑กข ๑๒๓๔ กรุงเทพมหานคร", "1กข1234"),
        ("น้ำดี 99", "น้ำดี99"),
        ("12\u1100\u1161 3456", "12가3456"),
        ("12ㄱㅏ3456", "12가3456"),
        ("つくば ５８０ む １３ー７６", "つくば580む1376"),
        ("袖ケ浦 300 さ ・・25", "袖ヶ浦300さ25"),
        ("ικα-1234", "IKA1234"),
        ("29-MĐ1 123.45", "29MD112345"),
    ],
)
def test_a_plate_typed_as_a_local_would_becomes_its_text(typed, plate):
    assert normalise(typed) == plate
    assert normalise(plate) == plate


def test_part_of_an_iranian_plate_matches_on_either_keyboard():
    for part in ("ی191", "ي191"):
        assert fold_twins(normalise(part)) in fold_twins("36ی19112")


@pytest.mark.parametrize(
    ("printed", "typed"),
    [
        ("7فيس", "سيف7"),
        ("36ي19112", "36ی19112"),
        (f"177{TUNISIA}2094", "177تونس2094"),
        ("51799ا56", "51799ا56"),
        ("横浜580む1376", "横浜580む1376"),
    ],
)
def test_printed_and_typed_order_map_onto_each_other(printed, typed):
    assert (as_typed(printed), as_printed(typed)) == (typed, printed)


def test_gaps_stay_between_their_groups():
    assert as_typed("935 ه م د") == "د م ه 935"


def test_each_symbol_is_listed_once_and_is_already_normal():
    assert len(set(SYMBOLS)) == len(SYMBOLS)
    assert all(normalise(symbol) == symbol for symbol in SYMBOLS.replace(TUNISIA, ""))
