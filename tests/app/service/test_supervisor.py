from contextlib import ExitStack

import pytest

from platewatch.app.service import supervisor
from tests.app.service.scenes import parked_car
from tests.support.postgres import PostgresServer
from tests.support.server import receive, running_service
from tests.support.waiting import wait_until


@pytest.fixture(scope="module")
def postgres():
    with PostgresServer() as server:
        yield server


@pytest.fixture(autouse=True)
def _quick_rounds(monkeypatch):
    monkeypatch.setattr(supervisor, "INTERVAL_S", 0.1)


def first_event(server):
    with server.subscribe("after=0") as socket:
        return receive(socket)


def frames_analysed(server):
    return sum(status.frames_analysed for status in server.service.fleet.statuses().values())


def test_a_parked_car_is_one_pass_across_a_restart_and_leaves_with_its_camera(tmp_path):
    with running_service(tmp_path, [parked_car()]) as server:
        seen = first_event(server)
    with running_service(tmp_path, [parked_car()]) as server:
        wait_until(lambda: frames_analysed(server) >= 10)
        page = server.get("/v1/plates")
        assert (page["seq"], [item["in_view"] for item in page["items"]]) == (1, [True])
    with running_service(tmp_path) as server, server.subscribe("after=1") as socket:
        left = receive(socket)
    assert (left["type"], left["plate"]["id"]) == ("left", seen["plate"]["id"])


@pytest.mark.services
def test_of_two_processes_one_runs_the_camera_and_the_other_takes_over(
    tmp_path, postgres, monkeypatch
):
    shared = {"given": [parked_car()], "database": postgres.new_database()}
    with ExitStack() as first_life:
        first = first_life.enter_context(running_service(tmp_path, **shared))
        with running_service(tmp_path, **shared) as second:
            assert first_event(second)["plate"] == first_event(first)["plate"]
            wait_until(lambda: second.get("/v1/cameras")["items"][0]["state"] == "live")
            assert second.service.fleet.statuses() == {}

            postgres.stop()
            postgres.start()
            wait_until(lambda: first.http.get("/v1/plates").is_success)
            assert first.record("LK70XPT", camera="yard")
            assert (len(first.service.fleet.statuses()), frames_analysed(second)) == (1, 0)

            monkeypatch.setattr(supervisor, "RETAKE_S", 0)
            second.service.supervisor._take_after_s = 0
            first_life.close()
            wait_until(lambda: frames_analysed(second) >= 10)
            assert len(second.get("/v1/plates", camera="gate")["items"]) == 1


@pytest.mark.services
def test_a_subscriber_that_moves_between_processes_gets_every_event_once(tmp_path, postgres):
    database = postgres.new_database()
    with (
        running_service(tmp_path, [parked_car()], database=database) as first,
        running_service(tmp_path, database=database) as second,
    ):
        received = [first_event(second)["seq"]]
        wait_until(
            lambda: [c["origin"] for c in second.get("/v1/cameras")["items"]] == ["elsewhere"]
        )
        for here, there in [(first, second), (second, first)] * 3:
            there.record()
            with here.subscribe(f"after={received[-1]}") as socket:
                there.record(), here.record()
                received += [receive(socket)["seq"] for _ in range(5)]
    assert received == list(range(1, 32))
