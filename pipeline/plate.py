"""A plate that was read."""

from dataclasses import dataclass

from pipeline.geometry import Box, Corners


@dataclass(frozen=True, slots=True)
class Candidate:
    text: str
    confidence: float
    """The chance that the whole text is right, O/0 and I/1 counting as the same."""
    region: str | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Plate:
    corners: Corners
    candidates: tuple[Candidate, ...]
    """At least one, best first."""

    @property
    def text(self) -> str:
        return self.candidates[0].text

    @property
    def confidence(self) -> float:
        return self.candidates[0].confidence

    @property
    def region(self) -> str | None:
        return self.candidates[0].region

    @property
    def box(self) -> Box:
        return Box.around(self.corners)
