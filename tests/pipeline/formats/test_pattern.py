import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewatch.pipeline.alphabet import DIGITS, TUNISIA
from platewatch.pipeline.formats.catalogue import select_formats
from platewatch.pipeline.formats.pattern import MAX_CHARACTERS, FormatError, expand, without_gaps


def test_a_pattern_expands_to_each_of_its_lengths():
    assert expand("[a-cX]-#{1,2}") == [("ABCX", " ", DIGITS), ("ABCX", " ", DIGITS, DIGITS)]


@pytest.mark.parametrize(
    "pattern", ["", "  ", "[A-", "[Z-A]", "#{3,2}", "#{13}", "A*", "?{0,9}" * 3]
)
def test_a_senseless_pattern_is_refused_by_name(pattern):
    with pytest.raises(FormatError, match="plate pattern"):
        expand(pattern)


@given(st.text("@#?%AZ09[]{},- é", max_size=16) | st.text(max_size=8))
def test_any_pattern_gives_readable_shapes_or_a_format_error(pattern):
    try:
        shapes = expand(pattern)
    except FormatError:
        return
    for places in map(without_gaps, shapes):
        assert 0 < len(places) <= MAX_CHARACTERS
        assert all(allowed.isalnum() or allowed == TUNISIA for allowed in places)


def test_a_group_selects_its_countries_in_any_case():
    assert {"de", "gb", "be"} <= select_formats(["EU"]).keys()
    assert "us" not in select_formats(["EU"])


def test_an_unknown_region_lists_the_known_ones():
    with pytest.raises(FormatError, match=r"'xx'.*\bru\b"):
        select_formats(["xx"])
