"""GA 36: blue, green, yellow, white and black plates."""

from platewatch.models.training.synthesis import colours
from platewatch.models.training.synthesis.layouts.order import Layout, Order
from platewatch.models.training.synthesis.ornaments import emblem, gradient, mark_gap, square_in
from platewatch.models.training.synthesis.typefaces import Typeface
from platewatch.models.training.synthesis.typesetting import RowStyle
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.geometry import Box

_PAINTS = [(colours.BLUE, colours.WHITE)] * 7 + [
    (colours.YELLOW, colours.BLACK),
    (colours.YELLOW, colours.BLACK),
    (colours.WHITE, colours.BLACK),
    (colours.BLACK, colours.WHITE),
]


def chinese(order: Order) -> Layout:
    rng = order.rng
    is_green = len(order.text.replace(" ", "")) == 8
    paper, ink = (colours.MINT, colours.BLACK) if is_green else rng.choice(_PAINTS)
    blank = order.blank(480 if is_green else 440, 140 if order.rows == 1 else 220, paper)
    if is_green and rng.random() < 0.8:
        blank.paint(blank.whole, gradient(colours.WHITE, *[colours.varied(rng, paper, 30)] * 2))
    elif is_green:
        blank.fill(Box(0, 0, 140, blank.height), colours.YELLOW)
    blank.press_rim(blank.whole, 4, 3)

    gap = 0.35 if is_green else 0.11
    style = RowStyle(_typeface(order), 0.5 * order.rows**0.5, rng.uniform(0.11, 0.14), gap)
    top = rng.uniform(22, 27) / order.rows**0.5
    for gap_box in order.press(
        blank, Box(15, top, blank.width - 30, blank.height - 2 * top), style
    ):
        if is_green:
            emblem(blank, square_in(gap_box, 1.2), colours.GREEN)
        else:
            mark_gap(blank, gap_box, "dot", ink)
    return blank, ink


def _typeface(order: Order) -> Typeface:
    """Real plate glyphs where there are some, and a Chinese font for what they lack."""
    if not (order.case.has("chinese") or order.case.has("chinese plate")):
        raise PlatewatchError("drawing Chinese plates needs a CJK font, such as Noto Sans CJK")
    glyphs = dict(order.case.pick(order.rng, "narrow").glyphs)
    if order.case.has("chinese"):
        glyphs = order.case.pick(order.rng, "chinese").glyphs | glyphs
    if order.case.has("chinese plate") and order.rng.random() < 0.9:
        glyphs |= order.case.pick(order.rng, "chinese plate").glyphs
    return Typeface("chinese", glyphs)
