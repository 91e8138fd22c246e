"""The long plates of Europe and India, and their two-row forms."""

from platewatch.models.training.synthesis import colours
from platewatch.models.training.synthesis.layouts.order import Layout, Order
from platewatch.models.training.synthesis.ornaments import country_band, mark_gap
from platewatch.models.training.synthesis.typesetting import RowStyle
from platewatch.pipeline.geometry import Box

_FAMILIES = {
    "de": ("german", "german", "german", "din"),
    "gb": ("square", "square", "square", "any"),
    "nl": ("din", "square", "any"),
    "in": ("din", "any", "any", "square"),
}
_MARKS = {
    "de": ("seals",),
    "fr": ("dash", "dash", "none"),
    "nl": ("dash",),
    "sk": ("emblem", "emblem", "dash"),
    "cz": ("seals", "none"),
    "pl": ("none", "emblem"),
    "gb": ("none",),
    "in": ("none", "none", "dot"),
}
_YELLOW_CHANCE = {"nl": 0.8, "gb": 0.5, "in": 0.3, "fr": 0.15}


def european(order: Order) -> Layout:
    rng, region = order.rng, order.region
    is_yellow = rng.random() < _YELLOW_CHANCE.get(region, 0.05)
    paper = colours.YELLOW if is_yellow else colours.WHITE
    ink = colours.BLACK
    if rng.random() < 0.12:
        paper, ink = colours.paper_and_ink(rng)
    if order.rows == 1:
        blank = order.blank(rng.choice([520, 520, 520, 460, 400]), rng.uniform(108, 118), paper)
    else:
        blank = order.blank(rng.uniform(210, 340), 200, paper)

    left = right = rng.uniform(10, 24)
    if rng.random() < (0.35 if region in {"gb", "in"} else 0.8):
        band = Box(0, 0, 44 if order.rows == 1 else 32, min(blank.height, 118 / order.rows**0.3))
        country_band(blank, band, region.upper()[: rng.randint(1, 2)])
        left += band.width - 4
        if region in {"fr", "it"} and order.rows == 1:
            country_band(blank, Box(blank.width - 44, 0, 44, blank.height), str(rng.randint(1, 99)))
            right += 40
    if rng.random() < 0.7:
        blank.press_rim(blank.whole, rng.uniform(1, 4), rng.uniform(2, 4))

    mark = rng.choice(_MARKS.get(region, ("none", "none", "none", "dash", "emblem", "dot")))
    style = RowStyle(
        order.pick_typeface(*_FAMILIES.get(region, ("din", "din", "german", "square", "any"))),
        character_width=rng.uniform(0.52, 0.68),
        spacing=rng.uniform(0.08, 0.19),
        gap=rng.uniform(0.4, 0.6) if mark in {"seals", "emblem"} else rng.uniform(0.12, 0.45),
        monospaced=region != "gb" and rng.random() < 0.6,
    )
    top = rng.uniform(12, 21)
    area = Box(left, top, blank.width - left - right, blank.height - 2 * top)
    for index, gap in enumerate(order.press(blank, area, style)):
        if index == 0 or mark in {"dash", "dot"}:
            mark_gap(blank, gap, mark, ink)
    return blank, ink
