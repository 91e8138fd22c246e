"""Models as files: a dataclass of arrays, or of such dataclasses, is one `.npz`."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from models.loader import ModelError, load_arrays, model_path
from pipeline.errors import PlatewatchError
from pipeline.geometry import Floats

DETECTOR_FILE = "classic/detector.npz"
CHARACTERS_FILE = "classic/characters.npz"
CONFIDENCE_FILE = "classic/confidence.npz"

Model = TypeVar("Model")


def load_model(shape: type[Model], name: str, model_dir: Path | None = None) -> Model:
    path = model_path(name, model_dir)
    try:
        model: Model = _assemble(shape, load_arrays(path), "")
    except KeyError as error:
        raise ModelError(f"{path}: not a model file (it has no array {error})") from error
    return model


def save_model(model: Any, name: str, model_dir: Path) -> None:
    """A service that starts meanwhile finds the old file or the new one, never half of one."""
    path = model_dir / name
    unfinished = path.with_suffix(".unfinished.npz")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(unfinished, allow_pickle=False, **dict(_arrays(model, "")))
        unfinished.replace(path)
    except OSError as error:
        raise PlatewatchError(f"{path}: {error.strerror}") from error


def _assemble(shape: Any, arrays: Mapping[str, Floats], prefix: str) -> Any:
    return shape(
        *(
            _assemble(part.type, arrays, f"{prefix}{part.name}.")
            if is_dataclass(part.type)
            else arrays[prefix + part.name]
            for part in fields(shape)
        )
    )


def _arrays(model: Any, prefix: str) -> Iterator[tuple[str, Floats]]:
    for part in fields(model):
        value = getattr(model, part.name)
        if is_dataclass(value):
            yield from _arrays(value, f"{prefix}{part.name}.")
        else:
            yield prefix + part.name, value
