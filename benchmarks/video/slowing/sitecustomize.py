"""With this folder on PYTHONPATH, a service takes SLOWDOWN times as long over each frame."""

import os
import time

from platewatch.pipeline.video.watcher import Watcher

_analyse = Watcher.analyse


def _analyse_slowly(*arguments):
    start_s = time.thread_time()
    events = _analyse(*arguments)
    time.sleep((float(os.environ["SLOWDOWN"]) - 1) * (time.thread_time() - start_s))
    return events


Watcher.analyse = _analyse_slowly
