"""Plates in one plain style, so that a test's result does not hang on a lucky draw."""

from functools import cache, lru_cache
from random import Random

from platewatch.models.training.synthesis import colours
from platewatch.models.training.synthesis.blank import Blank
from platewatch.models.training.synthesis.numbers import with_gaps
from platewatch.models.training.synthesis.ornaments import country_band
from platewatch.models.training.synthesis.plates import PlateArtist
from platewatch.models.training.synthesis.typefaces import TypeCase
from platewatch.models.training.synthesis.typesetting import RowStyle, press_row
from platewatch.pipeline.geometry import Box, Image

OWN_LAYOUTS = {"ru", "us", "br"}


@lru_cache(maxsize=64)
def plate_picture(text: str, region: str) -> Image:
    rng = Random(0)
    if region in OWN_LAYOUTS:
        return PlateArtist(_type_case()).draw(rng, region, text).image
    blank = Blank(rng, _type_case(), (520, 112), 256)
    blank.fill(blank.whole, colours.YELLOW if region == "nl" else colours.WHITE)
    country_band(blank, Box(0, 0, 44, 112), region.upper())
    blank.press_rim(blank.whole, 2, 3)
    style = RowStyle(_type_case().pick(rng, "square"), gap=0.25)
    press_row(blank, Box(60, 17, 444, 78), with_gaps(text, region), style)
    blank.ink_pressed(colours.BLACK, wear=None, relief=0, boldness=0)
    return blank.image


@cache
def _type_case() -> TypeCase:
    return TypeCase(strokes_per_family=1)
