import threading
import time
from dataclasses import replace
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import select

from platewatch.app.errors import UsageError
from platewatch.app.lists.entries import Entry
from platewatch.app.lists.matcher import Matcher
from platewatch.app.passes.records import Facet
from platewatch.app.service.parking import Parking
from platewatch.app.settings.storage import Retention, StorageSettings
from platewatch.app.storage import log
from platewatch.app.storage.database.tables import metadata
from platewatch.app.storage.names import Named
from platewatch.app.storage.parking.reports import Reports
from platewatch.app.storage.store import Store
from platewatch.pipeline.vehicle import Color
from platewatch.pipeline.video.passes import Direction
from tests.support import parking_kills
from tests.support.clocks import DAY_S, HOUR_S, YEAR_S, FakeTime
from tests.support.parking import CarPark, Traffic, Week, sighting
from tests.support.passes import left, plate, record

A, B, C = "AB24CDE", "AB24CDF", "LK70XPT"
TWO_LANES = {
    "entries": [{"camera": "in"}, {"camera": "in2"}],
    "exits": [{"camera": "out"}, {"camera": "out2"}],
}


@pytest.fixture
def clock(monkeypatch):
    return FakeTime(monkeypatch)


@pytest.fixture
def file_store(clock, tmp_path):
    """For what does not differ between the databases."""
    with Store(StorageSettings(data_dir=tmp_path / "data")) as store:
        yield store


@pytest.fixture
def park(file_store):
    return CarPark(file_store)


def ago(hours):
    return time.time() - hours * HOUR_S


def everything_stored(store):
    with store.database.read() as connection:
        return str([connection.execute(select(table)).all() for table in metadata.sorted_tables])


@pytest.mark.parametrize(
    ("entry", "exit"),
    [
        ("YG9X2G", {"WG9X2G": 0.6, "YG9X2G": 0.35}),
        ({"WG9X2G": 0.6, "YG9X2G": 0.35}, "YG9X2G"),
        ({"YG8X2G": 0.6, "YG9X2G": 0.3}, {"WG9X2G": 0.6, "YG9X2G": 0.3}),
        ("YG9X2G", "WG9X2G"),
        ("AB24CDE", "AB24CD"),
        ("AO12CDE", "A012CDE"),
        ("京A12345", {"津A12345": 0.7}),
    ],
)
def test_a_misread_car_is_paired(park, entry, exit):
    park.enter(entry)
    park.enter(C)
    park.exit(exit)
    assert [status for *_, status in park.visits()] == ["complete", "inside"]
    assert park.inside == 1


@pytest.mark.parametrize(("inside", "other"), [(A, B), ("M123AB", "M124AB"), ("4821", "4921")])
def test_a_neighbour_whose_entry_was_missed_takes_nobodys_visit(park, inside, other):
    park.enter(inside)
    park.exit(other)
    assert park.inside == 1
    park.exit(inside)
    assert park.visits() == [(inside, inside, "complete"), (None, other, "no_entry")]


def test_a_loose_pair_gives_way_to_the_vehicles_own_exit(park):
    park.enter(A)
    park.exit("XB24CDE")
    assert park.inside == 0
    park.exit(A)
    assert park.visits() == [(A, A, "complete"), (None, "XB24CDE", "no_entry")]


def test_an_old_loose_pair_is_not_broken_by_a_missed_entry(park):
    park.enter(A)
    park.exit({"XB24CDE": 0.6, A: 0.35})
    park.enter(A)
    park.exit(A)
    assert park.visits() == [(A, "XB24CDE", "complete"), (A, A, "complete")]


