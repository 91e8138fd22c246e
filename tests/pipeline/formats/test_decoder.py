from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewatch.models.training.synthesis.numbers import number_of
from platewatch.pipeline.alphabet import ALPHABET, SYMBOLS, as_printed, normalise
from platewatch.pipeline.formats.catalogue import shipped_formats
from platewatch.pipeline.formats.decoder import Decoder
from tests.support.plates import reading


@pytest.mark.parametrize(("letter", "digit"), ["O0", "I1", "D0", "B8"])
def test_with_a_region_the_position_decides_between_look_alikes(letter, digit):
    toward_digit, toward_letter = {letter: 0.3, digit: 0.7}, {letter: 0.7, digit: 0.3}
    best, *_ = Decoder(["br"]).decode([reading(toward_digit, "BC12", toward_letter, "4")])
    assert (best.text, best.region) == (f"{letter}BC12{digit}4", "br")


def test_a_format_never_overrules_a_clear_character():
    best, *_ = Decoder(["ru"]).decode([reading({"8": 0.998, "B": 0.002}, "123BC177")])
    assert (best.text, best.region) == ("8123BC177", None)


def test_a_format_chooses_between_divisions():
    with_bolt, without = reading("A123BC177I", likelihood=0.6), reading("A123BC177", likelihood=0.4)
    assert Decoder(["ru"]).decode([with_bolt, without])[0].text == "A123BC177"


def test_doubt_between_twins_costs_no_confidence():
    (only,) = Decoder().decode([reading("X", {"O": 0.8, "0": 0.2}, "X", {"I": 0.4, "1": 0.6})])
    assert (only.text, only.confidence) == ("XOX1", pytest.approx(1, abs=1e-3))


def test_in_no_format_a_sign_that_could_well_be_either_twin_is_the_digit():
    (only,) = Decoder(["br"]).decode([reading("XY", {"I": 0.6, "1": 0.4}, "7")])
    assert (only.text, only.region) == ("XY17", None)


def test_a_format_keeps_its_letters_however_many_could_be_digits():
    either = {"O": 0.35, "0": 0.65}
    (only,) = Decoder(["ru"]).decode([reading(either, "123", either, either, "77")])
    assert only.text == "O123OO77"


def test_a_format_cannot_make_a_doubtful_plate_sure():
    assert Decoder(["ru"]).decode([reading("A123BC77", likelihood=0.2)])[0].confidence <= 0.2


def test_a_users_own_format_is_used_and_reported():
    decoder = Decoder(["depot"], {"Depot": ["Z###"]})
    best, *_ = decoder.decode([reading({"2": 0.8, "Z": 0.2}, "123")])
    assert (best.text, best.region) == ("Z123", "depot")


def test_letters_of_a_learnt_alphabet_are_read():
    assert Decoder().decode([reading("12Ж345", alphabet=ALPHABET + "Ж")])[0].text == "12Ж345"


@pytest.mark.parametrize("text", ["SILVERFOX", "123456789", "CAM10", "CAMERA1", "5550104477"])
@pytest.mark.parametrize("regions", [[], ["gb"]])
def test_a_clear_plate_is_not_discarded_by_a_rule_about_its_text(text, regions):
    (only,) = Decoder(regions).decode([reading(text)])
    assert (only.text, only.confidence) == (text, pytest.approx(1, abs=1e-3))


def test_no_reading_gives_no_candidate():
    assert Decoder().decode([]) == ()


@given(
    st.sampled_from(sorted(shipped_formats())), st.sampled_from(["ru", "eu", "cn"]), st.integers()
)
def test_a_clear_plate_is_read_as_it_is_under_any_region(origin, region, seed):
    text = normalise(number_of(origin, Random(seed)))
    assert Decoder([region]).decode([reading(as_printed(text), alphabet=SYMBOLS)])[0].text == text


