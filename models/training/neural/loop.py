"""The training loop: its supply of samples, its optimiser, and checkpoints that resume."""

import itertools
import os
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import cv2
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset, default_collate

from platewatch.models.training.neural.losses import Batch, Losses

WARM_UP_SHARE = 0.03
COOL_DOWN_SHARE = 0.7
ADAM_RATE_SHARE = 2
"""The weights of a rare character are seldom pushed, and so need longer steps."""
CHECKPOINT_EVERY_S = 45
REPORT_EVERY_S = 1
BATCHES_REMEMBERED = 120
FRESH_SHARE = 1 / 16
"""Of a GPU's batch: what one worker makes at a time."""


@dataclass(frozen=True, slots=True)
class Task:
    """A module that holds networks and turns a batch into their losses, and its samples."""

    loss: nn.Module
    sample: Callable[[Random], dict[str, Any]]
    batch_size: int


@dataclass(frozen=True, slots=True)
class Schedule:
    """It cools down and ends with its steps or its minutes, whichever run out first."""

    peak_rate: float
    steps: int | None = None
    minutes: float | None = None
    seed: int = 0


@dataclass(frozen=True, slots=True)
class Progress:
    step: int
    share_done: float
    losses: dict[str, float]
    samples_made: int
    is_saved: bool


