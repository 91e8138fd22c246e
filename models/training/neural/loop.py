"""The training loop, with checkpoints that resume."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn

from platewatch.models.training.neural.optimiser import Optimiser
from platewatch.models.training.neural.supply import FreshSamples, SampleMaker, batches

WARM_UP_SHARE = 0.03
COOL_DOWN_SHARE = 0.7
CHECKPOINT_EVERY_S = 60
REPORT_EVERY_STEPS = 20


@dataclass(frozen=True, slots=True)
class Schedule:
    steps: int
    batch_size: int
    fresh_per_step: int
    peak_rate: float
    seed: int = 0
    minutes: float | None = None
    """Cools down and ends within this time, if the steps would take longer."""


@dataclass(frozen=True, slots=True)
class Progress:
    step: int
    share_done: float
    losses: dict[str, float]


def train(
    lesson: nn.Module, make: SampleMaker, schedule: Schedule, checkpoint: Path, workers: int
) -> Iterator[Progress]:
    """Trains `lesson` in place, going on from `checkpoint` if it is there."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.backends.cudnn.benchmark = True
    lesson.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = Optimiser(lesson)
    first_step, spent_s = _resume(checkpoint, lesson, optimiser)
    torch.manual_seed(schedule.seed + first_step)
    fresh = FreshSamples(make, schedule.seed, schedule.fresh_per_step)
    steps = range(first_step, schedule.steps)
    began, saved_at_s = time.monotonic() - spent_s, spent_s

    supply = batches(fresh, steps, schedule.batch_size, workers, device)
    for done, batch in enumerate(supply, start=first_step + 1):
        spent_s = time.monotonic() - began
        share = max(done / schedule.steps, spent_s / 60 / (schedule.minutes or float("inf")))
        losses = lesson(batch)
        total = torch.stack(list(losses.values())).sum()
        optimiser.step(total, schedule.peak_rate * _rate_share(share))
        if share >= 1 or spent_s - saved_at_s > CHECKPOINT_EVERY_S:
            _save(checkpoint, lesson, optimiser, done, spent_s)
            saved_at_s = spent_s
        if share >= 1 or done % REPORT_EVERY_STEPS == 0:
            yield Progress(
                done, min(share, 1), {name: loss.item() for name, loss in losses.items()}
            )
        if share >= 1:
            return


def _rate_share(share_done: float) -> float:
    return max(0.005, min(share_done / WARM_UP_SHARE, 1, (1 - share_done) / COOL_DOWN_SHARE))


def _save(path: Path, lesson: nn.Module, optimiser: Optimiser, step: int, spent_s: float) -> None:
    state = {"weights": lesson.state_dict(), "optimiser": optimiser.state()}
    torch.save({**state, "step": step, "spent_s": spent_s}, partial := path.with_suffix(".partial"))
    partial.replace(path)


def _resume(path: Path, lesson: nn.Module, optimiser: Optimiser) -> tuple[int, float]:
    if not path.exists():
        return 0, 0
    state = torch.load(path, map_location="cpu", weights_only=True)
    lesson.load_state_dict(state["weights"])
    optimiser.restore(state["optimiser"])
    return state["step"], state["spent_s"]
