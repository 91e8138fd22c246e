"""Settles a reader's doubtful characters with a second reader that knows fewer scripts better."""

from dataclasses import dataclass, replace

import numpy as np

from platewatch.pipeline.alphabet import TWINS
from platewatch.pipeline.engine import Reading
from platewatch.pipeline.geometry import Corners, Image
from platewatch.pipeline.neural.reader import NeuralReader

DOUBTFUL_BELOW = 0.9
"""A character's chance. Raising it asks the second reader more often, which takes as long again."""
LEAST_LIKELIHOOD = 0.3
FLOOR = 0.02
"""Neither reader can rule a character out alone."""


@dataclass(frozen=True, slots=True)
class TwoReaders:
    """The first alone says which marks are characters. Its alphabet begins with the second's."""

    first: NeuralReader
    second: NeuralReader

    def read(self, image: Image, corners: Corners) -> list[Reading]:
        readings = self.first.read(image, corners)
        if not readings or not self._can_help(readings[0]):
            return readings
        others = self.second.read(image, corners)
        return [_agreed(reading, others) for reading in readings]

    def _can_help(self, reading: Reading) -> bool:
        best, chances = reading.characters.argmax(axis=1), reading.characters.max(axis=1)
        for twins in TWINS.items():  # a format tells those apart
            both = reading.characters[:, list(map(reading.alphabet.index, twins))].sum(axis=1)
            chances = np.maximum(chances, both)
        is_known = best.max() < len(self.second.alphabet)
        is_doubtful = chances.min() < DOUBTFUL_BELOW
        return bool(is_known and is_doubtful and reading.likelihood > LEAST_LIKELIHOOD)


def _agreed(reading: Reading, others: list[Reading]) -> Reading:
    """Weighs each character by the other's chance of it, if the other divides the plate alike."""
    own = reading.characters
    other = next((other for other in others if len(other.characters) == len(own)), None)
    if other is None:
        return reading
    theirs = np.zeros_like(own)
    theirs[:, : other.characters.shape[1]] = other.characters
    share = other.likelihood / 2
    agreed = (own + FLOOR * theirs) ** (1 - share) * (theirs + FLOOR * own) ** share
    return replace(reading, characters=agreed / agreed.sum(axis=1, keepdims=True))
