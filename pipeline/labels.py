"""Labelled folders: images, and a `labels.jsonl` with a line for each."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

import numpy as np
from pydantic import AfterValidator, BaseModel, Field, FiniteFloat, ValidationError

from platewatch.pipeline.alphabet import normalise
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.geometry import Box, Corners

LABELS_FILE = "labels.jsonl"

Point = tuple[FiniteFloat, FiniteFloat]
Length = Annotated[FiniteFloat, Field(gt=0)]
PlateText = Annotated[str, AfterValidator(normalise)]
Line = TypeVar("Line", bound=BaseModel)


class LabelledPlate(BaseModel, frozen=True):
    box: tuple[FiniteFloat, FiniteFloat, Length, Length] | None = None
    """x, y, width and height, or None where the image is the plate."""
    corners: tuple[Point, Point, Point, Point] | None = None
    text: PlateText | None = None

    def outline(self, whole_image: Box) -> Corners:
        """The corners where they are labelled, or else those of the box."""
        if self.corners:
            return np.array(self.corners, np.float32)
        return (Box(*self.box) if self.box else whole_image).corners


class _ImageLine(BaseModel):
    image: str
    plates: tuple[LabelledPlate, ...]


@dataclass(frozen=True, slots=True)
class LabelledImage:
    path: Path
    plates: tuple[LabelledPlate, ...]


def read_labelled_images(folder: Path) -> list[LabelledImage]:
    lines = read_label_lines(folder, _ImageLine)
    return [LabelledImage(folder / line.image.replace("\\", "/"), line.plates) for line in lines]


def read_label_lines(folder: Path, shape: type[Line]) -> list[Line]:
    path = folder / LABELS_FILE
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except OSError as error:
        raise PlatewatchError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise PlatewatchError(f"{path}: not UTF-8 text") from error
    numbered = [(number, line) for number, line in enumerate(lines, start=1) if line.strip()]
    return [_parse(line, shape, f"{path}, line {number}") for number, line in numbered]


def _parse(line: str, shape: type[Line], where: str) -> Line:
    try:
        return shape.model_validate_json(line)
    except ValidationError as error:
        fault = error.errors()[0]
        field = ".".join(map(str, fault["loc"]))
        raise PlatewatchError(": ".join(filter(None, [where, field, fault["msg"]]))) from error
