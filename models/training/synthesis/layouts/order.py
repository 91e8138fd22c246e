"""What a layout is asked to draw, and what all layouts share."""

from dataclasses import dataclass
from random import Random

from platewatch.models.training.synthesis.blank import Blank
from platewatch.models.training.synthesis.colours import Colour
from platewatch.models.training.synthesis.typefaces import TypeCase, Typeface
from platewatch.models.training.synthesis.typesetting import RowStyle, press_row
from platewatch.pipeline.geometry import Box

Layout = tuple[Blank, Colour]
"""A pressed plate, and the ink for it."""


@dataclass(frozen=True, slots=True)
class Order:
    rng: Random
    case: TypeCase
    region: str
    text: str
    """With a space for each gap."""
    rows: int
    width_px: int
    typeface: Typeface | None = None
    """Replaces the layout's own choice."""

    def blank(self, width_mm: float, height_mm: float, paper: Colour) -> Blank:
        blank = Blank(self.rng, self.case, (width_mm, height_mm), self.width_px)
        blank.fill(blank.whole, paper)
        return blank

    def pick_typeface(self, *families: str) -> Typeface:
        return self.typeface or self.case.odd_font(self.rng) or self.case.pick(self.rng, *families)

    def two_rows(self) -> tuple[str, str]:
        """The text, broken at a gap if there is one in the right part."""
        text = self.text
        gaps = [i for i, c in enumerate(text) if c == " " and i <= 6 and len(text) - i <= 8]
        at = self.rng.choice(gaps or [len(text) // 2])
        return text[:at].strip(), text[at:].strip()

    def press(self, blank: Blank, area: Box, style: RowStyle) -> list[Box]:
        """Press the text into an area, in one row or two, and return its gaps."""
        if self.rows == 1:
            return press_row(blank, area, self.text, style)
        upper, lower = self.two_rows()
        room = area.height * self.rng.uniform(0.84, 0.92)
        height = room * self.rng.choice([0.5, 0.5, self.rng.uniform(0.38, 0.5)])
        indent = area.width * self.rng.choice([0, 0, 0.1])
        above = Box(area.x + indent, area.y, area.width - indent, height)
        below = Box(area.x, area.bottom - (room - height), area.width, room - height)
        return press_row(blank, above, upper, style) + press_row(blank, below, lower, style)
