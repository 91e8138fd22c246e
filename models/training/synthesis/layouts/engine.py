"""The layout engine: puts a number on a plate of any design."""

from dataclasses import dataclass, replace
from random import Random

import numpy as np

from platewatch.models.training.synthesis import colours
from platewatch.models.training.synthesis.blank import Blank, random_grid
from platewatch.models.training.synthesis.layouts.designs import Design, Field, Range
from platewatch.models.training.synthesis.numbers import filled_in
from platewatch.models.training.synthesis.ornaments import (
    bolts,
    column,
    draw_print,
    emblem,
    round_corners,
)
from platewatch.models.training.synthesis.typefaces import ODD_FONT_CHANCE, Typeface
from platewatch.models.training.synthesis.typesetting import SEPARATOR, RowStyle, press_row
from platewatch.pipeline.alphabet import DIGITS
from platewatch.pipeline.geometry import Box

ODD_COLOUR_CHANCE = 0.06
MIXED_FONT_CHANCE = 0.12
MOST_STACKED = 3


@dataclass(slots=True)
class Layout:
    """One plate in the making. One that is not `worn` takes the plainest of each choice."""

    blank: Blank
    design: Design
    worn: bool
    upper_length: int = 0

    @property
    def rng(self) -> Random:
        return self.blank.rng

    def draw(self, number: str, typeface: Typeface | None) -> None:
        blank, design = self.blank, self.design
        self._paint()
        for item in design.print:
            if self._happens(item.chance) and (self.worn or item.draw != "scenery"):
                draw_print(blank, item, design)
        if self._happens(design.rim):
            blank.press_rim(blank.whole, self._within((1, 4)), self._within((2, 4.5)))

        is_handmade = self.worn and self._happens(design.handmade)
        style, parts = self._lettering(typeface, is_handmade), SEPARATOR.split(number)
        rows = iter(design.row_of_fields)
        for field in design.number:
            if field.read and next(rows) and not self.upper_length:
                self.upper_length = len(blank.character_boxes)
            start, stop, _ = field.slice.indices(len(parts[::2]))
            self._press_field(field, "".join(parts[2 * start : 2 * stop - 1]), style)

        if not self.worn:
            blank.ink_pressed(blank.ink, wear=None, relief=0, boldness=0)
            return
        if self._happens(0.5 if is_handmade else 0.15):
            blank.wobble(self._within((0.8, 3.2 if is_handmade else 2.2)))
        _finish_worn(blank)

    def _paint(self) -> None:
        blank, rng, choices = self.blank, self.rng, self.design.colours
        names = (rng.choice(choices) if self.worn else choices[0]).split(" on ")
        blank.ink, blank.paper = (colours.named(name, rng) for name in names)
        if self.worn and self._happens(ODD_COLOUR_CHANCE):
            blank.paper, blank.ink = colours.paper_and_ink(rng)
        blank.fill(blank.whole, blank.paper)

    def _lettering(self, typeface: Typeface | None, is_handmade: bool) -> RowStyle:
        """What all of a plate's rows share."""
        case, rng, design = self.blank.case, self.rng, self.design
        is_latin = design.script == "latin"
        script_faces = () if is_latin else case.pick_for_script(rng, design.script)
        if not self.worn:
            return RowStyle(typeface or case.pick(rng, design.fonts[0]), script_faces=script_faces)
        odd_font = case.odd_font(
            rng, 0.8 if is_handmade else ODD_FONT_CHANCE / (1 if is_latin else 3)
        )
        weight = rng.choice([0, 0, 0, 0, 1, 2, 3] if is_latin else [0, 0, 1, 2, 3])
        if is_latin and not typeface and self._happens(MIXED_FONT_CHANCE):
            glyphs = case.pick(rng, *design.fonts, "any").glyphs
            script_faces = (Typeface("digits", {digit: glyphs[digit] for digit in DIGITS}),)
        is_distorted = self._happens(0.2 if is_latin and not is_handmade else 0.45)
        return RowStyle(
            typeface or odd_font or case.pick(rng, *design.fonts),
            script_faces=script_faces,
            # Squeezing a font thins its upright strokes, which a plate's own typeface makes up.
            weight_px=(weight + rng.choice([0, 1, 2]) * (not is_latin), rng.randint(0, weight)),
            distortion=self._within((0.03, 0.12)) * is_distorted,
            slant=self._within((0.08, 0.28)) if is_handmade and self._happens(0.35) else 0,
        )

    def _press_field(self, field: Field, text: str, lettering: RowStyle) -> None:
        area, rng = self._place_of(field), self.rng
        text = field.pad[: max(0, len(field.pad) - len(text))] + text
        small_height = self._within((0.5, 0.8))
        small_top = (1 - small_height) * rng.choice([1, 1, 0.5, 0])
        style = replace(
            lettering,
            character_width=self._within(field.character_width),
            spacing=self._within(field.spacing),
            gap=self._within(field.gap),
            letter_height=self._within(field.letter_height),
            letter_width=self._within(field.letter_width),
            monospaced=self._happens(field.monospaced),
            shown_as=dict(zip(*field.shown_as, strict=True)),
            marks=[
                m if isinstance(m, str) else rng.choice(m) if self.worn else m[0]
                for m in field.marks
            ],
            spread=field.align == "spread",
            small=field.small,
            small_rows=(small_top, small_top + small_height),
            stacked=_group_to_stack(text) if field.stacked else None,
            read=field.read,
        )
        if field.rows == 1:
            press_row(self.blank, area, text, style)
            return
        upper, lower = self._two_rows(text)
        room = area.height * self._within((0.84, 0.92))
        height = room * (self._within((0.36, 0.5)) if self._happens(0.33) else 0.5)
        indent = area.width * 0.1 * self._happens(0.33)
        press_row(
            self.blank, Box(area.x + indent, area.y, area.width - indent, height), upper, style
        )
        self.upper_length = len(self.blank.character_boxes)
        below = Box(area.x, area.bottom - (room - height), area.width, room - height)
        press_row(self.blank, below, lower, replace(style, marks=style.marks[1:]))

    def _place_of(self, field: Field) -> Box:
        """No two makers agree to the millimetre."""
        area, rng = field.at, self.rng
        if not self.worn:
            return area
        area = area.grown(
            area.width * rng.uniform(-0.03, 0.012),
            area.height * rng.uniform(-0.07, 0.045) / field.rows,
        )
        area = replace(area, y=area.y + area.height * rng.uniform(-0.04, 0.04) / field.rows)
        if not self._happens(field.badge):
            return area
        is_print, on_left = rng.random() < 0.25, rng.random() < 0.75
        width = rng.uniform(12, 20) if is_print else rng.uniform(35, 75)
        badge = Box(area.x if on_left else area.right - width, area.y, width - 3, area.height)
        if is_print:
            column(self.blank, badge, filled_in("@" * rng.randint(MOST_STACKED + 1, 6), rng))
        else:
            emblem(self.blank, badge)
        return Box(area.x + width * on_left, area.y, area.width - width, area.height)

    def _two_rows(self, text: str) -> tuple[str, str]:
        """Broken between groups, if that leaves neither row too long."""
        breaks = [gap.start() for gap in SEPARATOR.finditer(text)]
        if fair := [at for at in breaks if at <= 6 and len(text) - at <= 8] or breaks:
            at = self.rng.choice(fair)
            return text[:at], text[at + 1 :]
        return text[: len(text) // 2], text[len(text) // 2 :]

    def _happens(self, chance: float) -> bool:
        return self.rng.random() < chance if self.worn else chance > 0.5

    def _within(self, limits: Range) -> float:
        return self.rng.uniform(*limits) if self.worn else sum(limits) / 2


def _group_to_stack(text: str) -> int | None:
    groups = SEPARATOR.split(text)[::2]
    short = [n for n, group in enumerate(groups) if 2 <= len(group) <= MOST_STACKED]
    return min(short, key=lambda n: (not groups[n].isalpha(), len(groups[n])), default=None)


def _finish_worn(blank: Blank) -> None:
    rng = blank.rng
    wear = None
    if rng.random() < 0.2:
        patches = random_grid(rng, rng.randint(3, 20), rng.randint(6, 50)).astype(np.float32)
        wear = np.clip(patches * 2 + rng.uniform(90, 190), 0, 255).astype(np.uint8)
    relief = rng.choice([0, rng.uniform(0.1, 0.6)])
    blank.ink_pressed(blank.ink, wear, relief, boldness=rng.choice([0, rng.uniform(-0.55, 0.6)]))
    if rng.random() < 0.6:
        bolts(blank)
    if rng.random() < 0.5:
        round_corners(blank)
    if rng.random() < 0.3:
        grime = random_grid(rng, rng.randint(2, 25), rng.randint(3, 60), 1) * (0.4, 0.5, 0.6)
        blank.paint(blank.whole, grime.astype(np.uint8), rng.uniform(0.1, 0.45))
    for _ in range(rng.choice([0, 0, 0, 0, 3, 12])):
        size = rng.uniform(2, 9)
        speck = Box(rng.uniform(0, blank.width), rng.uniform(0, blank.height), size, size)
        blank.disc(speck, rng.choice([colours.BLACK, colours.GREY, colours.WHITE]))
