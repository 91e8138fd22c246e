"""Plates of no country in particular, so that those of any country can be read."""

from platewatch.models.training.synthesis import colours
from platewatch.models.training.synthesis.layouts.order import Layout, Order
from platewatch.models.training.synthesis.ornaments import emblem, made_up_phrase, mark_gap
from platewatch.models.training.synthesis.typesetting import RowStyle
from platewatch.pipeline.geometry import Box


def worldwide(order: Order) -> Layout:
    rng = order.rng
    paper, ink = colours.paper_and_ink(rng)
    height = rng.uniform(105, 165) if order.rows == 1 else rng.uniform(150, 210)
    blank = order.blank(
        rng.uniform(300, 500) if order.rows == 1 else rng.uniform(220, 340), height, paper
    )
    left = right = rng.uniform(10, 30)
    top = bottom = height * rng.uniform(0.1, 0.22) / order.rows
    if rng.random() < 0.25:
        band = Box(0, 0, blank.width * rng.uniform(0.08, 0.22), height)
        blank.fill(band, colours.any_colour(rng))
        emblem(blank, Box(0, height * 0.1, band.width, height * 0.5), colours.WHITE)
        left += band.width - 4
    caption_height = height * rng.uniform(0.09, 0.17) / order.rows**0.5
    if rng.random() < 0.25:
        blank.print(
            Box(left, 8, blank.width - left - right, caption_height), made_up_phrase(rng, 2), ink
        )
        top = max(top, caption_height + 14)
    if rng.random() < 0.35:
        place = Box(left, height - 8 - caption_height, blank.width - left - right, caption_height)
        blank.print(place, made_up_phrase(rng), ink)
        bottom = max(bottom, caption_height + 14)
    if rng.random() < 0.6:
        blank.press_rim(blank.whole, rng.uniform(1, 5), rng.uniform(2, 5))

    style = RowStyle(
        order.pick_typeface("any", "any", "any", "din", "square", "narrow", "german"),
        character_width=rng.uniform(0.42, 0.8),
        spacing=rng.uniform(0.04, 0.22),
        gap=rng.uniform(0.15, 0.6),
        letter_height=rng.choice([1, 1, 1, 1, 1, 0.8]),
        monospaced=rng.random() < 0.5,
    )
    mark = rng.choice(["none", "none", "dash", "dash", "dot", "emblem"])
    for gap in order.press(
        blank, Box(left, top, blank.width - left - right, height - top - bottom), style
    ):
        mark_gap(blank, gap, mark, ink)
    return blank, ink
