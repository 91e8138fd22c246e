"""Reduction of a descriptor to its principal components."""

from dataclasses import dataclass

from pipeline.geometry import Floats


@dataclass(frozen=True, slots=True, eq=False)
class Pca:
    mean: Floats
    axes: Floats
    """A column for each component."""

    def reduce(self, descriptors: Floats) -> Floats:
        reduced: Floats = (descriptors - self.mean) @ self.axes
        return reduced
