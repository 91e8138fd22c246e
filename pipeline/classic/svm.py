"""Support vector machines with a Gaussian kernel, several sharing one set of vectors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pipeline.geometry import Floats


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
