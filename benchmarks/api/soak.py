"""Memory, threads and descriptors over a long run of `tests.support.soak`.

python -m benchmarks.api.soak [--minutes 30] [--reconnects 500]
"""

import argparse
import math
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from platewatch.app.cli.console import print_table
from tests.support.soak import Sample, soak


def _summary(samples: list[Sample]) -> list[str]:
    last = samples[-1]
    counts = [round(last.elapsed_s / 60), last.reconnects, last.subscriptions, last.events]
    resources = zip(*((s.memory_mb, s.threads, s.descriptors) for s in samples), strict=True)
    return [*map(str, counts), *(f"{median(r):.0f} ({min(r):.0f}-{max(r):.0f})" for r in resources)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--reconnects", type=int, default=500)
    options = parser.parse_args()
    samples = []
    with TemporaryDirectory() as folder:
        for sample in soak(Path(folder), options.reconnects, 60 * options.minutes):
            print(sample, flush=True)
            samples.append(sample)
    step = math.ceil(len(samples) / 6)
    headings = ["minute", "reconnects", "subscriptions", "events", "MiB", "threads", "descriptors"]
    print_table(headings, [_summary(samples[n : n + step]) for n in range(0, len(samples), step)])


if __name__ == "__main__":
    main()
