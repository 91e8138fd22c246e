"""What the classic engine learns: PCA, the anomaly detector and SVMs, and their files."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from platewatch.models.loader import ModelError, load_arrays, model_path
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.geometry import Floats

DETECTOR_FILE = "classic/detector.npz"
CHARACTERS_FILE = "classic/characters.npz"
CONFIDENCE_FILE = "classic/confidence.npz"

Model = TypeVar("Model")


@dataclass(frozen=True, slots=True, eq=False)
class Pca:
    mean: Floats
    axes: Floats
    """A column for each component."""

    def reduce(self, descriptors: Floats) -> Floats:
        reduced: Floats = (descriptors - self.mean) @ self.axes
        return reduced


@dataclass(frozen=True, slots=True, eq=False)
class AnomalyDetector:
    mean: Floats
    axes: Floats
    """The directions in which plates vary most. Each is scaled to forgive that variation."""
    limit: Floats
    """The strangeness that hardly any plate exceeds."""

    def strangeness(self, descriptors: Floats) -> Floats:
        """In proportion to the squared Mahalanobis distance from the mean plate."""
        apart = descriptors - self.mean
        distances: Floats = np.vecdot(apart, apart) - np.square(apart @ self.axes).sum(axis=1)
        return distances

    def accepts(self, descriptors: Floats) -> Floats:
        return self.strangeness(descriptors) <= self.limit


@dataclass(frozen=True, eq=False)
class Svm:
    vectors: Floats
    variance: Floats
    """The kernel's σ²."""
    weights: Floats
    """A column for each machine: one class against the rest, or one regressed number."""
    biases: Floats

    def scores(self, points: Floats) -> Floats:
        scores: Floats = _kernel(points, self._lifted) @ self.weights + self.biases
        return scores

    @cached_property
    def _lifted(self) -> Floats:
        return _lifted(self.vectors, float(self.variance))


def gaussian_kernel(points: Floats, vectors: Floats, variance: float) -> Floats:
    """exp(-|point - vector|² / 2σ²), with a row for each point."""
    return _kernel(points, _lifted(vectors, variance))


def _lifted(vectors: Floats, variance: float) -> Floats:
    """Two more rows let one matrix product expand the whole square."""
    squares = np.square(vectors).sum(axis=1)
    lifted: Floats = np.vstack([vectors.T, -squares / 2, np.full_like(squares, -0.5)]) / variance
    return np.ascontiguousarray(lifted)


def _kernel(points: Floats, lifted: Floats) -> Floats:
    squares = np.square(points).sum(axis=1, keepdims=True)
    exponents: Floats = np.hstack([points, np.ones_like(squares), squares]) @ lifted
    return np.exp(exponents, out=exponents)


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