def test_a_doubt_is_settled_by_colour_or_when_the_other_leaves(park):
    park.enter(A, color=Color.RED)
    park.enter(B, color=Color.BLUE)
    park.exit({B: 0.5, A: 0.45}, color=Color.RED)
    assert park.visits() == [(A, B, "complete"), (B, None, "inside")]
    park.enter(A)
    park.exit({A: 0.5, B: 0.45})
    (doubt,) = park.shown(status="doubtful")
    assert [shown.entry.plate.text for shown, _ in doubt.options] == [A, B]
    park.exit(A)
    assert park.visits()[1:] == [(B, A, "complete"), (A, A, "complete")]


def test_a_person_pairs_a_doubt_and_a_later_read_does_not_undo_it(store):
    park = CarPark(store)
    park.enter(A)
    park.enter(B)
    exit = park.exit({A: 0.5, B: 0.45})
    first, second, doubt = (each.visit.id for each in park.shown())
    with park.parking.ledger(park.id) as ledger:
        ledger.pair_by_hand(doubt, second)
    park.record(left(exit, plate=plate(A, 0.7)))
    assert park.visits() == [(A, None, "inside"), (B, A, "complete")]
    with pytest.raises(UsageError, match="no exit"), park.parking.ledger(park.id) as ledger:
        ledger.pair_by_hand(doubt, first)
    with park.parking.ledger(park.id) as ledger:
        ledger.pair_by_hand(second, None)
    assert (park.inside, park.visits()[2]) == (2, (None, A, "no_entry"))


def test_a_second_entry_closes_the_first_visit_until_it_is_corrected(store):
    park = CarPark(store)
    park.enter(A)
    again = park.enter(A)
    park.enter(B)
    assert park.visits() == [(A, None, "reentered"), (A, None, "inside"), (B, None, "inside")]
    store.passes.correct(again.pass_.id, C, ())
    park.tend()
    assert park.inside == 3


@pytest.mark.parametrize("side", [0, 1])
def test_a_correction_or_a_better_read_pairs_again(park, side):
    texts = [A, A]
    texts[side] = C
    wrong = [park.enter(texts[0]), park.exit(texts[1])][side]
    park.record(left(wrong, plate=plate(A)))
    assert (park.visits(), park.inside) == ([(A, A, "complete")], 0)
    park.store.passes.correct(wrong.pass_.id, C, ())
    park.tend()
    assert park.visits() == [(texts[0], None, "inside"), (None, texts[1], "no_entry")]
    assert [event.type for event in park.events("entered", "exited")] == ["entered", "exited"]


def test_correcting_an_old_exit_does_not_count_its_vehicle_twice(park):
    park.enter(A, time_s=ago(3))
    exit = park.exit(A, time_s=ago(2))
    park.enter(A)
    park.store.passes.correct(exit.pass_.id, C, ())
    park.tend()
    assert park.visits() == [(A, None, "reentered"), (None, C, "no_entry"), (A, None, "inside")]


def test_an_entry_that_is_stored_after_its_exit_is_paired(park):
    park.exit(A)
    park.enter(A, time_s=ago(1))
    park.enter(A)
    assert park.visits() == [(A, A, "complete"), (A, None, "inside")]


def test_erasing_pairs_again_and_leaves_no_text(store):
    park = CarPark(store, max_stay_s=60, capacity=1)
    entry, exit = park.enter(A, time_s=ago(1)), park.exit(A)
    store.passes.delete(exit.pass_.id)
    park.tend()
    assert (park.visits(), park.inside) == ([(A, None, "inside")], 1)
    park.exit(A)
    store.passes.delete(entry.pass_.id)
    park.tend()
    assert park.visits() == [(None, A, "no_entry")]
    park.enter(A)
    store.passes.delete_plate(A)
    assert "24CD" not in everything_stored(store)
    park.tend()
    assert (park.visits(), park.inside) == ([], 0)


def test_retention_takes_visits_with_their_passes(park):
    park.enter(A, time_s=ago(50))
    park.exit(A, time_s=ago(49))
    park.enter(B, time_s=ago(48))
    park.enter(C)
    park.store.maintenance.set_retention(Retention(keep_days=1))
    park.store.maintenance.tidy()
    park.tend()
    assert (park.visits(), park.inside) == ([(C, None, "inside")], 1)
    assert "24CD" not in everything_stored(park.store)