@given(
    st.lists(
        st.dictionaries(st.sampled_from("08BO1I"), st.floats(0.01, 1), min_size=1),
        min_size=1,
        max_size=9,
    )
)
def test_candidates_are_ranked_and_their_confidences_sum_to_at_most_the_likelihood(places):
    confidences = [c.confidence for c in Decoder().decode([reading(*places, likelihood=0.9)])]
    assert confidences == sorted(confidences, reverse=True)
    assert sum(confidences) <= 0.9001
    assert sum(confidences) > 0


@pytest.mark.parametrize(
    ("region", "before", "seen", "twin", "after"),
    [
        ("us", "3NV", "0", "O", "017"),
        ("pl", "WR", "1", "I", "R646"),
        ("eu", "", "1", "I", "ABC123"),
        ("ca-bc", "AB", "1", "I", "23C"),
        ("de", "MA", "I", "1", "234"),
    ],
)
def test_a_legal_plate_is_not_respelled_to_fit_another_format(region, before, seen, twin, after):
    (only,) = Decoder([region]).decode([reading(before, {seen: 0.85, twin: 0.15}, after)])
    assert only.text == before + seen + after


def test_a_missing_format_does_not_respell_what_was_clearly_seen():
    decoder = Decoder(["x"], {"x": ["@@@ @###"]})
    (only,) = decoder.decode([reading("WR", {"1": 0.95, "I": 0.05}, "R646")])
    assert only.text == "WR1R646"


def test_a_gap_that_was_seen_chooses_between_twins():
    either = {"I": 0.5, "1": 0.5}
    for gaps_after, spaced in (([1, 3], "M AI 234"), ([1, 2], "M A 1234")):
        (only,) = Decoder(["de"]).decode([reading("MA", either, "234", gaps_after=gaps_after)])
        assert (only.spaced, only.twins) == (spaced, ())


def test_twins_that_nothing_decides_are_left_open():
    (only,) = Decoder(["de"]).decode([reading("MA", {"I": 0.5, "1": 0.5}, "234")])
    assert {only.text, *only.twins} == {"MAI234", "MA1234"}


def test_two_plates_that_differ_by_a_gap_are_shown_apart():
    shown = [Decoder(["de"]).decode([reading("BNK4827", gaps_after=[n, 3])])[0] for n in (1, 2)]
    assert [candidate.spaced for candidate in shown] == ["B NK 4827", "BN K 4827"]


def test_unseen_gaps_come_from_the_format_only_where_it_leaves_no_choice():
    assert Decoder(["gb"]).decode([reading("AB12CDE")])[0].spaced == "AB12 CDE"
    assert Decoder(["de"]).decode([reading("BNK4827")])[0].spaced is None


@pytest.mark.parametrize(
    ("text", "region", "spaced"),
    [
        ("12가3456", "kr", "12가 3456"),
        ("59و69838", "ir", "59 و 698 38"),
        ("سيف714", "eg", "سيف 714"),
        ("177تونس2094", "tn", "177 تونس 2094"),
        ("1กข1234", "th", "1กข 1234"),
        ("横浜580む1376", "jp", "横浜 580 む 13 76"),
    ],
)
def test_with_no_region_a_script_gives_its_text_and_its_country(text, region, spaced):
    (only,) = Decoder().decode([reading(as_printed(text), alphabet=SYMBOLS)])
    assert (only.text, only.region, only.spaced) == (text, region, spaced)


def test_texts_too_many_to_list_still_cost_confidence():
    blurred = dict.fromkeys("0356892", 1)
    best, *_ = Decoder(["br"]).decode([reading("ABC", *[blurred] * 4)])
    assert best.confidence == pytest.approx(7**-4, rel=0.01)


def test_a_text_fits_only_the_formats_of_its_regions():
    texts = ["AB12CDE", "A123BC77", "Z" * 12]
    assert [Decoder(["gb"]).fits(text) for text in texts] == [True, False, False]
