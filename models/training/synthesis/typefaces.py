"""Typefaces for synthesis: our own strokes, font files, and folders of glyph pictures."""

import string
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from platewatch.models.training.synthesis.strokes import FAMILIES, GLYPH_HEIGHT, stroke_glyphs
from platewatch.pipeline.alphabet import ALPHABET, DIGITS, LETTERS
from platewatch.pipeline.geometry import Image

FONT_SUFFIXES = {".ttf", ".otf", ".ttc", ".woff"}
SMALL_PRINT = string.ascii_lowercase + "+-:/.()&@,"

# Fonts that resemble a real plate's typeface, by a part of their file name.
_FAMILY_BY_NAME = {
    "nummernschild": "german",
    "din": "din",
    "routed": "din",
    "rg2014": "narrow",
    "cjk": "chinese",
}
ODD_FONT_CHANCE = 0.2
NARROW_WIDTH = 0.52
"""Of its height. Other fonts are "narrow" up to this, like American plates', and then "any"."""


@dataclass(frozen=True, slots=True, eq=False)
class Typeface:
    family: str
    glyphs: dict[str, Image]
    """Grey masks of one height, cut to their ink at the sides."""

    @property
    def usual_width(self) -> float:
        return sum(self.glyphs[character].shape[1] for character in "8EH") / 3


class TypeCase:
    """The typefaces at hand, by family. Stroke typefaces need no file, so some are always there."""

    def __init__(self, fonts: Iterable[Typeface] = (), strokes_per_family: int = 2, seed: int = 0):
        rng = Random(seed)
        self._fonts: dict[str, list[Typeface]] = defaultdict(list)
        for font in fonts:
            self._fonts[font.family].append(font)
        self._strokes = {
            family: [
                Typeface(family, stroke_glyphs(family, rng)) for _ in range(strokes_per_family)
            ]
            for family in FAMILIES
        }

    def has(self, family: str) -> bool:
        return bool(self._fonts[family] or self._strokes.get(family))

    def pick(self, rng: Random, *families: str) -> Typeface:
        """A typeface of one of the families. Repeating a family makes it likelier."""
        family = rng.choice([family for family in families if self.has(family)] or ["din"])
        sources = [self._fonts[family], self._strokes.get(family)]
        return rng.choice(rng.choice([source for source in sources if source]))

    def odd_font(self, rng: Random) -> Typeface | None:
        """Now and then: in every country, some plates are made in whatever font the shop had."""
        fonts = self._fonts["any"]
        return rng.choice(fonts) if fonts and rng.random() < ODD_FONT_CHANCE else None

    def pick_for_print(self, rng: Random) -> Typeface:
        return rng.choice(self._fonts["any"] or self._strokes["any"])


def load_typefaces(folders: Iterable[Path]) -> list[Typeface]:
    """Every font, and every set of Chinese plate glyphs named `SET_X.png`, under some folders."""
    paths = sorted(path for folder in folders for path in folder.rglob("*"))
    fonts = [_from_font(path) for path in paths if path.suffix.lower() in FONT_SUFFIXES]
    pictures = _from_pictures(path for path in paths if path.match("*_?.png"))
    usable = (face for face in fonts + pictures if set(DIGITS + "EH") <= face.glyphs.keys())
    return list(map(_narrow_if_slim, usable))


def _from_font(path: Path) -> Typeface:
    font = ImageFont.truetype(path, 96)
    family = next((f for part, f in _FAMILY_BY_NAME.items() if part in path.stem.lower()), "any")
    missing = _render(font, "\uffff")
    _, cap_top, _, cap_height = cv2.boundingRect(_render(font, "H"))
    glyphs = {}
    for character in (
        ALPHABET + SMALL_PRINT if family == "chinese" else DIGITS + LETTERS + SMALL_PRINT
    ):
        mask = _render(font, character)
        if mask.any() and not np.array_equal(mask, missing):
            rows = (cap_top, cap_height) if character in SMALL_PRINT else None
            glyphs[character] = _trim(mask, rows)
    return Typeface(family, glyphs)


def _narrow_if_slim(face: Typeface) -> Typeface:
    is_slim = face.family == "any" and face.usual_width < NARROW_WIDTH * GLYPH_HEIGHT
    return Typeface("narrow", face.glyphs) if is_slim else face


def _from_pictures(paths: Iterable[Path]) -> list[Typeface]:
    sets: dict[str, dict[str, Image]] = defaultdict(dict)
    for path in paths:
        dark_on_light = np.asarray(Pillow.open(path).convert("L"))
        sets[path.stem[:-2]][path.stem[-1]] = _trim(cv2.bitwise_not(dark_on_light))
    return [Typeface("chinese plate", glyphs) for glyphs in sets.values()]


def _render(font: ImageFont.FreeTypeFont, character: str) -> Image:
    canvas = Pillow.new("L", (200, 200))
    ImageDraw.Draw(canvas).text((40, 140), character, 255, font, anchor="ls")
    return np.asarray(canvas)


def _trim(mask: Image, rows: tuple[int, int] | None = None) -> Image:
    x, top, width, height = cv2.boundingRect((mask > 127).astype(np.uint8))
    top, height = rows or (top, height)
    size = (max(1, round(width * GLYPH_HEIGHT / height)), GLYPH_HEIGHT)
    inked = mask[top : top + height, x : x + max(1, width)]
    return cv2.resize(inked, size, interpolation=cv2.INTER_AREA)
