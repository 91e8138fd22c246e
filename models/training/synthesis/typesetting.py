"""Spaces the characters of a number along a row."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

import cv2
import numpy as np

from platewatch.models.training.synthesis.blank import Blank, random_grid
from platewatch.models.training.synthesis.ornaments import MARK_WIDTHS, mark_gap
from platewatch.models.training.synthesis.typefaces import Typeface
from platewatch.pipeline.formats.pattern import JOIN, SEPARATORS
from platewatch.pipeline.geometry import Box, Image

SEPARATOR = re.compile(f"([{re.escape(SEPARATORS)}])")
FILLER = "•"
"""A dot in place of a leading digit."""
LEAST_VISIBLE_GAP = 0.03
"""Beyond the usual spacing, which a gap has on both of its sides."""

_MARK_OF = {"-": "dash", ".": "low dot"}


@dataclass(frozen=True, slots=True)
class RowStyle:
    """Widths are shares of the row's height, before the row is squeezed to fit."""

    typeface: Typeface
    character_width: float = 0.6
    spacing: float = 0.13
    gap: float = 0.35
    letter_height: float = 1
    monospaced: bool = True
    letter_width: float = 1
    script_faces: Sequence[Typeface] = ()
    """Looked in before `typeface`."""
    shown_as: Mapping[str, str] = field(default_factory=dict)
    marks: Sequence[str] = ()
    spread: bool = False
    small: Sequence[int] = ()
    small_rows: tuple[float, float] = (0.35, 1)
    stacked: int | None = None
    weight_px: tuple[int, int] = (0, 0)
    """How much thicker a glyph's upright and level strokes are made."""
    slant: float = 0
    distortion: float = 0
    """How far each corner of a glyph may move, as a share of its size."""
    read: bool = True


@dataclass(frozen=True, slots=True)
class _Glyph:
    character: str
    mask: Image
    width: float
    top: float
    bottom: float


@dataclass(frozen=True, slots=True)
class _Cell:
    """A step along the row: a character, a column of them, or a gap with its mark."""

    width: float
    glyphs: Sequence[_Glyph] = ()
    mark: str = "none"


def press_row(blank: Blank, area: Box, text: str, style: RowStyle) -> None:
    """Press a row, centred in `area` or spread across it, with the marks in its gaps."""
    cells = list(_cells(text, style, blank))
    natural = sum(cell.width for cell in cells) + style.spacing * (len(cells) - 1)
    unit = min(area.height, area.width / natural)
    slack, gap_count = area.width - natural * unit, sum(not cell.glyphs for cell in cells)
    stretch = slack / gap_count if style.spread and gap_count else 0
    x, after_gap = area.x + (0 if stretch else slack / 2), True
    for cell in cells:
        width = cell.width * unit
        if not cell.glyphs:
            mark_gap(blank, Box(x + stretch / 2, area.y, width, area.height), cell.mark)
            x, after_gap = x + stretch, True
        for glyph in cell.glyphs:
            left, top = x + (width - glyph.width * unit) / 2, area.y + glyph.top * area.height
            place = Box(left, top, glyph.width * unit, (glyph.bottom - glyph.top) * area.height)
            _press(blank, place, glyph, style)
            if style.read and glyph.character != FILLER:
                blank.record_character(place, after_gap)
                after_gap = False
        x += width + style.spacing * unit


def _cells(text: str, style: RowStyle, blank: Blank) -> Iterator[_Cell]:
    parts = SEPARATOR.split(text)
    groups, small = parts[::2], {index % len(parts[::2]) for index in style.small}
    for index, (group, separator) in enumerate(zip(groups, [JOIN, *parts[1::2]], strict=True)):
        if separator != JOIN:
            marks = style.marks or [_MARK_OF.get(separator, "none")]
            mark = marks[min(index, len(marks)) - 1]
            if mark != "none":
                yield _Cell(blank.rng.uniform(*MARK_WIDTHS[mark]), mark=mark)
            elif style.gap > LEAST_VISIBLE_GAP:
                yield _Cell(style.gap)
        if index == style.stacked:
            step = 1.06 / len(group)
            rows = [(n * step, (n + 1) * step - 0.06) for n in range(len(group))]
            column = [_glyph(c, style, *row) for c, row in zip(group, rows, strict=True)]
            yield _Cell(max(glyph.width for glyph in column), column)
            continue
        top, bottom = style.small_rows if index in small else (0, 1)
        for character in group:
            glyph = _glyph(character, style, top, bottom)
            is_fixed = style.monospaced and (character.isascii() or not character.isalpha())
            yield _Cell(
                style.character_width * (bottom - top) ** 0.6 if is_fixed else glyph.width, [glyph]
            )


