"""The two seams that make an engine, and what passes through them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from platewatch.pipeline.alphabet import ALPHABET
from platewatch.pipeline.geometry import Box, Corners, Floats, Image, side_lengths

LEAST_ASPECT = 0.6
"""That of a square plate, seen from far to one side."""


@dataclass(frozen=True, slots=True, eq=False)
class Detection:
    corners: Corners
    score: float

    @property
    def box(self) -> Box:
        return Box.around(self.corners)

    @property
    def is_plate_shaped(self) -> bool:
        width, height = side_lengths(self.corners)
        return width > LEAST_ASPECT * height


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    """One way to divide a plate into characters, with its rows in order."""

    characters: Floats
    """A row for each character: its distribution over `alphabet`."""

    likelihood: float
    """The chance that this is a whole plate, divided rightly.

    A plate's readings sum to at most 1. The rest is the chance that none of them holds.
    """

    alphabet: str = ALPHABET
    """The model's own characters."""

    gaps: Floats | None = None
    """After each character but the last, the chance of a printed gap. None if it is not known."""


class Detector(Protocol):
    def detect(self, image: Image) -> list[Detection]:
        """The plates in an image of any size, best first. Safe to call from several threads."""


class Reader(Protocol):
    def read(self, image: Image, corners: Corners) -> list[Reading]:
        """Rectify one plate and read it, likeliest first. Safe to call from several threads."""


@dataclass(frozen=True, slots=True)
class Engine:
    detector: Detector
    reader: Reader
    rereads: bool = False
    """Whether a doubtful plate in a still is worth reading again through other outlines."""
    refine: Callable[[Image, Detection], Detection] | None = None
    """Gives the exact corners of a plate whose rough place is known, if the engine can."""
    clear_score: float = 0
    """In a still, the read of a detection that scores less is that much less sure."""
    own_models: tuple[Path, ...] = ()
    """The user's model files that replace shipped ones."""
    provider: str | None = None
    """The ONNX Runtime provider that runs its networks, if it has any."""
