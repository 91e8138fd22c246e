from datetime import datetime
from itertools import pairwise

import pytest

from tests.support.passes import seen
from tests.support.server import running_service

URL = "/v1/statistics/hours"


def test_passes_are_counted_by_the_callers_hours(tmp_path):
    since, until = "2020-03-01T08:00:00+05:30", "2020-03-01T11:00:00+05:30"
    start_s = datetime.fromisoformat(since).timestamp()
    with running_service(tmp_path) as server:
        for offset_s, camera in [(-1, "a"), (0, "a"), (3599, "b"), (7200, "a"), (10800, "a")]:
            server.record(camera=camera, time_s=start_s + offset_s)
        server.record()

        def counts(**query):
            return [hour["passes"] for hour in server.get(URL, **query)["items"]]

        assert counts(since=since, until=until) == [2, 0, 1]
        assert counts(since=since, until=until, camera="a") == [1, 0, 1]
        assert server.get(URL, since=since, until=until)["items"][0]["start"].endswith("02:30:00Z")
        assert (len(counts()), sum(counts())) == (24, 1)
        for period in ({"since": "1970-01-01"}, {"until": "0001-01-01"}):
            assert server.http.get(URL, params=period).status_code == 422


CHANGES = {  # when the clocks change
    "Europe/Berlin": "2020-10-25T01:00Z",
    "America/Santiago": "2020-09-06T04:00Z",  # at midnight
    "Australia/Lord_Howe": "2020-04-04T15:00Z",  # by half an hour
}


@pytest.fixture(scope="module")
def years(tmp_path_factory):
    """Passes every 20 minutes around each change, and one from a clock that was never set."""
    changes_s = [datetime.fromisoformat(change).timestamp() for change in CHANGES.values()]
    times_s = [5, *(at_s + 1200 * n for at_s in changes_s for n in range(-9, 9))]
    with running_service(tmp_path_factory.mktemp("years")) as server:
        server.submit(*(seen(time_s=time_s, pictures=None) for time_s in times_s))
        yield server


def periods(server, **query):
    answer = server.get("/v1/statistics/periods", **query)
    return answer["unit"], answer["items"]


def found(server, **query):
    return len(server.get("/v1/plates", limit=1000, **query)["items"])


@pytest.mark.parametrize("zone", CHANGES)
@pytest.mark.parametrize(
    ("unit", "days"), [("hour", 0.1), ("day", 20), ("week", 200), ("month", 900), ("year", 3000)]
)
def test_a_period_counts_what_a_search_of_it_finds(years, zone, unit, days):
    change_s = datetime.fromisoformat(CHANGES[zone]).timestamp()
    bounds = {"since": change_s - days * 86400, "until": change_s + days * 86400}
    chosen, items = periods(years, time_zone=zone, **bounds)
    assert chosen == unit
    assert all(one["end"] == other["start"] for one, other in pairwise(items))
    assert sum(item["passes"] for item in items) == found(years, **bounds)
    for item in filter(lambda item: item["passes"], items):
        assert item["passes"] == found(years, since=item["start"], until=item["end"])


def test_a_day_has_25_hours_when_the_clocks_go_back(years):
    berlin = {"time_zone": "Europe/Berlin", "until": "2020-10-25T23:00Z"}
    assert len(periods(years, since="2020-10-24T22:00Z", **berlin)[1]) == 25
    last = periods(years, since="2020-10-01", **berlin)[1][-1]
    assert (last["start"], last["end"]) == ("2020-10-24T22:00:00Z", "2020-10-25T23:00:00Z")


@pytest.mark.parametrize(
    "bounds",
    [
        {},
        {"until": "2020-12-01"},
        {"since": "0001-01-01T00:00+23:00", "until": "9999-12-31T23:00-23:00"},
    ],
)
def test_a_chart_with_no_bound_covers_every_pass(years, bounds):
    _, items = periods(years, time_zone="Asia/Kolkata", **bounds)
    assert sum(item["passes"] for item in items) == found(years) == 55


def test_no_match_gives_no_periods(years):
    assert periods(years, text="NONE")[1] == periods(years, since="2021", until="2020")[1] == []
