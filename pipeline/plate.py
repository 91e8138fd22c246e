"""A plate that was read."""

from dataclasses import dataclass

from platewatch.pipeline.geometry import Box, Corners
from platewatch.pipeline.vehicle import Vehicle


@dataclass(frozen=True, slots=True)
class Candidate:
    text: str
    confidence: float
    """The chance that the whole text is right, O/0 and I/1 counting as the same."""
    region: str | None = None
    spaced: str | None = None
    """The text with a space at each printed gap, if the engine sees gaps."""
    twins: tuple[str, ...] = ()
    """The other spellings, by O or 0 and I or 1, that the picture and the formats leave open."""


@dataclass(frozen=True, slots=True, eq=False)
class Plate:
    corners: Corners
    candidates: tuple[Candidate, ...]
    """At least one, best first."""
    vehicle: Vehicle | None = None
    """None if it was not looked at."""

    @property
    def text(self) -> str:
        return self.candidates[0].text

    @property
    def display_text(self) -> str:
        return self.candidates[0].spaced or self.text

    @property
    def confidence(self) -> float:
        return self.candidates[0].confidence

    @property
    def region(self) -> str | None:
        return self.candidates[0].region

    @property
    def box(self) -> Box:
        return Box.around(self.corners)
