"""From a user's pictures of characters to rows of text like those on a plate."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random

import cv2
import numpy as np

from models.training.classic.specimens import Specimen, TrueRow
from pipeline.classic.orientation import ink_mask
from pipeline.geometry import Box, Image

Glyphs = Mapping[str, Sequence[Image]]
"""Masks of each character's ink, cut to it and `GLYPH_HEIGHT` high."""

GLYPH_HEIGHT = 28
WIDEST_GLYPH = 32
MARGIN_PX = 14
ROW_LENGTH = 7
CLEAR_BORDER = 0.9
MOST_SCORED = 40


def split_glyphs(
    pictures: Mapping[str, Sequence[Image]], samples: int, rng: Random
) -> tuple[Glyphs, Glyphs]:
    """So many random samples of each character to learn from, and some others to score."""
    most = samples + MOST_SCORED
    glyphs = _glyphs_of({c: rng.sample(p, min(len(p), most)) for c, p in pictures.items()})
    return {c: g[:samples] for c, g in glyphs.items()}, {c: g[samples:] for c, g in glyphs.items()}


def _glyphs_of(pictures: Mapping[str, Sequence[Image]]) -> Glyphs:
    """The paper is what lines a grey picture's border. A tight crop follows the other pictures."""
    lightness = {c: [_light_border(grey) for grey in greys] for c, greys in pictures.items()}
    mostly_light = np.concatenate(list(lightness.values())).mean() > 0.5
    return {
        character: [
            _mask(grey, light > 0.5 if max(light, 1 - light) > CLEAR_BORDER else mostly_light)
            for grey, light in zip(greys, lightness[character], strict=True)
        ]
        for character, greys in pictures.items()
    }


def set_rows(glyphs: Glyphs, copies: int, rng: Random) -> Iterator[Specimen]:
    """Every glyph `copies` times, in random company."""
    pile = [(character, mask) for character, masks in glyphs.items() for mask in masks] * copies
    rng.shuffle(pile)
    for start in range(0, len(pile), ROW_LENGTH):
        characters, masks = zip(*pile[start : start + ROW_LENGTH], strict=True)
        image, row = _set_row(masks, rng)
        yield Specimen(image, Box.of_image(image).corners, "".join(characters), (row,))


def _set_row(masks: Sequence[Image], rng: Random) -> tuple[Image, TrueRow]:
    width = max(ROW_LENGTH * 22, sum(mask.shape[1] + 12 for mask in masks)) + 3 * MARGIN_PX
    ink = np.zeros((GLYPH_HEIGHT + 2 * MARGIN_PX, width), np.uint8)
    x, spacing, places = MARGIN_PX + rng.randint(3, 9), rng.randint(2, 6), []
    for mask in masks:
        ink[MARGIN_PX:-MARGIN_PX, x : x + mask.shape[1]] = mask
        places.append(Box(x, MARGIN_PX, mask.shape[1], GLYPH_HEIGHT).corners)
        x += mask.shape[1] + spacing + rng.choice([0, 0, 0, 1, 6])
    rim = MARGIN_PX - rng.randint(4, 10)
    cv2.rectangle(ink, (MARGIN_PX - 2, rim), (x + 3, len(ink) - rim), rng.randint(0, 255), 2)
    band = Box(0, MARGIN_PX, max(x + MARGIN_PX, 5 * GLYPH_HEIGHT), GLYPH_HEIGHT).corners
    image = cv2.cvtColor(cv2.convertScaleAbs(ink, alpha=-0.75, beta=220), cv2.COLOR_GRAY2BGR)
    return image, TrueRow(band, np.array(places))


def _light_border(grey: Image) -> float:
    light = ink_mask(grey)
    return float(np.r_[light[0], light[-1], light[:, 0], light[:, -1]].mean())


def _mask(grey: Image, light_paper: bool) -> Image:
    ink = cv2.normalize(255 - grey if light_paper else grey, grey.copy(), 0, 255, cv2.NORM_MINMAX)
    x, y, width, height = cv2.boundingRect(ink_mask(ink))
    if not width:  # an empty square of a strip
        return np.zeros((GLYPH_HEIGHT, 1), np.uint8)
    size = (min(max(round(width * GLYPH_HEIGHT / height), 1), WIDEST_GLYPH), GLYPH_HEIGHT)
    method = cv2.INTER_AREA if height > GLYPH_HEIGHT else cv2.INTER_LINEAR
    return cv2.resize(ink[y : y + height, x : x + width], size, interpolation=method)
