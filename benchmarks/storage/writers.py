"""How many passes a second the store takes, each with two events and its pictures.

python -m benchmarks.storage.writers

On PostgreSQL four processes write while a fifth follows the log, and a second run has the server
crash and restart halfway.
"""

import random
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.storage.history import random_text
from platewatch.app.cameras.messages import Jpegs
from platewatch.app.lists.matcher import Matcher
from platewatch.app.settings.storage import StorageSettings
from platewatch.app.storage.passes.recorder import Recorder
from platewatch.app.storage.store import Store
from tests.support.passes import left, seen
from tests.support.postgres import PostgresServer
from tests.support.waiting import wait_until

WRITERS = 4
PASSES = 10_000
PLATE_BYTES, FRAME_BYTES = 4000, 60_000
IN_VIEW = 200
"""Passes between one's `seen` and its `left`, so that the two are seldom in one transaction."""
MAX_QUEUED = 100


def write(settings: StorageSettings, passes: int, seed: int) -> tuple[float, float]:
    """Returns when it began and ended."""
    rng = random.Random(seed)
    pictures = Jpegs(rng.randbytes(PLATE_BYTES), rng.randbytes(FRAME_BYTES))
    arrivals = [seen(random_text(rng), f"gate-{seed}", pictures=pictures) for _ in range(passes)]
    timed = list(enumerate(arrivals))
    timed += [(n + IN_VIEW, left(m, reads=20)) for n, m in enumerate(arrivals)]
    with Store(settings) as store:
        recorder = Recorder(store, Matcher(store.lists))
        recorder.start()
        start_s = time.time()
        for _, message in sorted(timed, key=lambda pair: pair[0]):
            recorder.submit(message)
            while recorder.health().queued > MAX_QUEUED:
                time.sleep(0.005)
        assert recorder.flush(timeout_s=120)
        end_s = time.time()
        recorder.stop()
    return start_s, end_s


def on_sqlite() -> None:
    with TemporaryDirectory() as folder:
        start_s, end_s = write(StorageSettings(data_dir=Path(folder)), PASSES, seed=0)
    print(f"SQLite, one writer: {PASSES / (end_s - start_s):,.0f} passes a second")


def on_postgres(server: PostgresServer, crash: bool) -> None:
    settings = StorageSettings(database=server.new_database())
    with Store(settings) as store, ProcessPoolExecutor(WRITERS, get_context("spawn")) as pool:
        follower, seqs = store.feed.follow(), []
        writing = [pool.submit(write, settings, PASSES // WRITERS, n) for n in range(WRITERS)]
        if crash:
            wait_until(lambda: store.log.newest_seq() > PASSES)
            server.kill()
            server.start()
        while not all(writer.done() for writer in writing) or follower.seq < store.log.newest_seq():
            seqs += [event.seq for event in follower.next(timeout_s=1)]
        starts, ends = zip(*(writer.result() for writer in writing), strict=True)
        whole = store.picture_bytes() == PASSES * (PLATE_BYTES + FRAME_BYTES)
    print(
        f"PostgreSQL, {WRITERS} writers{', with a crash' * crash}: "
        f"{PASSES / (max(ends) - min(starts)):,.0f} passes a second; "
        f"each event read once, in order: {seqs == list(range(1, 2 * PASSES + 1))}; "
        f"all pictures stored: {whole}"
    )


if __name__ == "__main__":
    on_sqlite()
    with PostgresServer(durable=True) as postgres:
        on_postgres(postgres, crash=False)
        on_postgres(postgres, crash=True)
