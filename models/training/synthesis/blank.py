"""A blank plate, and the ways to mark it. All lengths are millimetres."""

from random import Random

import cv2
import numpy as np

from platewatch.models.training.synthesis import colours
from platewatch.models.training.synthesis.colours import Colour
from platewatch.models.training.synthesis.typefaces import TypeCase, Typeface
from platewatch.pipeline.geometry import Box, Image


class Blank:
    def __init__(
        self, rng: Random, case: TypeCase, size_mm: tuple[float, float], width_px: int
    ) -> None:
        self.rng, self.case = rng, case
        self.width, self.height = size_mm
        self._scale = width_px / self.width
        self.image: Image = np.empty((round(self.height * self._scale), width_px, 3), np.uint8)
        self.character_boxes: list[Box] = []
        self._pressed = np.zeros(self.image.shape[:2], np.uint8)

    @property
    def whole(self) -> Box:
        return Box(0, 0, self.width, self.height)

    def fill(self, area: Box, colour: Colour) -> None:
        cv2.rectangle(self.image, self._pixels(area), colours.varied(self.rng, colour), cv2.FILLED)

    def paint(self, area: Box, picture: Image, opacity: float = 1) -> None:
        """Stretch a picture over an area."""
        if (under := self._view(self.image, area)).size:
            stretched = cv2.resize(picture, under.shape[1::-1])
            under[:] = cv2.addWeighted(stretched, opacity, under, 1 - opacity, 0)

    def disc(self, area: Box, colour: Colour, thickness_px: int = cv2.FILLED) -> None:
        x, y, width, height = self._pixels(area)
        ellipse = ((x + width / 2, y + height / 2), (width, height), 0)
        cv2.ellipse(
            self.image, ellipse, colours.varied(self.rng, colour), thickness_px, cv2.LINE_AA
        )

    def polygon(self, points: list[tuple[float, float]], colour: Colour) -> None:
        outline = (np.array(points) * self._scale).round().astype(np.int32)
        cv2.fillPoly(self.image, [outline], colour, cv2.LINE_AA)

    def print(self, area: Box, text: str, colour: Colour) -> None:
        """Small print that is not part of the number, centred and squeezed to fit."""
        if (under := self._view(self.image, area)).size:
            line = set_line(self.case.pick_for_print(self.rng), text, self.rng.randint(3, 14))
            height, room = under.shape[:2]
            width = min(room, max(1, round(line.shape[1] * height / line.shape[0] * 1.1)))
            mask = cv2.resize(line, (width, height), interpolation=cv2.INTER_AREA)
            _ink(under[:, (room - width) // 2 :][:, :width], mask, colour)

    def press(self, area: Box, glyph: Image) -> None:
        """One character of the number."""
        under = self._view(self._pressed, area)
        shrunk = cv2.resize(glyph, under.shape[1::-1], interpolation=cv2.INTER_AREA)
        np.maximum(under, shrunk, out=under)
        self.character_boxes.append(Box(*self._pixels(area)))

    def press_bar(self, area: Box) -> None:
        cv2.rectangle(self._pressed, self._pixels(area), 255, cv2.FILLED)

    def press_rim(self, area: Box, inset: float, thickness: float) -> None:
        inner = Box(area.x + inset, area.y + inset, area.width - 2 * inset, area.height - 2 * inset)
        cv2.rectangle(
            self._pressed, self._pixels(inner), 255, max(1, round(thickness * self._scale))
        )

    def ink_pressed(self, ink: Colour, wear: Image | None, relief: float, boldness: float) -> None:
        """Paint all that was pressed. `relief` lights and shades its edges."""
        mask: Image = self._pressed
        if boldness:
            grown = (cv2.dilate if boldness > 0 else cv2.erode)(mask, np.ones((2, 2), np.uint8))
            mask = cv2.addWeighted(grown, abs(boldness), mask, 1 - abs(boldness), 0)
        if relief:
            shift = (self.rng.choice([-1, 1, 1, 2]), self.rng.randint(-1, 1))
            for direction, tone in ((1, colours.BLACK), (-1, (255, 255, 255))):
                edge = np.roll(mask, (shift[0] * direction, shift[1] * direction), (0, 1))
                _ink(self.image, cv2.convertScaleAbs(edge, alpha=relief), tone)
        if wear is not None:
            mask = cv2.multiply(mask, cv2.resize(wear, mask.shape[::-1]), scale=1 / 255)
        _ink(self.image, mask, colours.varied(self.rng, ink))

    def _pixels(self, area: Box) -> tuple[int, int, int, int]:
        left, top = max(0, round(area.x * self._scale)), max(0, round(area.y * self._scale))
        right, bottom = round(area.right * self._scale), round(area.bottom * self._scale)
        return left, top, max(1, right - left), max(1, bottom - top)

    def _view(self, layer: Image, area: Box) -> Image:
        x, y, width, height = self._pixels(area)
        return layer[y : y + height, x : x + width]


def set_line(typeface: Typeface, text: str, spacing_px: int) -> Image:
    """A mask of a line of text. What the typeface lacks becomes a space."""
    height = len(typeface.glyphs["H"])
    space, spacing = (
        np.zeros((height, height // 3), np.uint8),
        np.zeros((height, spacing_px), np.uint8),
    )
    glyphs = [typeface.glyphs.get(c, typeface.glyphs.get(c.upper(), space)) for c in text]
    return np.hstack([part for glyph in glyphs for part in (glyph, spacing)])


def _ink(image: Image, mask: Image, colour: Colour) -> None:
    cover = mask.astype(np.float32)
    paint = cv2.rectangle(np.empty_like(image), (0, 0), image.shape[1::-1], colour, cv2.FILLED)
    image[:] = cv2.blendLinear(paint, image, cover, 255 - cover)
