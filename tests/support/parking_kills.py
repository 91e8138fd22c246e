"""Kills the processes that follow a car park while they work through its passes."""

import multiprocessing
import random
import time
from collections import Counter

from platewatch.app.lists.matcher import Matcher
from platewatch.app.service import parking
from platewatch.app.storage.store import Store
from tests.support.parking import CarPark, sighting
from tests.support.passes import record

KINDS = "entered", "exited", "overstayed", "full"
TIMEOUT_S = 120


def run(settings, vehicles, kills, processes):
    """Half of the vehicles leave, and the others overstay. Returns the visits and the events."""
    texts = [f"{n:03}K{n:03}" for n in range(vehicles)]
    with Store(settings) as store:
        park = CarPark(store, max_stay_s=600, capacity=vehicles)
        record(store, *(sighting(text, "in", time.time() - 1000) for text in texts))
        record(store, *(sighting(text, "out", time.time() - 900) for text in texts[::2]))
    context, rng = multiprocessing.get_context("forkserver"), random.Random(0)
    context.set_forkserver_preload([__name__])
    for _ in range(0, kills, processes):
        steps = context.Semaphore(0)
        workers = [
            context.Process(target=_follow, args=[settings, steps]) for _ in range(processes)
        ]
        for worker in workers:
            worker.start()
        for worker in workers:
            assert steps.acquire(timeout=TIMEOUT_S) and steps.acquire(timeout=TIMEOUT_S)
            time.sleep(rng.uniform(0, 0.01))
            worker.kill()
        for worker in workers:
            worker.join()
    with Store(settings) as park.store:
        done_by_the_killed = len(park.events(*KINDS))
        park.restart()
        park.tend()
        events = Counter((e.type, e.pass_ and e.pass_.id) for e in park.events(*KINDS))
        return Counter(status for *_, status in park.visits()), events, done_by_the_killed


def _follow(settings, steps):
    parking.BATCH_EVENTS = 2
    with Store(settings) as store:
        follower = parking.Parking(store, Matcher(store.lists))
        while True:
            follower.catch_up(follower.sites.all()[0].seq + 1)
            if follower.sites.all()[0].seq >= store.log.newest_seq() - 1:
                follower.tend()
            steps.release()
