"""The typefaces that plates are drawn in, and the choice among them."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from random import Random

from platewatch.models.training.synthesis.glyphs.fonts import (
    FOREIGN,
    HELD_OUT_SCRIPT,
    WORDS,
    Typeface,
    read_typefaces,
)
from platewatch.models.training.synthesis.glyphs.strokes import (
    FAMILIES,
    arabic_digit_glyphs,
    stroke_glyphs,
)

__all__ = ["TypeCase", "Typeface", "load_typefaces"]

ODD_FONT_CHANCE = 0.2
PLATE_GLYPH_CHANCE = {"chinese": 0.9, "korean": 0.8, "persian": 0.85, "arabic": 0.95}
"""How often a script's real plate glyphs stand in front of a font's, where there are some."""

_SCRIPT_OF_WORD = {word: script for script, words in WORDS.items() for word in words}


class TypeCase:
    """The typefaces at hand, by family. Stroke typefaces need no file, so some are always there."""

    def __init__(self, fonts: Iterable[Typeface] = (), strokes_per_family: int = 2, seed: int = 0):
        rng = Random(seed)
        self._fonts: dict[str, list[Typeface]] = defaultdict(list)
        for font in fonts:
            self._fonts[font.family].append(font)
        self.foreign_scripts = sorted(
            name for name in self._fonts if name.startswith(FOREIGN) and name != HELD_OUT_SCRIPT
        )
        self._fonts["persian"] = [face for face in self._fonts["arabic"] if "۴" in face.glyphs]
        self._strokes = {
            family: [
                Typeface(family, stroke_glyphs(family, rng)) for _ in range(strokes_per_family)
            ]
            for family in FAMILIES
        }
        self._strokes["arabic plate"] = [
            Typeface("arabic plate", arabic_digit_glyphs(rng, digits), {"٥": (0.22, 0.9)})
            for digits in ("١٢٣٤٥٦٧٨٩", "٢", "٢") * strokes_per_family  # fonts have the rest
        ]

    def has(self, family: str) -> bool:
        return bool(self._fonts[family] or self._strokes.get(family))

    def pick(self, rng: Random, *families: str) -> Typeface:
        """A typeface of one of the families. Repeating a family makes it likelier."""
        family = rng.choice([family for family in families if self.has(family)] or ["din"])
        sources = [self._fonts[family], self._strokes.get(family)]
        return rng.choice(rng.choice([source for source in sources if source]))

    def pick_for_script(self, rng: Random, script: str) -> tuple[Typeface, ...]:
        """Typefaces to look in for each character, in order."""
        plate = f"{script} plate"
        use_plate = self.has(plate) and rng.random() < PLATE_GLYPH_CHANCE[script]
        return tuple(self.pick(rng, family) for family in [plate] * use_plate + [script])

    def odd_font(self, rng: Random, chance: float = ODD_FONT_CHANCE) -> Typeface | None:
        """Now and then: in every country, some plates are made in whatever font the shop had."""
        fonts = self._fonts["any"]
        return rng.choice(fonts) if fonts and rng.random() < chance else None

    def pick_for_print(self, rng: Random, text: str = "") -> Typeface:
        family = _SCRIPT_OF_WORD.get(text, "any")
        return rng.choice(self._fonts[family] or self._strokes["any"])


def load_typefaces(folders: Iterable[Path]) -> list[Typeface]:
    """Every font, pack of glyphs and set of glyph pictures under some folders."""
    return read_typefaces(sorted(path for folder in folders for path in folder.rglob("*")))