def train(tasks: Sequence[Task], schedule: Schedule, checkpoint: Path) -> Iterator[Progress]:
    """Trains the tasks' networks in place, going on from `checkpoint` if it is there."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model = nn.ModuleList(task.loss for task in tasks)
    model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = _Optimiser(model)
    step, spent_s = _resume(checkpoint, model, optimiser)
    torch.manual_seed(schedule.seed + step)
    seed = f"{schedule.seed}/{step}"
    supply = _Replayed(tasks, seed) if device.type == "cuda" else _Fresh(tasks, seed)
    began, saved_s, reported_s, share = time.monotonic() - spent_s, spent_s, spent_s, 0.0
    while share < 1:
        step, spent_s = step + 1, time.monotonic() - began
        by_steps = step / schedule.steps if schedule.steps else 0
        share = min(1, max(by_steps, spent_s / 60 / schedule.minutes if schedule.minutes else 0))
        rate = min(share / WARM_UP_SHARE, 1, (1 - share) / COOL_DOWN_SHARE)
        supply.refresh()
        losses: Losses = {}
        for task, batch in zip(tasks, supply.batches(), strict=True):
            losses |= task.loss(batch)
        total = torch.stack(list(losses.values())).sum()
        optimiser.step(total, schedule.peak_rate * max(0.005, rate))
        if is_saved := share == 1 or spent_s - saved_s >= CHECKPOINT_EVERY_S:
            _save(checkpoint, model, optimiser, step, saved_s := spent_s)
        if is_saved or spent_s - reported_s >= REPORT_EVERY_S:
            reported_s, figures = spent_s, {name: loss.item() for name, loss in losses.items()}
            yield Progress(step, share, figures, supply.made, is_saved)


class _Optimiser:
    """Muon for the hidden weights and AdamW for the rest."""

    def __init__(self, model: nn.Module) -> None:
        self._model = model
        weights = {name: w for name, w in model.named_parameters() if w.requires_grad}
        hidden = {
            name: weight
            for name, weight in weights.items()
            if weight.ndim > 1 and min(_as_matrix(weight).shape) > 32
            if not name.endswith(("upper.weight", "main.weight"))
        }
        rest = [weight for name, weight in weights.items() if name not in hidden]
        # Muon takes only matrices, so it is given views that share the kernels' memory.
        self._matrices = [(weight, _as_matrix(weight.data)) for weight in hidden.values()]
        matrices = [matrix for _, matrix in self._matrices]
        self.parts = [
            torch.optim.Muon(matrices, weight_decay=0.08, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0),
        ]

    def step(self, loss: Tensor, rate: float) -> None:
        self._model.zero_grad()
        torch.autograd.backward(loss)
        if not nn.utils.clip_grad_norm_(self._model.parameters(), 5).isfinite():
            return
        for weight, matrix in self._matrices:
            assert weight.grad is not None
            matrix.grad = _as_matrix(weight.grad)
        for part, share in zip(self.parts, (1, ADAM_RATE_SHARE), strict=True):
            part.param_groups[0]["lr"] = rate * share
            part.step()


def _as_matrix(weight: Tensor) -> Tensor:
    """A view of a matrix, or of a kernel that is stored with its channels last."""
    return weight.movedim(1, -1).view(len(weight), -1)


class _Fresh(Dataset[list[Batch]]):
    """New samples for every step. They follow from the seed."""

    def __init__(self, tasks: Sequence[Task], seed: str, share: float = 1) -> None:
        self._makers = [(task.sample, max(1, round(task.batch_size * share))) for task in tasks]
        self._seed, self.made = seed, 0

    def __getitem__(self, index: int) -> list[Batch]:
        cv2.setNumThreads(1)
        rng = Random(f"{self._seed}/{index}")
        return [default_collate([make(rng) for _ in range(count)]) for make, count in self._makers]

    def refresh(self) -> None:
        self.made += sum(count for _, count in self._makers)

    def batches(self) -> list[Batch]:
        return self[self.made]


class _Replayed:
    """A GPU learns faster than every core can make samples, so it draws from the latest ones."""

    def __init__(self, tasks: Sequence[Task], seed: str, device: str = "cuda") -> None:
        self._sizes = [task.batch_size for task in tasks]
        workers = max(1, (os.cpu_count() or 1) - 1)
        arrivals = iter(
            DataLoader(
                _Fresh(tasks, seed, FRESH_SHARE),
                batch_size=None,
                sampler=itertools.count(),
                num_workers=workers,
                pin_memory=device == "cuda",
            )
        )
        self._capacity, self._count, self.made = round(BATCHES_REMEMBERED / FRESH_SHARE), 0, 0
        first = next(arrivals)
        self._memories = [
            {
                name: values.new_empty(self._capacity, *values.shape, device=device)
                for name, values in batch.items()
            }
            for batch in first
        ]
        self._filled = torch.zeros((), device=device)
        for batches in [first, *itertools.islice(arrivals, 2 * workers)]:
            self._remember(batches)
        self._waiting: queue.Queue[list[Batch] | Exception] = queue.Queue(8 * workers)
        threading.Thread(target=self._receive, args=[arrivals], daemon=True).start()

    def refresh(self) -> None:
        for _ in range(self._waiting.qsize()):
            if isinstance(arrival := self._waiting.get(), Exception):
                raise arrival
            self._remember(arrival)

    def batches(self) -> list[Batch]:
        return list(map(self._drawn, self._memories, self._sizes))

    def _drawn(self, memory: Batch, size: int) -> Batch:
        held = self._filled * memory["image"].shape[1]
        picks = (torch.rand(size, device=held.device) * held).minimum(held - 1).long()
        return {
            name: values.flatten(0, 1).index_select(0, picks) for name, values in memory.items()
        }

    def _remember(self, batches: list[Batch]) -> None:
        for memory, batch in zip(self._memories, batches, strict=True):
            self.made += len(batch["image"])
            for name, values in batch.items():
                memory[name][self._count % self._capacity].copy_(values, non_blocking=True)
        self._count += 1
        self._filled.fill_(min(self._count, self._capacity))

    def _receive(self, arrivals: Iterator[list[Batch]]) -> None:
        try:
            for batches in arrivals:
                self._waiting.put(batches)
        except Exception as error:  # a worker's, which would otherwise end only this thread
            self._waiting.put(error)


def _save(path: Path, model: nn.Module, optimiser: _Optimiser, step: int, spent_s: float) -> None:
    state = {"weights": model.state_dict(), "optimiser": [p.state_dict() for p in optimiser.parts]}
    torch.save({**state, "step": step, "spent_s": spent_s}, partial := path.with_suffix(".partial"))
    partial.replace(path)


def _resume(path: Path, model: nn.Module, optimiser: _Optimiser) -> tuple[int, float]:
    if not path.exists():
        return 0, 0
    state = torch.load(path, map_location="cpu", weights_only=True)
    model.load_state_dict(state["weights"])
    for part, saved in zip(optimiser.parts, state["optimiser"], strict=True):
        part.load_state_dict(saved)
    return state["step"], state["spent_s"]
