"""Spaces the characters of a number along a row."""

from dataclasses import dataclass

from platewatch.models.training.synthesis.blank import Blank
from platewatch.models.training.synthesis.typefaces import Typeface
from platewatch.pipeline.alphabet import LETTERS
from platewatch.pipeline.geometry import Box


@dataclass(frozen=True, slots=True)
class RowStyle:
    """Widths are shares of the row's height, before the row is squeezed to fit."""

    typeface: Typeface
    character_width: float = 0.6
    spacing: float = 0.13
    gap: float = 0.35
    letter_height: float = 1
    monospaced: bool = True


def press_row(blank: Blank, area: Box, text: str, style: RowStyle) -> list[Box]:
    """Press a row, centred in `area`, and return the places of its gaps."""
    inks = [_ink_width(character, style) for character in text]
    cells = [
        style.character_width if style.monospaced and character != " " else ink
        for character, ink in zip(text, inks, strict=True)
    ]
    natural = sum(cells) + style.spacing * (len(text) - 1)
    unit = min(area.height, area.width / natural)
    x = area.x + (area.width - natural * unit) / 2
    gaps = []
    for character, ink, cell in zip(text, inks, cells, strict=True):
        height = area.height * (style.letter_height if character in LETTERS else 1)
        place = Box(x + (cell - ink) * unit / 2, area.bottom - height, ink * unit, height)
        if character == " ":
            gaps.append(place)
        else:
            blank.press(place, style.typeface.glyphs[character])
            _add_umlaut_now_and_then(blank, place, character, style)
        x += (cell + style.spacing) * unit
    return gaps


def _ink_width(character: str, style: RowStyle) -> float:
    if character == " ":
        return style.gap
    relative = style.typeface.glyphs[character].shape[1] / style.typeface.usual_width
    return style.character_width * min(relative, 1.1 if style.monospaced else 1.4)


def _add_umlaut_now_and_then(blank: Blank, place: Box, character: str, style: RowStyle) -> None:
    """Ä, Ö and Ü are read as A, O and U."""
    if (
        style.typeface.family in {"german", "din"}
        and character in "AOU"
        and blank.rng.random() < 0.1
    ):
        dot = place.height * 0.12
        for share in (0.1, 0.65):
            blank.press_bar(Box(place.x + place.width * share, place.y - dot * 1.3, dot, dot))
