"""Paints, as BGR."""

import colorsys
from random import Random

Colour = tuple[float, float, float]

WHITE: Colour = (240, 240, 240)
GREY: Colour = (175, 178, 178)
BLACK: Colour = (22, 20, 20)
YELLOW: Colour = (25, 195, 240)
RED: Colour = (35, 30, 175)
GREEN: Colour = (70, 115, 20)
MINT: Colour = (130, 215, 100)
BLUE: Colour = (175, 70, 15)
NAVY: Colour = (90, 35, 20)

_PAINTS: dict[str, Colour] = {
    "white": WHITE, "grey": GREY, "black": BLACK, "yellow": YELLOW, "red": RED, "green": GREEN,
    "mint": MINT, "blue": BLUE, "navy": NAVY, "sky": (235, 175, 80), "orange": (30, 135, 240),
    "azure": (225, 125, 15), "gold": (40, 170, 240), "cream": (175, 232, 242),
}  # fmt: skip


def named(name: str, rng: Random) -> Colour:
    """A paint, or a random one for `pale`, `deep` or `any`."""
    return _PAINTS.get(name) or {"pale": pale, "deep": deep, "any": any_colour}[name](rng)


def varied(rng: Random, colour: Colour, by: float = 14) -> Colour:
    blue, green, red = (min(255.0, max(0.0, value + rng.uniform(-by, by))) for value in colour)
    return blue, green, red


def any_colour(rng: Random) -> Colour:
    return _of_any_hue(rng, rng.random(), rng.uniform(0.15, 1))


def pale(rng: Random) -> Colour:
    return _of_any_hue(rng, rng.uniform(0, 0.5), rng.uniform(0.8, 1))


def deep(rng: Random) -> Colour:
    return _of_any_hue(rng, rng.uniform(0.5, 1), rng.uniform(0.1, 0.55))


def paper_and_ink(rng: Random) -> tuple[Colour, Colour]:
    """A legible pair, mostly dark on light."""
    if rng.random() < 0.25:
        return rng.choice([BLACK, BLACK, deep(rng)]), rng.choice([WHITE, WHITE, YELLOW, pale(rng)])
    return rng.choice([WHITE, WHITE, YELLOW, pale(rng)]), rng.choice([BLACK, BLACK, deep(rng)])


def _of_any_hue(rng: Random, saturation: float, value: float) -> Colour:
    return colorsys.hsv_to_rgb(rng.random(), saturation, value * 255)
