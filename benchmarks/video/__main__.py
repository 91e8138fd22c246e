"""`python -m benchmarks.video DATA`: the figures of docs/capacity.md. Needs FFmpeg and MediaMTX."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from statistics import fmean
from tempfile import gettempdir
from typing import Annotated

import typer

from benchmarks.video import capacity, files, live, reels
from benchmarks.video.score import Tally, total
from platewatch.app.evaluation.video import LabelledClip
from platewatch.app.settings.recognition import RecognitionSettings
from platewatch.pipeline.engines import EngineName
from platewatch.pipeline.labels import read_label_lines

CAMERAS = {
    (EngineName.NEURAL, False): (1, 16, 24, 32),
    (EngineName.NEURAL, True): (4, 8),
    (EngineName.CLASSIC, False): (2, 8),
    (EngineName.CLASSIC, True): (4,),
}
STATED_CAMERAS = 16
"""The load that the docs state. Its run plays every made pass."""
OVERLOAD = 3
LOSS = 0.05
WORK = Path(gettempdir(), "platewatch-video-benchmark")


class Part(StrEnum):
    PASSES = "passes"
    CPU = "cpu"
    LIVE = "live"
    FULL_HD = "1080p"
    OVERLOAD = "overload"
    LOSS = "loss"


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds test/ and video/.")],
    part: Annotated[list[Part] | None, typer.Option(help="Only these parts.")] = None,
    engine: Annotated[list[EngineName] | None, typer.Option(help="Only these engines.")] = None,
    cameras: Annotated[list[int] | None, typer.Option(help="Only these numbers.")] = None,
    seconds: Annotated[float, typer.Option(help="Scored in a live run; 16 cameras run 52.")] = 12,
    work: Annotated[Path, typer.Option(help="Keeps the made clips and the live rows.")] = WORK,
    plot: Annotated[Path | None, typer.Option(help="Where to save the plot.")] = None,
) -> None:
    work.mkdir(parents=True, exist_ok=True)
    parts = part or list(Part)
    for name in engine or list(EngineName):
        if Part.PASSES in parts:
            _passes(data, work, name)
        if Part.CPU in parts:
            _cpu(data, work, name)
        for is_full_hd in [p == Part.FULL_HD for p in parts if p in (Part.LIVE, Part.FULL_HD)]:
            made = (reels.full_hd_reels if is_full_hd else reels.traffic_reels)(data / "test")
            for count in cameras or CAMERAS[name, is_full_hd]:
                duration_s = max(seconds, made[0].duration_s * (count == STATED_CAMERAS))
                run = live.run_live(made, count, work, name, duration_s)
                capacity.remember(capacity.Row.of(run, work, name), work)
        if Part.OVERLOAD in parts:
            _overload(data, work, name, seconds)
        if Part.LOSS in parts:
            _loss(data, work, name)
    if Part.LIVE in parts or Part.FULL_HD in parts:
        _print_table(capacity.HEADINGS, [row.cells() for row in capacity.latest_rows(work)])
    if plot:
        capacity.plot(capacity.latest_rows(work), plot)


def _passes(data: Path, work: Path, engine: EngineName) -> None:
    clips = read_label_lines(data / "video", LabelledClip)
    made = reels.traffic_reels(data / "test")
    plateless = [reels.plateless_reel(data / "test"), reels.empty_reel()]
    unwanted = files.watch_reels(plateless, work, engine)
    tallies = {
        "real": total(files.score_real(clip, data / "video", engine) for clip in clips),
        "made": files.score_made(made, work, engine),
        "no plate": Tally(unlabelled=sum(map(len, unwanted.values()))),
    }
    rows = [
        [engine, name, *map(str, (t.passes, t.right, t.twice, t.seen, t.seen_right, t.unlabelled))]
        for name, t in tallies.items()
    ]
    headings = ["engine", "clips", "passes", "right", "twice", "seen", "seen right", "other passes"]
    print(*total(tallies.values()).faults, sep="\n")
    _print_table(headings, rows)


def _cpu(data: Path, work: Path, engine: EngineName) -> None:
    rows = []
    for scene, reel in {
        "empty": reels.empty_reel(),
        "busy": reels.busy_reel(data / "test"),
    }.items():
        for source, measure in {"file": files.cpu_cost, "live": live.live_cpu_cost}.items():
            cost = measure(reel, work, engine)
            shares = f"{cost.decoding:.1%}", f"{cost.watching:.1%}"
            rows.append([engine, scene, source, *shares, f"{cost.watching / cost.decoding:.2f}"])
    _print_table(["engine", "scene", "source", "core, decoding", "core, watching", "ratio"], rows)


def _overload(data: Path, work: Path, engine: EngineName, seconds: float) -> None:
    """Analysis is slowed until the workers can bear only a third of what the cameras ask."""
    made = reels.traffic_reels(data / "test")
    cost = files.cpu_cost(made[0], work, engine)
    demand = STATED_CAMERAS * (cost.watching - cost.decoding)
    slowdown = max(1, OVERLOAD * RecognitionSettings().workers / demand)
    run = live.run_live(made, STATED_CAMERAS, work, engine, 2 * seconds, slowdown)
    print(f"{engine}, slowed {slowdown:.0f} times: {run.tally.right} of {run.tally.passes} right")
    print(f"{run.dropped_share:.0%} of frames dropped, 95% delay {run.tally.delay_ms(95):.0f} ms")
    size = max(1, len(run.samples) // 4)
    quarters = [run.samples[start : start + size] for start in range(0, 4 * size, size)]
    rows = [
        [
            f"{samples[-1].time_s - run.samples[0].time_s:.0f}",
            f"{1000 * fmean(sample.lag_s for sample in samples):.0f}",
            f"{samples[-1].memory_mb:.0f}",
            f"{samples[-1].dropped:.0f}",
        ]
        for samples in quarters
    ]
    _print_table(["until s", "worst camera's lag ms", "MB", "frames dropped"], rows)


def _loss(data: Path, work: Path, engine: EngineName) -> None:
    made = reels.traffic_reels(data / "test")[:4]
    tally = live.run_live(made, len(made), work, engine, made[0].duration_s, loss=LOSS).tally
    print(*tally.faults, sep="\n")
    print(f"{engine}, {LOSS:.0%} of packets lost: {tally.right} of {tally.passes} right", end=", ")
    print(f"{tally.seen - tally.seen_right} seen wrongly, {tally.unlabelled} other passes")


def _print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """In Markdown, for the docs."""
    for cells in [
        [heading[0].upper() + heading[1:] for heading in headings],
        ["---"] * len(headings),
        *rows,
    ]:
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


if __name__ == "__main__":
    typer.run(main)
