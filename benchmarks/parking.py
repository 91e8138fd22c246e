"""How well car parks pair and count, and how fast they are.

python -m benchmarks.parking week [--seeds 101 102 103] [--traffic usual]
python -m benchmarks.parking speed [--visits 2000000] [--folder DIR]
"""

import argparse
import random
import time
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sqlalchemy import text

from benchmarks.storage.history import random_text
from platewatch.app.parking.records import DAY_US, HOUR_US
from platewatch.app.passes.records import EventKind, StoredPass
from platewatch.app.settings.storage import StorageSettings
from platewatch.app.storage.database import sqlite
from platewatch.app.storage.database.base import Scope
from platewatch.app.storage.database.columns import to_microseconds
from platewatch.app.storage.passes.writer import PassUpdate, write_updates
from platewatch.app.storage.store import Store
from tests.support.parking import CarPark, Score, Traffic, Week, sighting
from tests.support.server import RunningService, running_service

TRAFFIC = {
    "usual": Traffic(),
    "harsh": Traffic(among_candidates=0.4, sure_and_wrong=0.5, fleets=0.4, described=False),
}
INSIDE = 5000
EXITS = 500
HISTORY_DAYS = 365
RUNS = 5

# They share two passes, as no page reads more than a few hundred.
_ADD_VISITS = """
    WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < :count),
    v AS (SELECT i, :since + i * :step AS at, i % 25 = 0 AS lone, 1 + i * 7919 % 240 AS min FROM n)
    INSERT INTO visits (
        id, site_id, status, at_us, entered_us, entry_number, exited_us, exit_number, odds,
        is_overstay, is_overstay_told, is_exempt, is_pinned, was_full, was_inside, is_undated
    )
    SELECT printf('%032x', i), :site, iif(lone, 'expired', 'complete'), at, at, 1,
        iif(lone, NULL, at + min * 60000000), iif(lone, NULL, 2), 0, min > 235, 0, 0, 0, 0, 0, 0
    FROM v
"""
_ADD_OCCUPANCY = """
    INSERT OR IGNORE INTO occupancy
    SELECT site_id, at_us / 900000000 * 900000000, count(*), count(*) FROM visits GROUP BY 1, 2
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["week", "speed"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103])
    parser.add_argument("--traffic", choices=list(TRAFFIC), default="usual")
    parser.add_argument("--visits", type=int, default=2_000_000)
    parser.add_argument("--folder", type=Path, help="Keeps the visits for another run.")
    arguments = parser.parse_args()
    if arguments.part == "week":
        for seed in arguments.seeds:
            _play(seed, TRAFFIC[arguments.traffic])
    else:
        with TemporaryDirectory() as scratch:
            _time_speed(arguments.folder or Path(scratch), arguments.visits)


def _play(seed: int, traffic: Traffic) -> None:
    week = Week(seed, traffic)
    print(f"seed {seed}: capacity {week.capacity}, {week.truth[-1]} inside at the end")
    with TemporaryDirectory() as folder, Store(StorageSettings(data_dir=Path(folder))) as store:
        _print_score("ours", week.play(store), week.capacity)
    _print_score("exact text", week.play_by_exact_text(), week.capacity)


def _print_score(name: str, score: Score, capacity: int) -> None:
    last_day = np.abs(score.count_errors[-24:]) / capacity
    print(
        f"  {name:10} right {score.right:.2%}, wrong {score.wrong:.2%}, queued {score.queued}, "
        f"count off by {score.count_errors[-1]:+} ({last_day[-1]:.1%}) at the end, and over the "
        f"last day by {last_day.mean():.1%} on average and {last_day.max():.1%} at worst"
    )


def _time_speed(folder: Path, visits: int) -> None:
    sqlite.LARGEST_CHECKED_BYTES = 0  # or the check at start-up is counted in the routes' times
    with Store(StorageSettings(data_dir=folder / "data")) as store:
        park = CarPark(store, max_stay_s=4 * 3600, capacity=2 * INSIDE)
        if not park.store.log.newest_seq():
            _add_history(park, visits)
        with park.parking.ledger(park.id) as ledger:
            ledger.set_count(0)
        _time_pairing(park)
    with running_service(folder) as server:
        _time_routes(server)


def _add_history(park: CarPark, count: int) -> None:
    for camera in ("in", "out"):
        _store(park, ["AB12CDE"], camera)
    park.parking.catch_up()
    span_us = HISTORY_DAYS * DAY_US
    since_us = to_microseconds(datetime.now(UTC)) - span_us - 4 * HOUR_US
    values = {"count": count, "since": since_us, "step": span_us // count, "site": park.id}
    with park.store.database.write(Scope.PASSES) as connection:
        connection.exec_driver_sql("PRAGMA cache_size = -500000")
        connection.execute(text(_ADD_VISITS), values)
        connection.execute(text(_ADD_OCCUPANCY))


def _time_pairing(park: CarPark) -> None:
    """A fifth of the plates are in fleets of 20."""
    rng = random.Random()
    stems = [random_text(rng)[:-1] for _ in range(INSIDE // 100)]
    texts = [stem + letter for stem in stems for letter in "ABCDEFGHJKLMNPRSTUVW"]
    texts += [random_text(rng) for _ in range(INSIDE + EXITS - len(texts))]
    _store(park, texts, "in")
    park.parking.catch_up()
    leaving = iter(rng.sample(texts, EXITS))
    for at_once, what in ((10, "pairing an exit"), (1, "an exit with a commit of its own")):
        spent_ms = []
        for _ in range(EXITS // 2 // at_once):
            _store(park, list(islice(leaving, at_once)), "out")
            spent_ms.append(_cpu_ms(park.parking.catch_up) / at_once)
        print(f"{what}, with {park.inside} inside: {np.median(spent_ms):.1f} ms")
    print(f"each second's chores: {min(_cpu_ms(park.parking.tend) for _ in range(RUNS)):.1f} ms")


def _store(park: CarPark, texts: list[str], camera: str) -> None:
    reads = ({each: 0.96, f"Z{each[1:]}": 0.03} if each[0] != "Z" else each for each in texts)
    passes = (StoredPass.of(sighting(read, camera).pass_, camera, camera) for read in reads)
    with park.store.database.write(Scope.PASSES) as connection:
        write_updates(connection, [PassUpdate(pass_, EventKind.SEEN) for pass_ in passes])


def _time_routes(server: RunningService) -> None:
    visits = "/v1/visits?site=park&limit=50"
    tasks = {
        "the site's page": [
            "/v1/sites",
            "/v1/sites/park/day",
            f"{visits}&status=doubtful",
            f"{visits}&status=inside",
        ],
        "the overstays": [f"{visits}&overstayed=true"],
        "all visits": [visits],
        "a month's report": ["/v1/sites/park/report.csv"],
    }
    for name, urls in tasks.items():

        def fetch(urls: list[str] = urls) -> None:
            for url in urls:
                server.http.get(url).raise_for_status()

        print(
            f"{name}: {np.median([_cpu_ms(fetch, time.process_time) for _ in range(RUNS)]):.0f} ms"
        )


def _cpu_ms(work: Callable[[], object], clock: Callable[[], float] = time.thread_time) -> float:
    started_s = clock()
    work()
    return 1000 * (clock() - started_s)


if __name__ == "__main__":
    main()
