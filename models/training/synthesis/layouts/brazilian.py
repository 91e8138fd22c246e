"""Brazil's grey plates with the town above the number, and Mercosur's with a blue header."""

from platewatch.models.training.synthesis import colours
from platewatch.models.training.synthesis.layouts.order import Layout, Order
from platewatch.models.training.synthesis.ornaments import made_up_phrase, made_up_word, mark_gap
from platewatch.models.training.synthesis.typesetting import RowStyle
from platewatch.pipeline.geometry import Box

_PAINTS = [(colours.GREY, colours.BLACK)] * 6 + [
    (colours.WHITE, colours.BLACK),
    (colours.RED, colours.WHITE),
]


def brazilian(order: Order) -> Layout:
    rng = order.rng
    is_mercosur = " " not in order.text
    paper, ink = (colours.WHITE, colours.BLACK) if is_mercosur else rng.choice(_PAINTS)
    blank = order.blank(*((400, 130) if order.rows == 1 else (200, 170)), paper)
    if is_mercosur:
        blank.fill(Box(0, 0, blank.width, 32), colours.BLUE)
        blank.print(Box(60, 9, blank.width - 120, 15), "BRASIL", colours.WHITE)
        blank.fill(Box(blank.width - 42, 6, 30, 20), colours.GREEN)
        blank.print(Box(6, blank.height - 26, 20, 14), "BR", ink)
        typeface, left = order.pick_typeface("german"), 28.0
    else:
        town = f"{made_up_word(rng, 2, 2)}-{made_up_phrase(rng, 2)}".upper()
        blank.print(Box(blank.width * 0.15, 15, blank.width * 0.7, 15), town, ink)
        typeface = order.pick_typeface(*["square"] * 5, "din", "any")
        left = rng.uniform(12, 26)
    blank.press_rim(blank.whole, 2, rng.uniform(2, 5))

    style = RowStyle(
        typeface,
        character_width=rng.uniform(0.6, 0.72),
        spacing=rng.uniform(0.06, 0.14),
        gap=rng.uniform(0.12, 0.3),
        monospaced=rng.random() < 0.7,
    )
    top = rng.uniform(40, 48)
    area = Box(left, top, blank.width - left - 16, blank.height - top - rng.uniform(12, 21))
    for gap in order.press(blank, area, style):
        mark_gap(blank, gap, rng.choice(["dot", "dot", "dash"]), ink)
    return blank, ink
