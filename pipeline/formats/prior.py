"""How much likelier a format makes the texts that fit it."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from platewatch.pipeline.alphabet import ALPHABET, DIGITS, INDEX, LETTERS
from platewatch.pipeline.formats.catalogue import Formats
from platewatch.pipeline.formats.pattern import Shape, expand, without_gaps
from platewatch.pipeline.geometry import Floats

ODDS_OF_FITTING = 20
"""How many plates follow the formats in use for each one that does not."""


@dataclass(frozen=True, slots=True, eq=False)
class Prior:
    """The shapes of one length. The first allows every text, so that any plate can be read."""

    allowed: Floats
    """1 or 0 for each shape, place and character."""
    weights: Floats
    regions: tuple[str | None, ...]

    def allowed_over(self, alphabet: str) -> Floats:
        """Letters beyond our own alphabet may stand wherever any letter may."""
        if not (extra := len(alphabet) - len(ALPHABET)):
            return self.allowed
        any_letter = self.allowed[..., [INDEX[letter] for letter in LETTERS]].min(2, keepdims=True)
        return np.concatenate([self.allowed, any_letter.repeat(extra, axis=2)], axis=2)


def priors_by_length(formats: Formats, max_weight: float) -> dict[int, Prior]:
    """`max_weight` bounds a shape's pull, so that it never overrules a clear character."""
    entries: dict[int, list[tuple[Shape, float, str]]] = defaultdict(list)
    for region, patterns in formats.items():
        for rank, pattern in enumerate(patterns, start=1):
            shapes = [without_gaps(shape) for shape in expand(pattern)]
            share = 1 / (len(formats) * len(shapes) * rank)
            for shape in shapes:
                odds = ODDS_OF_FITTING * share * _selectivity(shape)
                weight = min(odds, max_weight / math.sqrt(rank))
                entries[len(shape)].append((shape, weight, region))
    return {length: stack_prior(length, shapes) for length, shapes in entries.items()}


def stack_prior(length: int, entries: list[tuple[Shape, float, str]]) -> Prior:
    allowed = np.zeros((len(entries) + 1, length, len(ALPHABET)), np.float32)
    allowed[0] = 1
    for places, (shape, _, _) in zip(allowed[1:], entries, strict=True):
        for place, characters in zip(places, shape, strict=True):
            place[[INDEX[character] for character in characters]] = 1
    weights = np.array([1, *(weight for _, weight, _ in entries)])
    return Prior(allowed, weights, (None, *(region for _, _, region in entries)))


def _selectivity(shape: Shape) -> float:
    """How many random texts there are for each one of this shape."""
    anything = len(DIGITS + LETTERS)
    return math.prod(anything / len(characters) for characters in shape)
