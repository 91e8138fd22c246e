from datetime import datetime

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
