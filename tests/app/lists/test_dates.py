from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from platewatch.app.lists.dates import DateReader
from platewatch.app.lists.errors import ListError


@pytest.mark.parametrize(
    "text",
    [
        "2030-02-01",
        "2030-2-1",
        "20300201",
        "2030/02/01",
        "1.2.2030",
        "01/02/30",
        "1 Feb 2030",
        "01-Feb-30",
        "February 1, 2030",
        "2030年2月1日",
        "01/02/2030 12:00 AM",
        "2030-02-01T01:00:00+01:00",
    ],
)
def test_spellings_of_one_day_agree(text):
    assert DateReader(UTC, "day_first").start(text) == datetime(2030, 2, 1, tzinfo=UTC)


def test_a_last_day_lasts_until_local_midnight():
    end = DateReader(ZoneInfo("America/New_York"), "month_first").end("02/01/2030")
    assert end == datetime(2030, 2, 2, 4, 59, 59, tzinfo=UTC)


@pytest.mark.parametrize("text", ["soon", "2030-02-30", "2030", "47515", "0001-01-01", "1 Feb"])
def test_what_is_no_whole_date_is_refused(text):
    with pytest.raises(ListError, match="not a date"):
        DateReader(UTC).end(text)


@pytest.mark.parametrize("text", ["31.12.99", "12/31/99", "31-Dec-99"])
def test_an_end_in_99_is_not_in_the_last_century(text):
    dates = DateReader(UTC, "month_first")
    assert (dates.start(text).year, dates.end(text).year) == (1999, 2099)
    assert dates.end("31.12.1999").year == 1999
