"""North America's 12 by 6 inch plates: a narrow number over any picture, among small print."""

import string

import numpy as np

from platewatch.models.training.synthesis import colours
from platewatch.models.training.synthesis.blank import Blank
from platewatch.models.training.synthesis.colours import Colour
from platewatch.models.training.synthesis.layouts.order import Layout, Order
from platewatch.models.training.synthesis.ornaments import (
    emblem,
    gradient,
    made_up_phrase,
    mark_gap,
    random_grid,
    sticker,
)
from platewatch.models.training.synthesis.typesetting import RowStyle
from platewatch.pipeline.geometry import Box


def american(order: Order) -> Layout:
    rng = order.rng
    paper = rng.choice([colours.WHITE] * 4 + [colours.YELLOW, colours.pale(rng)])
    ink = rng.choice([colours.NAVY, colours.NAVY, colours.BLACK, colours.RED, colours.deep(rng)])
    if rng.random() < 0.12:
        paper, ink = colours.deep(rng), rng.choice([colours.WHITE, colours.YELLOW])
    blank = order.blank(305, 152, paper)
    _scenery(blank, paper)

    height = rng.uniform(60, 82) if order.rows == 1 else 100
    top = (152 - height) / 2 + rng.uniform(-3, 10) / order.rows**2
    side = rng.uniform(10, 24)
    area = _beside_a_badge(blank, Box(side, top, 305 - 2 * side, height), ink)
    mark = rng.choice(["none", "none", "dash", "dot", "emblem", "emblem"])
    style = RowStyle(
        order.pick_typeface("narrow", "narrow", "narrow", "narrow", "din", "any", "any"),
        character_width=rng.uniform(0.38, 0.52),
        spacing=rng.uniform(0.05, 0.13),
        gap=rng.uniform(0.25, 0.7) if mark == "emblem" else rng.uniform(0.05, 0.35),
        monospaced=rng.random() < 0.85,
    )
    for gap in order.press(blank, area, style):
        mark_gap(blank, gap, mark, ink)
    _small_print(blank, area, ink)
    if rng.random() < 0.4:
        blank.press_rim(blank.whole, 2, rng.uniform(1.5, 4))
    if rng.random() < 0.4:
        _dealer_frame(blank, area)
    return blank, ink


def _scenery(blank: Blank, paper: Colour) -> None:
    rng = blank.rng
    if rng.random() < 0.5:
        stops = [rng.choice([paper, paper, colours.pale(rng)]) for _ in range(rng.randint(2, 5))]
        blank.paint(blank.whole, gradient(*stops), 0.8)
    if rng.random() < 0.25:
        clouds = random_grid(rng, rng.randint(3, 30), rng.randint(3, 40), 3)
        blank.paint(blank.whole, clouds, rng.uniform(0.08, 0.3))
    plain = blank.image.copy()
    if rng.random() < 0.3:
        level = rng.uniform(70, 135)
        ridge = [(x, level + rng.uniform(-18, 18)) for x in np.linspace(0, 305, rng.randint(2, 16))]
        blank.polygon([*ridge, (305, 152), (0, 152)], colours.any_colour(rng))
    for _ in range(rng.choice([0, 0, 1, 1, 3])):
        size = rng.uniform(40, 130)
        x = rng.choice([152, rng.uniform(20, 285)])
        emblem(blank, Box(x - size / 2, 76 - size / 2, size, size), colours.any_colour(rng))
    blank.paint(blank.whole, plain, rng.uniform(0.35, 0.8))
    if rng.random() < 0.25:
        blank.fill(Box(0, rng.choice([0, 0, 124]), 305, 30), colours.any_colour(rng))


def _beside_a_badge(blank: Blank, area: Box, ink: Colour) -> Box:
    """Now and then a logo or a stack of small letters takes one end. Returns what is left."""
    rng = blank.rng
    if rng.random() > 0.25:
        return area
    is_stack, on_left = rng.random() < 0.4, rng.random() < 0.75
    width = rng.uniform(16, 24) if is_stack else rng.uniform(35, 75)
    badge = Box(area.x if on_left else area.right - width, area.y, width - 3, area.height)
    if is_stack:
        count = rng.randint(2, 4)
        for row in range(count):
            step = area.height / count
            place = Box(badge.x, badge.y + row * step, badge.width, step * 0.85)
            blank.print(place, rng.choice(string.ascii_uppercase), ink)
    else:
        emblem(blank, badge, ink)
    return Box(area.x + width * on_left, area.y, area.width - width, area.height)


def _small_print(blank: Blank, number: Box, ink: Colour) -> None:
    rng = blank.rng
    colour = rng.choice([ink, ink, colours.RED, colours.deep(rng)])
    height = min(rng.uniform(14, 32), number.y - 8)
    blank.print(
        Box(55, number.y - height - rng.uniform(2, 7), 195, height), made_up_phrase(rng, 2), colour
    )
    if rng.random() < 0.75:
        height = min(rng.uniform(9, 20), 146 - number.bottom)
        blank.print(Box(35, number.bottom + 5, 235, height), made_up_phrase(rng), colour)
    for x, y in ((10, 7), (257, 7), (10, 124), (257, 124)):
        if rng.random() < (0.5 if y < 76 else 0.2):
            sticker(blank, Box(x, y, 38, 23))


def _dealer_frame(blank: Blank, number: Box) -> None:
    rng = blank.rng
    frame, lettering = rng.choice(
        [(colours.BLACK, colours.WHITE)] * 2 + [(colours.GREY, colours.BLACK)]
    )
    top = rng.uniform(6, max(7, number.y - 6))
    bottom = rng.uniform(number.bottom + 1, 142)
    side = rng.uniform(3, 10)
    for x in (0, 305 - side):
        blank.fill(Box(x, 0, side, 152), frame)
    for y, height in ((0.0, top), (bottom, 152 - bottom)):
        blank.fill(Box(0, y, 305, height), frame)
        if height > 13:
            blank.print(
                Box(40, y + height * 0.2, 225, height * 0.6), made_up_phrase(rng), lettering
            )
