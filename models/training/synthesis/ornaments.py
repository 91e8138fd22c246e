"""What plates carry besides their number."""

import string
from random import Random

import numpy as np

from platewatch.models.training.synthesis import colours
from platewatch.models.training.synthesis.blank import Blank
from platewatch.models.training.synthesis.colours import Colour
from platewatch.pipeline.geometry import Box, Image


def made_up_word(rng: Random, least: int = 3, most: int = 10) -> str:
    sounds = ("bcdfghjklmnprstvwxyzlnrstt", "aeiouaeo")
    first = rng.randrange(2)
    return "".join(rng.choice(sounds[(first + n) % 2]) for n in range(rng.randint(least, most)))


def made_up_phrase(rng: Random, most_words: int = 3) -> str:
    phrase = " ".join(made_up_word(rng) for _ in range(rng.randint(1, most_words)))
    return rng.choice([phrase.upper(), phrase.upper(), phrase.title()])


def random_grid(rng: Random, *shape: int) -> Image:
    """Random pixels. Stretched, they become clouds of dirt, shadow or paint."""
    return np.frombuffer(rng.randbytes(int(np.prod(shape))), np.uint8).reshape(shape)


def gradient(*stops: Colour) -> Image:
    return np.array(stops, np.uint8)[:, None]


def square_in(area: Box, share: float = 1) -> Box:
    side = min(area.width, area.height) * share
    return Box(area.centre[0] - side / 2, area.centre[1] - side / 2, side, side)


def country_band(blank: Blank, area: Box, code: str) -> None:
    blank.fill(area, colours.BLUE)
    ring = square_in(Box(area.x, area.y, area.width, area.height * 0.6), 0.62)
    blank.disc(ring, (90, 170, 170), thickness_px=1)
    letters = Box(area.x + 4, area.y + area.height * 0.64, area.width - 8, area.height * 0.24)
    blank.print(letters, code, colours.WHITE)


def emblem(blank: Blank, area: Box, ink: Colour) -> None:
    """A state's outline, a seal, a flower: some blots of colour."""
    rng = blank.rng
    for _ in range(rng.randint(1, 4)):
        colour = rng.choice([ink, colours.any_colour(rng), colours.any_colour(rng)])
        if rng.random() < 0.3:
            blank.disc(square_in(area, rng.uniform(0.5, 1)), colour, rng.choice([-1, -1, 1, 2]))
            continue
        turns = np.sort([rng.uniform(0, 2 * np.pi) for _ in range(rng.randint(5, 14))])
        reach = np.array([rng.uniform(0.2, 0.55) for _ in turns])
        xs = area.centre[0] + np.cos(turns) * reach * area.width
        ys = area.centre[1] + np.sin(turns) * reach * area.height
        blank.polygon(list(zip(xs, ys, strict=True)), colour)


def sticker(blank: Blank, area: Box) -> None:
    rng = blank.rng
    blank.fill(area, colours.any_colour(rng))
    code = "".join(rng.choices(rng.choice([string.digits, string.ascii_uppercase]), k=2))
    face = Box(area.x + 2, area.y + area.height * 0.15, area.width - 4, area.height * 0.7)
    blank.print(face, code, rng.choice([colours.BLACK, colours.WHITE]))


def mark_gap(blank: Blank, gap: Box, mark: str, ink: Colour) -> None:
    """`mark` is `dash`, `dot`, `seals`, `emblem` or `none`."""
    middle_x, middle_y = gap.centre
    if mark in {"dash", "dot"}:
        thickness = gap.height * 0.13
        width = min(gap.width, gap.height * 0.35) if mark == "dash" else thickness
        blank.press_bar(Box(middle_x - width / 2, middle_y - thickness / 2, width, thickness))
    elif mark == "seals":
        for top in (gap.y, middle_y):
            seal = square_in(Box(gap.x - 3, top, gap.width + 6, gap.height / 2), 0.95)
            blank.disc(seal, blank.rng.choice([colours.GREY, colours.any_colour(blank.rng)]))
            blank.disc(square_in(seal, 0.45), colours.any_colour(blank.rng))
    elif mark == "emblem":
        height = gap.height * blank.rng.uniform(0.3, 0.9)
        emblem(blank, Box(gap.x, middle_y - height / 2, gap.width, height), ink)


def bolts(blank: Blank) -> None:
    rng = blank.rng
    inset, size = rng.uniform(0.03, 0.3) * blank.width, rng.uniform(7, 14)
    colour = rng.choice([colours.BLACK, colours.GREY, colours.WHITE, (30, 60, 110)])
    for height in rng.choice([(0.1,), (0.1, 0.9), (0.1, 0.9), (0.5,)]):
        for x in (inset, blank.width - inset):
            blank.disc(Box(x - size / 2, blank.height * height - size / 2, size, size), colour)
