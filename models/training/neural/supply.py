"""Feeds batches to training. A GPU learns faster than samples are made, so it replays them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

import cv2
import torch
from torch.utils.data import DataLoader, Dataset, default_collate

from platewatch.models.training.neural.lessons import Batch

SampleMaker = Callable[[Random], dict[str, Any]]

STEPS_REMEMBERED = 800


@dataclass(frozen=True)
class FreshSamples(Dataset[Batch]):
    """The samples of a step follow from the seed alone, however many processes make them."""

    make: SampleMaker
    seed: int
    per_step: int

    def __getitem__(self, step: int) -> Batch:
        cv2.setNumThreads(1)
        rng = Random(f"{self.seed}/{step}")
        batch: Batch = default_collate([self.make(rng) for _ in range(self.per_step)])
        return batch


def batches(
    fresh: FreshSamples, steps: range, batch_size: int, workers: int, device: torch.device
) -> Iterator[Batch]:
    loader = DataLoader(
        fresh, None, sampler=steps, num_workers=workers, pin_memory=device.type == "cuda"
    )
    arrivals = ({k: v.to(device, non_blocking=True) for k, v in batch.items()} for batch in loader)
    if batch_size == fresh.per_step:
        return arrivals
    return _replayed(arrivals, fresh.per_step, batch_size, device)


def _replayed(
    arrivals: Iterator[Batch], per_step: int, batch_size: int, device: torch.device
) -> Iterator[Batch]:
    capacity = STEPS_REMEMBERED * per_step
    memory: Batch = {}
    for count, arrival in enumerate(arrivals):
        memory = memory or {k: v.new_empty(capacity, *v.shape[1:]) for k, v in arrival.items()}
        start = count * per_step % capacity
        for name, values in arrival.items():
            memory[name][start : start + per_step] = values
        old = torch.randint(
            min(capacity, (count + 1) * per_step), (batch_size - per_step,), device=device
        )
        yield {name: torch.cat([values, memory[name][old]]) for name, values in arrival.items()}
