"""Support vector machines with a Gaussian kernel, several sharing one set of vectors."""

from dataclasses import dataclass

import numpy as np

from pipeline.geometry import Floats


@dataclass(frozen=True, slots=True, eq=False)
class Svm:
    vectors: Floats
    variance: Floats
    """The kernel's σ²."""
    weights: Floats
    """A column for each machine: one class against the rest, or one regressed number."""
    biases: Floats

    def scores(self, points: Floats) -> Floats:
        kernel = gaussian_kernel(points, self.vectors, float(self.variance))
        scores: Floats = kernel @ self.weights + self.biases
        return scores


def gaussian_kernel(points: Floats, vectors: Floats, variance: float) -> Floats:
    """exp(-|point - vector|² / 2σ²), with a row for each point."""
    kernel: Floats = (points / variance) @ vectors.T
    kernel -= np.einsum("ij,ij->i", points, points)[:, None] / (2 * variance)
    kernel -= np.einsum("ij,ij->i", vectors, vectors) / (2 * variance)
    return np.exp(kernel, out=kernel)