def _glyph(character: str, style: RowStyle, top: float, bottom: float) -> _Glyph:
    if character == FILLER:
        return _Glyph(FILLER, np.full((8, 8), 255, np.uint8), 0.16, 0.42, 0.58)
    shown = style.shown_as.get(character, character)
    face = next((face for face in style.script_faces if shown in face.glyphs), style.typeface)
    width = style.character_width * (bottom - top) ** 0.6
    if shown.isalpha() or not shown.isprintable():
        spare = (bottom - top) * (1 - style.letter_height)
        # Small Latin letters stand on the digits' line, and others float between.
        top, bottom = (
            (top + spare, bottom) if shown.isascii() else (top + spare / 2, bottom - spare / 2)
        )
        width *= 1 if shown.isascii() else style.letter_width
    most = 1.1 if style.monospaced and shown.isascii() else 1.4
    upper, lower = (top + share * (bottom - top) for share in face.extents.get(shown, (0, 1)))
    return _Glyph(
        character, face.glyphs[shown], width * min(face.widths[shown], most), upper, lower
    )


def _press(blank: Blank, place: Box, glyph: _Glyph, style: RowStyle) -> None:
    mask, (across, down) = glyph.mask, style.weight_px
    if across or down:
        padded = cv2.copyMakeBorder(mask, 0, down, 0, across, cv2.BORDER_CONSTANT)
        mask = cv2.dilate(padded, np.ones((down + 1, across + 1), np.uint8), anchor=(across, down))
    if style.distortion:
        mask = _distorted(mask, style.distortion, blank.rng)
    if style.slant:
        height, width = mask.shape
        lean = style.slant * place.height
        lean_px = lean / place.width * width
        shear = np.array([[1, -lean_px / height, lean_px], [0, 1, 0]])
        mask, place = (
            cv2.warpAffine(mask, shear, (width + round(lean_px), height)),
            place.grown(lean / 2, 0),
        )
    blank.press(place, mask)
    # Ä, Ö, Ü, Č, Š and Ž are read without their marks.
    has_accents = style.typeface.family in {"german", "din"} and not style.script_faces
    if has_accents and glyph.character in "AOUCSZ" and blank.rng.random() < 0.04:
        dot = place.height * 0.12
        for share in (0.1, 0.65) if glyph.character in "AOU" else (0.3, 0.5):
            blank.press_bar(Box(place.x + place.width * share, place.y - dot * 1.3, dot, dot))


def _distorted(mask: Image, by: float, rng: Random) -> Image:
    """Another foundry's cut of a glyph: its waist, its stems and its corners all move a little."""
    height, width = mask.shape
    grid = np.array([(x, y) for y in (0, 0.5, 1) for x in (0, 0.5, 1)], np.float32).reshape(3, 3, 2)
    shifts = (random_grid(rng, 3, 3, 2).astype(np.float32) - 128) * (by / 128)
    # Edges move only outward, so that no stroke is lost.
    shifts = np.where(grid == 0.5, shifts, np.abs(shifts) * (grid - 0.5))
    places = (grid + shifts) * np.array([width - 1, height - 1], np.float32)
    stretched = cv2.resize(places, (width * 3 // 2, height * 3 // 2))
    inner = stretched[height // 4 : height // 4 + height, width // 4 : width // 4 + width]
    return cv2.remap(mask, np.ascontiguousarray(inner), None, cv2.INTER_LINEAR)
