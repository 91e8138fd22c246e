"""Trains the finder, the refiner and the reader on real and synthetic plates.

Run as a module, it does so in three commands, for a GPU that is in another machine. The middle one
needs only PyTorch, OpenCV, Pillow and Typer there.
"""

import shutil
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import Annotated

import torch
import typer

from platewatch.models.loader import SHIPPED
from platewatch.models.training.neural.closeups import CloseUps
from platewatch.models.training.neural.dataset import RealPictures
from platewatch.models.training.neural.loop import Progress, Schedule, Task, train
from platewatch.models.training.neural.losses import FinderLoss, ReaderLoss, networks_of
from platewatch.models.training.neural.materials import (
    FlatPlate,
    Materials,
    draw_plate,
    plate_artist,
    save_plates,
)
from platewatch.models.training.neural.networks import saved_alphabet
from platewatch.models.training.neural.patches import patch_sample
from platewatch.pipeline.alphabet import SYMBOLS

PEAK_RATE = 1e-3
STEPS = 55_000
GPU_BATCHES = (128, 512)
CPU_BATCHES = (16, 32)
"""Of the finder's patches, and of close-ups."""
REHEARSAL_PLATES = 1600
PICTURES, CHECKPOINT = "pictures.zip", "training.checkpoint"

Folder = Annotated[Path, typer.Argument(file_okay=False)]
commands = typer.Typer(help=__doc__, pretty_exceptions_enable=False)


def rebuild(
    folders: Sequence[Path], fonts: Sequence[Path], schedule: Schedule, out: Path
) -> Iterator[Progress]:
    """Writes `neural/` in `out`. An interrupted run goes on from its checkpoint."""
    folder = out / "neural"
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / PICTURES).exists():
        _pack_pictures(folders, folder / PICTURES)
    materials = _materials(folder / PICTURES, fonts)
    yield from _train(materials, schedule, folder, folder / CHECKPOINT)
    _export(materials, folder)
    (folder / CHECKPOINT).unlink()
    (folder / PICTURES).unlink()


@commands.command()
def pack(job: Folder, folders: list[Path], fonts: Annotated[Path, typer.Option()]) -> None:
    """Gather this code, the fonts and the labelled FOLDERS in JOB."""
    left_out = shutil.ignore_patterns("app", "__pycache__", "*.onnx", "*.npz", "*.zip")
    shutil.copytree(SHIPPED.parent, job / "platewatch", ignore=left_out, dirs_exist_ok=True)
    shutil.copytree(fonts, job / "fonts", dirs_exist_ok=True)
    if not (job / PICTURES).exists():
        _pack_pictures(folders, job / PICTURES)


@commands.command()
def run(
    job: Folder,
    weights: Folder,
    minutes: Annotated[float, typer.Option()],
    start: Annotated[Path | None, typer.Option(help="A folder of weights to start from.")] = None,
    rate: float = PEAK_RATE,
    seed: int = 0,
) -> None:
    """Train on JOB, and write the WEIGHTS. Run it again to resume."""
    began, reported_s = time.monotonic(), -60.0
    weights.mkdir(parents=True, exist_ok=True)
    materials = _materials(job / PICTURES, [job / "fonts"])
    print(f"{time.monotonic() - began:.0f} s: {len(materials.real.plates)} real plates", flush=True)
    schedule = Schedule(rate, minutes=minutes, seed=seed)
    for progress in _train(materials, schedule, weights, job / CHECKPOINT, start):
        if (spent_s := time.monotonic() - began) > reported_s + 20 or progress.share_done == 1:
            reported_s = spent_s
            losses = ", ".join(f"{name} {loss:.3f}" for name, loss in progress.losses.items())
            counts = f"step {progress.step}, {progress.samples_made} samples made"
            print(f"{spent_s:.0f} s: {counts}: {losses}", flush=True)


@commands.command()
def export(job: Folder, weights: Folder) -> None:
    """Write the files that recognition and fine-tuning use, beside the WEIGHTS."""
    _export(_materials(job / PICTURES, [job / "fonts"]), weights)


def _pack_pictures(folders: Sequence[Path], path: Path) -> None:
    from platewatch.models.training.neural.photos import load_pictures, split_labels
    from platewatch.pipeline.engines import load_engine

    training, _ = split_labels(folders)
    load_pictures(training, load_engine()).save(unfinished := path.with_suffix(".partial"))
    unfinished.replace(path)


def _materials(pictures: Path, fonts: Sequence[Path]) -> Materials:
    artist = plate_artist(fonts)
    return Materials(artist, RealPictures.load(pictures), partial(draw_plate, artist))


def _train(
    materials: Materials, schedule: Schedule, out: Path, checkpoint: Path, start: Path | None = None
) -> Iterator[Progress]:
    torch.manual_seed(schedule.seed)
    patches, close_ups = GPU_BATCHES if torch.cuda.is_available() else CPU_BATCHES
    tasks = [
        Task(FinderLoss(), partial(patch_sample, materials), patches),
        Task(ReaderLoss(SYMBOLS), CloseUps(materials, SYMBOLS), close_ups),
    ]
    networks = networks_of([task.loss for task in tasks])
    for name, network in networks.items():
        if start and (start / f"{name}.npz").exists():
            network.load(start / f"{name}.npz")
    for progress in train(tasks, schedule, checkpoint):
        if progress.is_saved:
            for name, network in networks.items():
                network.save(out / f"{name}.npz")
        yield progress


def _export(materials: Materials, folder: Path) -> None:
    from platewatch.models.training.neural.export import export_networks

    networks = networks_of([FinderLoss(), ReaderLoss(saved_alphabet(folder / "reader.npz"))])
    for name, network in networks.items():
        network.load(folder / f"{name}.npz")
    export_networks(networks, materials, folder)
    save_plates(_rehearsal(materials), folder / "rehearsal.zip")


def _rehearsal(materials: Materials) -> list[FlatPlate]:
    """The usual mix, and then plates with a character that is not yet among them."""
    rng = Random("rehearsal")
    plates = [materials.new_plate(rng) for _ in range(REHEARSAL_PLATES)]
    missing = set(SYMBOLS).difference(*(plate.symbols for plate in plates))
    for _ in range(12 * REHEARSAL_PLATES):
        if missing & set((plate := materials.new_plate(rng)).symbols):
            plates.append(plate)
            missing -= set(plate.symbols)
    return plates


if __name__ == "__main__":
    commands()
