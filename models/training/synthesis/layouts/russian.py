"""GOST R 50577: small letters, tall digits, and the region in a box of its own."""

from dataclasses import replace

from platewatch.models.training.synthesis import colours
from platewatch.models.training.synthesis.blank import Blank
from platewatch.models.training.synthesis.layouts.order import Layout, Order
from platewatch.models.training.synthesis.ornaments import gradient
from platewatch.models.training.synthesis.typesetting import RowStyle, press_row
from platewatch.pipeline.geometry import Box

_RARE_PAINTS = [
    (colours.YELLOW, colours.BLACK),
    (colours.BLUE, colours.WHITE),
    (colours.BLACK, colours.WHITE),
    (colours.RED, colours.WHITE),
]


def russian(order: Order) -> Layout:
    rng = order.rng
    paper, ink = rng.choice(_RARE_PAINTS) if rng.random() < 0.1 else (colours.WHITE, colours.BLACK)
    number, area_code = order.text.rsplit(" ", 1)
    style = RowStyle(
        order.pick_typeface(*["russian"] * 6, "din", "square", "any"),
        character_width=rng.uniform(0.56, 0.62),
        spacing=rng.uniform(0.09, 0.14),
        gap=rng.uniform(-0.1, 0.1) if order.rows == 2 else rng.uniform(-0.12, 0.03),
        letter_height=rng.uniform(0.73, 0.8),
    )
    if order.rows == 1:
        blank = order.blank(520, 112, paper)
        divider = 362 if len(area_code) == 3 else 392
        left = rng.uniform(24, 34)
        press_row(blank, Box(left, rng.uniform(17, 22), divider - left - 10, 76), number, style)
        code_box = Box(divider, 0, 520 - divider, 112)
    else:
        blank = order.blank(290, 170, paper)
        upper, lower = number.rsplit(" ", 1)
        press_row(blank, Box(30, 14, 230, 62), upper, style)
        press_row(blank, Box(18, 92, 125, 62), lower, style)
        code_box = Box(155, 84, 135, 86)
    blank.press_rim(blank.whole, 2, rng.uniform(2.5, 4.5))
    _press_area_code(blank, code_box, area_code, replace(style, letter_height=1))
    return blank, ink


def _press_area_code(blank: Blank, box: Box, code: str, style: RowStyle) -> None:
    blank.press_rim(box, 2, 3)
    digits = Box(box.x + 10, box.y + box.height * 0.11, box.width - 26, box.height * 0.53)
    press_row(blank, digits, code, style)
    top, height, middle = box.y + box.height * 0.72, box.height * 0.17, digits.centre[0]
    blank.print(Box(middle - 48, top, 52, height), "RUS", colours.BLACK)
    if blank.rng.random() < 0.9:
        flag = gradient(colours.WHITE, colours.BLUE, colours.RED).repeat(3, axis=0)
        blank.paint(Box(middle + 10, top, 34, height), flag)
