"""The public JSON of a plate, shared by the command line and the API."""

from collections.abc import Iterable
from typing import Self

from pydantic import BaseModel, Field

from platewatch.pipeline.geometry import Box
from platewatch.pipeline.plate import Candidate, Plate
from platewatch.pipeline.vehicle import Vehicle

CONFIDENCE_DIGITS = 4


class BoxShape(BaseModel, frozen=True):
    """Pixels of the input as it is displayed."""

    x: int = Field(examples=[310])
    y: int = Field(examples=[402])
    width: int = Field(examples=[128])
    height: int = Field(examples=[28])

    @classmethod
    def of(cls, box: Box) -> Self:
        """A box never starts outside the picture, though a cut plate's corners may."""
        x, y = max(0, round(box.x)), max(0, round(box.y))
        return cls(x=x, y=y, width=round(box.right) - x, height=round(box.bottom) - y)


class CandidateShape(BaseModel, frozen=True):
    text: str = Field(description="Upper case, with no separators.", examples=["A123BC77"])
    confidence: float = Field(
        description="The probability that the whole text is right.", examples=[0.98]
    )

    @classmethod
    def of(cls, candidate: Candidate) -> "CandidateShape":
        return cls(text=candidate.text, confidence=round(candidate.confidence, CONFIDENCE_DIGITS))


class PlateShape(CandidateShape, frozen=True):
    display_text: str = Field(description="With a space at each gap.", examples=["A 123 BC 77"])
    region: str | None = Field(description="Whose format the text fits.", examples=["ru"])
    box: BoxShape
    corners: list[tuple[int, int]] = Field(
        description="Clockwise from the top left.",
        examples=[[[310, 404], [438, 402], [438, 428], [310, 430]]],
    )
    candidates: list[CandidateShape] = Field(description="Best first, starting with `text`.")
    vehicle: Vehicle | None = Field(
        description="Each part is null when unsure. A still has it only if it was asked for.",
        examples=[{"color": "white", "type": "van", "view": "front"}],
    )


def plate_shape(plate: Plate) -> PlateShape:
    candidates = [CandidateShape.of(candidate) for candidate in plate.candidates]
    return PlateShape(
        text=plate.text,
        confidence=candidates[0].confidence,
        display_text=plate.display_text,
        region=plate.region,
        vehicle=plate.vehicle,
        box=BoxShape.of(plate.box),
        corners=[(round(x), round(y)) for x, y in plate.corners.tolist()],
        candidates=candidates,
    )


class RecognitionShape(BaseModel, frozen=True):
    """The plates in one picture, most confident first."""

    source: str = Field(description="The picture's file name.", examples=["car.jpg"])
    processing_ms: float = Field(description="Time spent recognising.", examples=[4.1])
    plates: list[PlateShape]

    @classmethod
    def of(cls, source: str, plates: Iterable[Plate], processing_ms: float) -> Self:
        shapes = [plate_shape(plate) for plate in plates]
        return cls(source=source, processing_ms=round(processing_ms, 2), plates=shapes)