def test_two_cameras_on_one_lane_count_a_vehicle_once(file_store):
    park = CarPark(file_store, **TWO_LANES)
    for camera in ("in", "in2", "out", "out2"):
        park.record(seen := sighting(A, camera), left(seen))
    assert park.visits() == [(A, A, "complete")]
    assert len(park.events("entered", "exited")) == 2


def test_one_camera_sees_both_ways(file_store):
    ways = {"entries": "approaching", "exits": "receding"}
    park = CarPark(file_store, **{k: [{"camera": "in", "direction": v}] for k, v in ways.items()})
    standing = park.enter(A)
    assert park.inside == 0
    park.record(left(standing, direction=Direction.APPROACHING))
    assert park.inside == 1
    turning = park.enter(C, direction=Direction.APPROACHING)
    park.record(left(turning, direction=Direction.RECEDING))
    park.enter(A, direction=Direction.RECEDING)
    assert park.visits() == [(A, A, "complete"), (None, C, "no_entry")]


def test_a_lane_follows_its_zone_through_a_rename(file_store):
    file_store.names.note(Facet.ZONE, [Named("z1", "left", "in"), Named("z2", "right", "in")])
    zones = {"entries": "left", "exits": "right"}
    park = CarPark(file_store, **{k: [{"camera": "in", "zone": v}] for k, v in zones.items()})
    file_store.names.note(Facet.ZONE, [Named("z1", "way in", "in"), Named("z2", "right", "in")])
    park.record(seen := sighting(A, "in", zones=("way in",)), left(seen, zones=("way in", "right")))
    assert park.inside == 1
    park.enter(A, zones=("right",))
    assert park.visits() == [(A, A, "complete")]


def test_the_count_can_be_set_and_finds_its_way_back(store):
    park = CarPark(store, capacity=3)
    park.enter(A)
    park.enter(C)
    with park.parking.ledger(park.id) as ledger:
        ledger.set_count(1)
    assert park.visits() == [(A, None, "closed"), (C, None, "inside")]
    with park.parking.ledger(park.id) as ledger:
        ledger.set_count(3)
    counts = [park.exit(text) and park.inside for text in (A, "XX11XXX", "YY22YYY", C)]
    assert counts == [2, 1, 1, 0]
    assert [event.facts["detail"] for event in park.events("full")] == ["park is full"]


def test_an_overstay_fires_once_and_spares_a_listed_plate(store):
    store.lists.create("staff")
    store.lists.add("staff", Entry(A))
    park = CarPark(store, max_stay_s=HOUR_S, exempt_lists=["Staff"])
    record(store, *(sighting(text, "in", ago(1.5)) for text in (A, C, "NEW1234", "GONE123")))
    record(store, sighting("GONE123", "out", ago(1)))
    store.lists.add("staff", Entry("NEW1234"))
    park.restart()
    park.tend()
    park.tend()
    park.exit(C)
    assert [event.pass_.plate.text for event in park.events("overstayed")] == [C]
    assert park.visits(only_overstays=True) == [(C, C, "complete")]


def test_an_overstay_that_falls_due_while_the_service_is_down_fires(clock, tmp_path):
    settings = StorageSettings(data_dir=tmp_path)
    with Store(settings) as store:
        park = CarPark(store, max_stay_s=HOUR_S)
        park.enter(A)
    clock.wait(30 * DAY_S)
    with Store(settings) as park.store:
        park.restart()
        park.tend()
        clock.wait(HOUR_S / 20)
        park.tend()
        assert len(park.events("overstayed")) == 1


