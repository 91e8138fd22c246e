import time
from threading import Event

import pytest

from platewatch.app.cameras.pool import Lane, RecognitionPool
from tests.support.waiting import wait_until


@pytest.fixture
def release():
    return Event()


@pytest.fixture
def make_pool(release):
    pools = []
    yield lambda workers: pools.append(RecognitionPool(workers)) or pools[-1]
    release.set()
    for pool in pools:
        pool.close()


def test_busy_cameras_take_turns_with_their_newest_frames(make_pool, release):
    pool, handled = make_pool(1), []
    lanes = [Lane(pool, lambda item: (handled.append(item), release.wait())) for _ in "abc"]
    lanes[0].offer("a0")
    wait_until(lambda: handled)

    for number in (1, 2, 3):
        for name, lane in zip("abc", lanes, strict=True):
            lane.offer(f"{name}{number}")
    release.set()
    for lane in lanes:
        lane.drain()

    assert handled == ["a0", "b3", "c3", "a3"]
    assert [lane.dropped for lane in lanes] == [2, 2, 2]


def test_a_burst_of_frames_waits_for_the_workers_and_loses_none(make_pool):
    handled = []
    lane = Lane(make_pool(1), lambda item: (time.sleep(0.002), handled.append(item)))
    for position_s in range(50):
        lane.pace(position_s)
        lane.offer(position_s)
    lane.drain()
    assert handled == list(range(50))


def test_endless_uploads_leave_a_worker_to_the_cameras(make_pool, release):
    pool, handled = make_pool(2), []
    lane = Lane(pool, handled.append)
    uploads = [pool.submit(release.wait) for _ in range(64)]
    wait_until(uploads[1].running)

    lane.offer("frame")
    wait_until(lambda: handled)

    release.set()
    assert all(upload.result() for upload in uploads)


def test_a_lone_worker_keeps_most_of_its_time_for_the_cameras(make_pool):
    pool = make_pool(1)
    Lane(pool, print)
    first = pool.submit(lambda: (time.sleep(0.05), time.monotonic())[1])
    second = pool.submit(time.monotonic)
    assert second.result() - first.result() >= 0.149


def test_uploads_use_every_worker_when_there_is_no_camera(make_pool, release):
    pool, started = make_pool(2), []
    Lane(pool, print).close()
    for _ in range(2):
        pool.submit(lambda: (started.append(1), release.wait()))
    assert wait_until(lambda: len(started) == 2)
