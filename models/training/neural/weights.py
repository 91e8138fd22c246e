"""A network's weights as plain arrays, from which training can go on."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from platewatch.models.loader import load_arrays

# Variances of raw pixels overflow half precision, and all that is so small costs nothing to keep.
_LARGEST_KEPT_WHOLE = 1000


def save_weights(network: nn.Module, path: Path) -> None:
    arrays = {
        name: (values.half() if values.numel() > _LARGEST_KEPT_WHOLE else values).cpu().numpy()
        for name, values in network.state_dict().items()
    }
    np.savez_compressed(path, allow_pickle=False, **arrays)


def load_weights(network: nn.Module, path: Path) -> None:
    network.load_state_dict({name: torch.from_numpy(v) for name, v in load_arrays(path).items()})
