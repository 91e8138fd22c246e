"""Draws whole plates, head on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

import numpy as np

from platewatch.models.training.synthesis import colours
from platewatch.models.training.synthesis.blank import Blank
from platewatch.models.training.synthesis.layouts.american import american
from platewatch.models.training.synthesis.layouts.brazilian import brazilian
from platewatch.models.training.synthesis.layouts.chinese import chinese
from platewatch.models.training.synthesis.layouts.european import european
from platewatch.models.training.synthesis.layouts.order import Layout, Order
from platewatch.models.training.synthesis.layouts.russian import russian
from platewatch.models.training.synthesis.layouts.worldwide import worldwide
from platewatch.models.training.synthesis.numbers import free_number, number_of, with_gaps
from platewatch.models.training.synthesis.ornaments import bolts, random_grid
from platewatch.models.training.synthesis.typefaces import TypeCase, Typeface
from platewatch.pipeline.alphabet import normalise
from platewatch.pipeline.geometry import Box, Image

WORLD = "world"
"""The region of plates that follow no format."""

_LAYOUTS: dict[str, Callable[[Order], Layout]] = {
    "ru": russian,
    "cn": chinese,
    "us": american,
    "br": brazilian,
    WORLD: worldwide,
}
_REGION_SHARES = {
    "us": 27, "cn": 12, "ru": 12, "br": 11, WORLD: 14, "eu": 4, "de": 3, "gb": 4, "in": 3,
    "ua": 1.5, "fr": 1.5, "nl": 1.5, "it": 1.5, "es": 1, "pl": 1.5, "cz": 1, "sk": 1, "ro": 1,
}  # fmt: skip
_FREE_NUMBER_CHANCE = {"us": 0.45, "eu": 0.8, WORLD: 1, "gb": 0.15, "de": 0.1, "br": 0.04}
_TWO_ROW_CHANCE = {"us": 0.01, WORLD: 0.5, "in": 0.5, "cn": 0.06, "ru": 0.22, "br": 0.2}


@dataclass(frozen=True, slots=True, eq=False)
class DrawnPlate:
    image: Image
    text: str
    rows: int
    character_boxes: tuple[Box, ...]

    @property
    def upper_length(self) -> int:
        """How many characters stand in a row above the last one's."""
        return sum(box.bottom <= self.character_boxes[-1].y for box in self.character_boxes)


@dataclass(frozen=True, slots=True)
class PlateArtist:
    case: TypeCase = field(default_factory=TypeCase)
    width_px: int = 256

    def draw(
        self,
        rng: Random,
        region: str | None = None,
        text: str | None = None,
        rows: int | None = 1,
        *,
        worn: bool = False,
        typeface: Typeface | None = None,
    ) -> DrawnPlate:
        """A region, text or row count of None is chosen at random."""
        region = region or self._any_region(rng)
        if text:
            spaced = with_gaps(text, region)
        elif (worn and rng.random() < _FREE_NUMBER_CHANCE.get(region, 0)) or region == WORLD:
            spaced = free_number(rng)
        else:
            spaced = number_of(region, rng)
        rows = rows or 1 + (rng.random() < _TWO_ROW_CHANCE.get(region, 0.42) and len(spaced) > 3)
        has_area_code = spaced.count(" ") >= rows
        layout = _LAYOUTS.get(region, european) if region != "ru" or has_area_code else european
        blank, ink = layout(Order(rng, self.case, region, spaced, rows, self.width_px, typeface))
        if worn:
            _finish_worn(blank, ink)
        else:
            blank.ink_pressed(ink, wear=None, relief=0, boldness=0)
        return DrawnPlate(blank.image, normalise(spaced), rows, tuple(blank.character_boxes))

    def _any_region(self, rng: Random) -> str:
        shares = _REGION_SHARES if self.case.has("chinese") else _REGION_SHARES | {"cn": 0}
        return rng.choices(list(shares), list(shares.values()))[0]


def _finish_worn(blank: Blank, ink: colours.Colour) -> None:
    rng = blank.rng
    wear = None
    if rng.random() < 0.2:
        patches = random_grid(rng, rng.randint(3, 20), rng.randint(6, 50)).astype(np.float32)
        wear = np.clip(patches * 2 + rng.uniform(50, 180), 0, 255).astype(np.uint8)
    relief = rng.choice([0, rng.uniform(0.1, 0.6)])
    blank.ink_pressed(ink, wear, relief, boldness=rng.choice([0, rng.uniform(-0.7, 1)]))
    if rng.random() < 0.6:
        bolts(blank)
    if rng.random() < 0.3:
        grime = random_grid(rng, rng.randint(2, 25), rng.randint(3, 60), 1) * np.array(
            [0.4, 0.5, 0.6]
        )
        blank.paint(blank.whole, grime.astype(np.uint8), rng.uniform(0.1, 0.45))
    for _ in range(rng.choice([0, 0, 0, 0, 3, 12])):
        size = rng.uniform(2, 9)
        speck = Box(rng.uniform(0, blank.width), rng.uniform(0, blank.height), size, size)
        blank.disc(speck, rng.choice([colours.BLACK, colours.GREY, colours.WHITE]))
