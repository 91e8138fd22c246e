"""Work on many files: finding them, and running in parallel while keeping their order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

JOBS_AHEAD_PER_WORKER = 4
IMAGE_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".bmp", ".gif"),
    *(".tif", ".tiff", ".pgm", ".ppm", ".heic", ".heif"),
}


def images_under(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """By name, at any depth. Hidden files, such as the `._x.jpg` that macOS leaves, are not."""
    for parent, folders, files in os.walk(folder, onerror=on_error):
        folders[:] = _visible(folders)
        paths = (Path(parent, name) for name in _visible(files))
        yield from (path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES)


def _visible(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith("."))


def map_in_order(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """Like `map`, on threads that run only a few items ahead of the consumer."""
    if workers == 1:
        yield from map(work, items)
        return
    jobs: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(workers, "batch")
    try:
        for item in items:
            jobs.append(pool.submit(work, item))
            if len(jobs) >= JOBS_AHEAD_PER_WORKER * workers:
                yield jobs.popleft().result()
        yield from (job.result() for job in jobs)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for a long video
