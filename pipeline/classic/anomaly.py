"""The anomaly detector: a Gaussian fitted to the descriptors of plates alone."""

from dataclasses import dataclass

import numpy as np

from pipeline.geometry import Floats


@dataclass(frozen=True, slots=True, eq=False)
class AnomalyDetector:
    mean: Floats
    whitening: Floats
    limit: Floats
    """The strangeness that hardly any plate exceeds."""

    def strangeness(self, descriptors: Floats) -> Floats:
        """The squared Mahalanobis distance from the mean plate."""
        whitened = (descriptors - self.mean) @ self.whitening
        distances: Floats = np.einsum("ij,ij->i", whitened, whitened)
        return distances

    def accepts(self, descriptors: Floats) -> Floats:
        return self.strangeness(descriptors) <= self.limit
