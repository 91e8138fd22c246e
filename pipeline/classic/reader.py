"""Reads one plate: deskew, cut along seams, classify the pieces, choose among the cuts."""

import numpy as np

from platewatch.pipeline.classic.characters import CharacterModel, spelling_matrix
from platewatch.pipeline.classic.confidence import Confidence
from platewatch.pipeline.classic.layouts import Layout, find_layouts
from platewatch.pipeline.engine import Reading
from platewatch.pipeline.geometry import Box, Corners, Image

LEAST_LIKELIHOOD = 1e-3


class ClassicReader:
    def __init__(self, characters: CharacterModel, confidence: Confidence) -> None:
        self.characters = characters
        self._confidence = confidence
        self._alphabet, self._spelling = spelling_matrix(characters.classes[1:].tolist())

    def read(self, image: Image, corners: Corners) -> list[Reading]:
        layouts = find_layouts(image, corners, self.characters)
        if not layouts:
            return []
        whole = self._confidence.of(layouts[0], corners, Box.of_image(image))
        return self.readings(layouts, whole)

    def readings(self, layouts: list[Layout], likelihood: float) -> list[Reading]:
        """Share out a likelihood by the layouts' odds."""
        odds = np.exp([layout.score - layouts[0].score for layout in layouts])
        shares = (odds / odds.sum()).tolist()
        return [
            Reading(layout.chances @ self._spelling, likelihood * share, self._alphabet)
            for layout, share in zip(layouts, shares, strict=True)
            if share == shares[0] or likelihood * share > LEAST_LIKELIHOOD
        ]
