"""Muon for the hidden weights and AdamW for the rest."""

from typing import Any

import torch
from torch import Tensor, nn


class Optimiser:
    def __init__(self, model: nn.Module) -> None:
        self._model = model
        hidden = [p for p in model.parameters() if p.ndim > 1 and min(_as_matrix(p).shape) > 32]
        rest = [p for p in model.parameters() if not any(p is weight for weight in hidden)]
        # Muon takes only matrices, so it is given views that share the kernels' memory.
        self._matrices = [(weight, _as_matrix(weight.data)) for weight in hidden]
        matrices = [matrix for _, matrix in self._matrices]
        self._parts = [
            torch.optim.Muon(matrices, weight_decay=0.08, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0),
        ]

    def step(self, loss: Tensor, rate: float) -> None:
        self._model.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self._model.parameters(), 5)
        for weight, matrix in self._matrices:
            assert weight.grad is not None
            matrix.grad = _as_matrix(weight.grad)
        for part in self._parts:
            part.param_groups[0]["lr"] = rate
            part.step()

    def state(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def restore(self, state: list[dict[str, Any]]) -> None:
        for part, saved in zip(self._parts, state, strict=True):
            part.load_state_dict(saved)


def _as_matrix(weight: Tensor) -> Tensor:
    """A view of a matrix, or of a kernel that is stored with its channels last."""
    return weight.movedim(1, -1).view(len(weight), -1)
