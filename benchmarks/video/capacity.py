"""Cameras against passes read, delay, CPU and memory: the rows, and their plot."""

import json
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path

from benchmarks.video.files import watch_reels
from benchmarks.video.live import LiveRun
from benchmarks.video.score import score_reel
from platewatch.pipeline.engines import EngineName

HEADINGS = (
    "engine", "picture", "cameras", "passes", "right", "right from files", "twice",
    "median ms", "95% ms", "cores", "MB", "dropped",
)  # fmt: skip


@dataclass(frozen=True, slots=True, order=True)
class Row:
    engine: str
    picture: str
    cameras: int
    passes: int
    right: int
    right_from_files: int
    """Of the same passes, with no frame dropped: what a camera gets when it is alone."""
    twice: int
    median_ms: float
    slow_ms: float
    cores: float
    memory_mb: float
    dropped_share: float

    @classmethod
    def of(cls, run: LiveRun, folder: Path, engine: EngineName) -> "Row":
        told = watch_reels([reel for reel, _ in run.slots], folder, engine)
        alone = sum(
            score_reel(reel, told[reel], [slot % len(reel.shots)]).right
            for reel, slots in run.slots
            for slot in slots
        )
        tally, picture = run.tally, f"{run.slots[0][0].size[1]}p"
        counts = len(run.slots), tally.passes, tally.right, alone, tally.twice
        memory_mb = max(sample.memory_mb for sample in run.samples)
        costs = tally.delay_ms(50), tally.delay_ms(95), run.cores, memory_mb, run.dropped_share
        return cls(engine, picture, *counts, *costs)

    def cells(self) -> list[str]:
        counts = self.cameras, self.passes, self.right, self.right_from_files, self.twice
        delays = f"{self.median_ms:.0f}", f"{self.slow_ms:.0f}"
        costs = f"{self.cores:.2f}", f"{self.memory_mb:.0f}", f"{self.dropped_share:.0%}"
        return [self.engine, self.picture, *map(str, counts), *delays, *costs]


def remember(row: Row, folder: Path) -> None:
    """So that a table can be measured a few rows at a time."""
    name = f"row-{row.engine}-{row.picture}-{row.cameras}.json"
    (folder / name).write_text(json.dumps(asdict(row)))


def latest_rows(folder: Path) -> list[Row]:
    return sorted(Row(**json.loads(path.read_text())) for path in folder.glob("row-*.json"))


def plot(rows: list[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    panels = {
        "Passes read, % of those read from files": lambda r: (
            100 * r.right / max(r.right_from_files, 1)
        ),
        "Delay to seen, 95th percentile, ms": lambda row: row.slow_ms,
        "CPU, cores": lambda row: row.cores,
        "Memory, MB": lambda row: row.memory_mb,
    }
    figure = Figure(figsize=(9, 6), layout="constrained")
    for axes, (title, value) in zip(figure.subplots(2, 2).flat, panels.items(), strict=True):
        for label, group in groupby(rows, lambda row: f"{row.engine}, {row.picture}"):
            cameras, values = zip(*((row.cameras, value(row)) for row in group), strict=True)
            axes.plot(cameras, values, marker="o", label=label)
        axes.set(title=title, xlabel="cameras", xlim=0, ylim=0)
        axes.grid(alpha=0.3)
    figure.axes[0].legend()
    figure.savefig(path, dpi=90)
