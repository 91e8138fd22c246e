import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewatch.pipeline.alphabet import DIGITS, TUNISIA
from platewatch.pipeline.formats.pattern import (
    MAX_CHARACTERS,
    FormatError,
    expand,
    separated,
    without_gaps,
)


def test_a_pattern_expands_to_each_of_its_lengths():
    assert expand("[a-cX]-#{1,2}") == [("ABCX", " ", DIGITS), ("ABCX", " ", DIGITS, DIGITS)]


@pytest.mark.parametrize(
    "pattern",
    ["", "  ", "[A-", "[Z-A]", "#{3,2}", "#{13}", "A*", "?{0,9}" * 3, "(A|)", "(A|B){2}", "(A"],
)
def test_a_senseless_pattern_is_refused_by_name(pattern):
    with pytest.raises(FormatError, match="plate pattern"):
        expand(pattern)


@given(st.text("@#?%AZ09[]{}(|),-._ é", max_size=16) | st.text(max_size=8))
def test_any_pattern_gives_readable_shapes_or_a_format_error(pattern):
    try:
        shapes = expand(pattern)
    except FormatError:
        return
    for places in map(without_gaps, shapes):
        assert 0 < len(places) <= MAX_CHARACTERS
        assert all(allowed.isalnum() or allowed == TUNISIA for allowed in places)


def test_words_of_one_length_share_a_shape():
    assert expand("(AB|CD|E).#_#") == [
        ("E", " ", DIGITS, DIGITS),
        ("AC", "BD", " ", DIGITS, DIGITS),
    ]


def test_a_pattern_may_hold_any_script_as_it_is_typed():
    assert expand("[یب] ۳ تونس Ж") == [("بي", " ", "3", " ", TUNISIA, " ", "Ж")]


def test_a_number_takes_the_separators_of_a_pattern_that_it_fits():
    assert separated("59F123865", "##-@# ###.##") == "59-F1 238.65"
    assert separated("AD1", "(AB|CD) #") is None
