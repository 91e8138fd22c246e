"""The threads that recognise, shared fairly by cameras and uploads."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

REST_AFTER_UPLOAD = 3
"""A lone worker keeps this many times an upload's duration for the cameras."""
BURST_PACE = 0.75
"""A backlog of frames may take this share of the time that it spans, so that it still shrinks."""
STALL_S = 0.5

Item = TypeVar("Item")
Result = TypeVar("Result")


class RecognitionPool:
    """Jobs run in the order of their arrival, and a camera has only one, so all take turns."""

    def __init__(self, workers: int) -> None:
        self.lanes: set[object] = set()
        self._is_lone = workers == 1
        self._workers = ThreadPoolExecutor(workers, "recognise")
        self._ushers = ThreadPoolExecutor(workers, "upload")
        self._upload_share = threading.Semaphore(max(1, workers // 2))
        self._next_upload_s = 0.0

    def submit(self, upload: Callable[[], Result]) -> Future[Result]:
        """While any camera runs, uploads get at most half of the workers.

        The caller bounds how many wait, as only it can refuse one before reading it.
        """
        return self._ushers.submit(self._usher, upload)

    def enqueue(self, turn: Callable[[], None]) -> None:
        self._workers.submit(turn)

    def close(self) -> None:
        """Call it once the cameras have stopped."""
        self._ushers.shutdown(cancel_futures=True)
        self._workers.shutdown()

    def _usher(self, upload: Callable[[], Result]) -> Result:
        if not self.lanes:
            return self._workers.submit(upload).result()
        with self._upload_share:
            time.sleep(max(0, self._next_upload_s - time.monotonic()))
            return self._workers.submit(self._run_and_rest, upload).result()

    def _run_and_rest(self, upload: Callable[[], Result]) -> Result:
        start_s = time.monotonic()
        try:
            return upload()
        finally:
            if self._is_lone:
                end_s = time.monotonic()
                self._next_upload_s = end_s + REST_AFTER_UPLOAD * (end_s - start_s)


class Lane(Generic[Item]):
    """One camera's way into the pool. It holds one item: a newer one drops the one that waits."""

    def __init__(self, pool: RecognitionPool, handle: Callable[[Item], None]) -> None:
        self.dropped = 0
        self._pool = pool
        self._handle = handle
        self._changed = threading.Condition(threading.Lock())
        self._waiting: Item | None = None
        self._has_turn = False
        self._is_closed = False
        self._position_s = self._paced_s = self._deadline_s = -math.inf
        pool.lanes.add(self)

    def pace(self, position_s: float) -> None:
        """Call it with each frame's time, before deciding whether to offer that frame.

        Frames that come faster than they were captured wait here for the workers, and so are
        analysed as if they had come on time. Frames that come on time never wait.
        """
        now_s = time.monotonic()
        step_s = min(max(position_s - self._position_s, 0), STALL_S)
        head_start_s = STALL_S if now_s - self._paced_s > STALL_S else 0
        self._deadline_s = max(self._deadline_s + BURST_PACE * step_s, now_s + head_start_s)
        if self._has_turn and self._deadline_s > now_s:
            self.drain(self._deadline_s - now_s)
        self._position_s, self._paced_s = position_s, time.monotonic()

    def offer(self, item: Item) -> None:
        with self._changed:
            if self._is_closed:
                return
            self.dropped += self._waiting is not None
            self._waiting = item
            if not self._has_turn:
                self._has_turn = True
                self._pool.enqueue(self._take_turn)

    def drain(self, timeout_s: float | None = None) -> bool:
        """Wait until all that was offered has been handled. Returns whether it has been."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._has_turn, timeout_s)

    def close(self) -> None:
        with self._changed:
            self._is_closed, self._waiting = True, None
        self._pool.lanes.discard(self)

    def _take_turn(self) -> None:
        with self._changed:
            item, self._waiting = self._waiting, None
        try:
            if item is not None:
                self._handle(item)
        finally:
            self._end_turn()

    def _end_turn(self) -> None:
        with self._changed:
            self._has_turn = self._waiting is not None
            if self._has_turn:
                self._pool.enqueue(self._take_turn)
            else:
                self._changed.notify_all()