def test_a_stale_visit_expires_and_its_late_exit_is_still_paired(file_store, clock):
    park = CarPark(file_store, expire_after_s=HOUR_S)
    park.enter(A)
    clock.wait(2 * HOUR_S)
    park.tend()
    assert (park.visits(), park.inside) == ([(A, None, "expired")], 0)
    park.exit(A)
    assert (park.visits(), park.inside) == ([(A, A, "complete")], 0)


@pytest.mark.parametrize("jump_s", [YEAR_S, -30 * YEAR_S])
def test_a_wrong_clock_expires_nothing_and_fires_no_overstay(file_store, clock, jump_s):
    park = CarPark(file_store, max_stay_s=HOUR_S)
    park.enter(A)
    park.enter(C)
    clock.jump(jump_s)
    park.enter("NEW1234")
    park.exit(C)
    park.tend()
    clock.jump(-jump_s)
    park.tend()
    assert (park.inside, park.events("overstayed")) == (2, [])
    park.exit("NEW1234")
    assert [each.visit.stay_s < 60 for each in park.shown(status="complete")] == [True, True]


def test_a_failure_half_way_leaves_nothing_and_is_made_up(park, monkeypatch):
    record(park.store, sighting(A, "in"))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(log, "append", lambda *_: 1 / 0)
        park.parking.catch_up()
    assert park.visits() == []
    park.tend()
    assert (park.inside, len(park.events("entered"))) == (1, 1)


def test_several_followers_fire_each_event_once(store):
    park = CarPark(store, max_stay_s=60, capacity=20)
    texts = [f"{letter * 3}1234" for letter in "ABCDEFGHJKLMNPRSTUVW"]
    record(store, *(sighting(text, "in", ago(0.5)) for text in texts))
    record(store, *(sighting(text, "out", ago(0.49)) for text in texts[:5]))
    followers = [Parking(store, Matcher(store.lists)) for _ in range(3)]
    threads = [threading.Thread(target=follower.tend) for follower in followers]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    kinds = "entered", "exited", "overstayed", "full"
    assert [len(park.events(kind)) for kind in kinds] == [20, 5, 15, 1]


def test_a_report_goes_by_local_days_through_a_change_of_the_clocks(store):
    park, zone = CarPark(store, max_stay_s=HOUR_S), ZoneInfo("Europe/London")

    def at(day, hour, minute=0):
        return datetime(2026, 10, day, hour, minute, tzinfo=zone).timestamp()

    times = [(A, "in", at(25, 0, 10)), (A, "out", at(25, 3, 10)), (C, "in", at(25, 23, 50))]
    times += [(C, "out", at(26, 0, 10)), ("XX11XXX", "out", at(26, 9))]
    park.record(*(sighting(*each) for each in times))
    reports = Reports(store.database, park.id, zone)
    before, long, after = reports.days(date(2026, 10, 24), date(2026, 10, 26))
    assert (before.entries, long.entries, long.overstays, after.no_entry) == (0, 2, 1, 1)
    assert (long.mean_stay_minutes, long.longest_stay_minutes) == (130, 240)
    assert len(reports.quarters(long.day)) == 100
    assert [band.visits for band in reports.stays(long.day)] == [0, 1, 0, 0, 0, 1, 0, 0]
    today = datetime.now(UTC).date()
    assert max(day.peak_inside for day in replace(reports, zone=UTC).days(today, today)) == 1


def test_simulated_days_are_paired_better_than_by_exact_text(file_store):
    week = Week(seed=1, traffic=Traffic(visits=300, days=2))
    ours, exact = week.play(file_store), week.play_by_exact_text()
    assert ours.right >= 0.99 > 0.97 > exact.right
    assert ours.wrong <= 0.005


def test_visits_survive_kills_and_each_event_fires_once(settings):
    processes = 3 if settings.database else 1
    visits, events, done = parking_kills.run(settings, 40, 3, processes)
    assert (visits, set(events.values())) == ({"complete": 20, "inside": 20}, {1})
    assert len(events) == 40 + 20 + 20 + 1
    assert done > 0
