"""The anomaly detector: a Gaussian fitted to the descriptors of plates alone."""

from dataclasses import dataclass

import numpy as np

from pipeline.geometry import Floats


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
