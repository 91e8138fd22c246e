from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewatch.app.lists.hours import HoursError, Span, WeeklyHours


@pytest.mark.parametrize(
    ("typed", "texts"),
    [
        ("Mon-Fri 08:00-18:00", ["Mon-Fri 08:00-18:00"]),
        ("monday to friday: 8am – 6pm", ["Mon-Fri 08:00-18:00"]),
        ("Weekdays 8.00-18.00", ["Mon-Fri 08:00-18:00"]),
        ("Mo, We & Fr 8-12, 13-17", ["Mon,Wed,Fri 08:00-12:00", "Mon,Wed,Fri 13:00-17:00"]),
        ("Fri-Mon; 22:00-06:00", ["Mon,Fri-Sun 00:00-24:00", "Mon-Sun 22:00-06:00"]),
        ("Sat 12am-12pm", ["Sat 00:00-12:00"]),
    ],
)
def test_hours_are_read_as_people_type_them(typed, texts):
    assert list(WeeklyHours.parse([typed], "UTC").texts) == texts


@pytest.mark.parametrize(
    "typed",
    [
        "9-5",
        "Mon 9:00-5:00",
        "1-5pm",
        "S 8-12",
        "Mon-",
        "Mon 8-8",
        "Mon 8-25",
        "3",
        "8-12 Mon",
        ",",
    ],
)
def test_hours_that_would_need_a_guess_are_refused(typed):
    with pytest.raises(HoursError, match="not weekly hours"):
        WeeklyHours.parse([typed], "UTC")


@pytest.mark.parametrize(
    ("hours", "moment", "is_inside"),
    [
        ("Fri 08:00-12:00", "2030-01-04T07:00", True),
        ("Fri 08:00-12:00", "2030-01-04T06:59", False),
        ("Fri 08:00-12:00", "2030-01-04T11:00", False),
        ("Fri 08:00-12:00", "2030-01-05T08:00", False),
        ("Fri 08:00-12:00", "2030-07-05T06:00", True),
        ("Sun 22:00-06:00", "2030-01-07T04:59", True),
        ("Sun 22:00-06:00", "2030-01-06T04:59", False),
        ("Sat", "2030-01-04T23:30", True),
    ],
)
def test_hours_follow_their_zone_through_midnight_and_summer(hours, moment, is_inside):
    at = datetime.fromisoformat(moment).replace(tzinfo=UTC)
    assert WeeklyHours.parse([hours], "Europe/Berlin").includes(at) == is_inside


@given(st.sets(st.integers(0, 6), min_size=1), st.integers(0, 1439), st.integers(1, 1440))
def test_hours_are_read_back_as_they_are_written(days, start, end):
    hours = WeeklyHours((Span(tuple(sorted(days)), start, end),), "UTC")
    assert start == end or WeeklyHours.parse(hours.texts, "UTC") == hours
