"""From labelled folders to a model folder: a rebuild from a seed, or fine-tuning."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import nn

from platewatch.models.loader import model_path
from platewatch.models.training.neural.closeups import closeup_sample
from platewatch.models.training.neural.export import export
from platewatch.models.training.neural.lessons import Finding, Reading
from platewatch.models.training.neural.loop import Progress, Schedule, train
from platewatch.models.training.neural.networks import Network
from platewatch.models.training.neural.patches import patch_sample
from platewatch.models.training.neural.photos import load_photos
from platewatch.models.training.neural.studio import Studio
from platewatch.models.training.neural.weights import load_weights, save_weights
from platewatch.models.training.synthesis.plates import PlateArtist
from platewatch.models.training.synthesis.typefaces import TypeCase, load_typefaces
from platewatch.pipeline.geometry import Image
from platewatch.pipeline.labels import LabelledImage
from platewatch.pipeline.neural.inputs import READER_VIEW, REFINER_VIEW

CALIBRATION_SAMPLES = 128
_VIEWS = {"refiner": REFINER_VIEW, "reader": READER_VIEW}


@dataclass(frozen=True, slots=True)
class Part:
    lesson: Callable[[], nn.Module]
    sample: Callable[[Studio, Random], dict[str, Any]]
    rebuild: Schedule
    fine_tune: Schedule


_GENTLY = Schedule(steps=1000, batch_size=32, fresh_per_step=32, peak_rate=1e-4)
PARTS = {
    "finder": Part(Finding, patch_sample, Schedule(23_000, 32, 16, 2e-3), _GENTLY),
    "reader": Part(Reading, closeup_sample, Schedule(44_000, 32, 32, 1e-3), _GENTLY),
}


@dataclass(frozen=True, slots=True)
class Job:
    images: Sequence[LabelledImage]
    out: Path
    parts: Sequence[str]
    fonts: Sequence[Path] = ()
    from_scratch: bool = False
    seed: int = 0
    steps: int | None = None
    minutes: float | None = None


def train_neural(job: Job) -> Iterator[tuple[str, Progress]]:
    """Writes `neural/` in `job.out`. An interrupted job goes on from its checkpoints."""
    folder = job.out / "neural"
    folder.mkdir(parents=True, exist_ok=True)
    case = TypeCase(load_typefaces(job.fonts), 120 if job.from_scratch else 12, job.seed)
    studio = Studio(PlateArtist(case), load_photos(job.images))
    for name in job.parts:
        for progress in _train_part(PARTS[name], job, studio, folder / f"{name}.checkpoint"):
            yield name, progress
    for name in job.parts:
        (folder / f"{name}.checkpoint").unlink()


def _train_part(part: Part, job: Job, studio: Studio, checkpoint: Path) -> Iterator[Progress]:
    torch.manual_seed(job.seed)
    lesson, make = part.lesson(), partial(part.sample, studio)
    networks = {name: net for name, net in lesson.named_children() if isinstance(net, Network)}
    if not job.from_scratch:
        for name, network in networks.items():
            load_weights(network, model_path(f"neural/{name}.npz"))
    usual = part.rebuild if job.from_scratch else part.fine_tune
    schedule = replace(usual, steps=job.steps or usual.steps, seed=job.seed, minutes=job.minutes)
    # Without a GPU, learning is far slower than making samples and needs every core.
    workers = (os.cpu_count() or 1) - 1 if torch.cuda.is_available() else 0
    yield from train(lesson, make, schedule, checkpoint, workers)

    samples = [make(Random(index)) for index in range(CALIBRATION_SAMPLES)]
    for name, network in networks.items():
        save_weights(network, checkpoint.with_name(f"{name}.npz"))
        export(network, network_inputs(name, samples), checkpoint.with_name(f"{name}.onnx"))


def network_inputs(name: str, samples: Sequence[dict[str, Any]]) -> list[Image]:
    view = _VIEWS.get(name)
    return [view.of(s["image"], s["corners"]) if view else s["image"] for s in samples]
