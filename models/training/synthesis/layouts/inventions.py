"""Plates of no country in particular, so that a country with no file can be read."""

from dataclasses import replace
from random import Random

from platewatch.models.training.synthesis.layouts.designs import Design, Field, Print
from platewatch.models.training.synthesis.numbers import made_up_word
from platewatch.pipeline.geometry import Box

_COLOURS = (
    *["black on white"] * 7, *["black on yellow"] * 2, *["white on black"] * 3, "deep on white",
    "deep on white", "black on pale", "deep on pale", "white on deep", "white on red",
    "yellow on black", "grey on black", "red on white", "black on orange", "white on blue",
)  # fmt: skip
_FONTS = ("any", "any", "any", "din", "din", "square", "narrow", "narrow", "german", "german")
_MARKS = ("none", "none", "dash", "dot", "low dot", "emblem", "shield", "seals", "sticker", "bar")
_CAPTIONS = (
    *["{words}"] * 4, "{WORDS}", "{name}", "{name}", "{arabic}", "{thai}", "0#-2#", "20##",
    "{WORDS} ##", "@@ - {WORDS}", "### ### ####",
)  # fmt: skip


def invented_design(rng: Random, rows: int, group_count: int) -> Design:
    height = rng.uniform(105, 165) if rows == 1 else rng.uniform(150, 210)
    width = rng.uniform(300, 530) if rows == 1 else rng.uniform(210, 340)
    prints = [Print("scenery", chance=0.15)]
    area = Box(0, 0, width, height)
    for on_left, chance in ((True, 0.35), (False, 0.15)):
        if rng.random() < chance:
            area = _side_panel(rng, area, on_left, prints)
    for on_top in (True, False):
        if rng.random() < 0.33:
            area = _caption(rng, area, on_top, rows, prints)
    area = area.grown(-rng.uniform(8, 26), -area.height * rng.uniform(0.08, 0.2) / rows)
    return Design(
        (width, height),
        _fields(rng, area, rows, group_count, prints),
        _COLOURS,
        _FONTS,
        prints,
        rim=0.6,
        handmade=0.12,
        name=made_up_word(rng, 4, 9),
        sign=made_up_word(rng, 1, 3).upper(),
    )


def _side_panel(rng: Random, area: Box, on_left: bool, prints: list[Print]) -> Box:
    """A band, a flag or a crest at one end. Returns what is left."""
    width = area.width * rng.uniform(0.08, 0.17)
    panel = Box(area.x if on_left else area.right - width, 0, width, area.height)
    inner, is_filled = panel.grown(-width * 0.17, 0), rng.random() < 0.5
    if is_filled:
        prints.append(Print("fill", panel, colours=("blue", "blue", "deep", "any")))
    picture = Box(inner.x, area.height * 0.15, inner.width, min(inner.width, area.height * 0.4))
    if rng.random() < 0.15:
        column = inner.grown(-inner.width * 0.2, -area.height * 0.12)
        prints.append(Print("column", column, ("@@@@", "@@@@@")))
    else:
        prints.append(Print(rng.choice(["flag", "flag", "emblem", "shield"]), picture))
        sign = Box(inner.x, area.height * 0.66, inner.width, area.height * rng.uniform(0.12, 0.22))
        prints.append(Print("text", sign, ("{sign}",), ("white" if is_filled else "ink",), 0.75))
    return Box(area.x + width * on_left, 0, area.width - width, area.height)


def _caption(rng: Random, area: Box, on_top: bool, rows: int, prints: list[Print]) -> Box:
    """A line of small print. Returns what is left."""
    height = area.height * rng.uniform(0.13, 0.25) / rows**0.7
    strip = Box(area.x, area.y + 4 if on_top else area.bottom - height - 4, area.width, height)
    is_filled = rng.random() < 0.25
    if is_filled:
        prints.append(Print("fill", strip.grown(0, 3), colours=("blue", "deep", "red")))
    line = strip.grown(-area.width * 0.14, -height * 0.12)
    prints.append(
        Print("text", line, _CAPTIONS, ("white",) if is_filled else ("ink", "ink", "any"))
    )
    corner = Box(rng.choice([area.x + 8, area.right - 40]), line.y, 32, line.height)
    prints.append(Print(rng.choice(["flag", "sticker", "emblem"]), corner, chance=0.35))
    return Box(area.x, area.y + height * on_top, area.width, area.height - height)


def _fields(
    rng: Random, area: Box, rows: int, group_count: int, prints: list[Print]
) -> list[Field]:
    field = Field(
        area,
        rows=rows,
        align=rng.choice(["centre"] * 5 + ["spread"]),
        character_width=(0.4, 0.8),
        spacing=(0.04, 0.24),
        gap=(0.1, 0.7),
        letter_height=rng.choice([(1, 1)] * 8 + [(0.7, 0.9)]),
        monospaced=0.5,
        marks=rng.choice(
            [(), (), [rng.choice(_MARKS)], [_MARKS, _MARKS], ["logo", "none"]][: 6 - rows]
        ),
    )
    kind = rng.random() if rows == 1 and group_count > 1 else 1
    if kind < 0.1:
        return [replace(field, small=[rng.choice([0, -1])])]
    if kind < 0.18:
        return [replace(field, stacked=True)]
    if kind > 0.28:
        return [field]
    # One group has a box of its own.
    width, height = area.width * rng.uniform(0.17, 0.26), area.height * rng.uniform(0.6, 1)
    top, rest = area.y + (area.height - height) * rng.random(), area.width - width - 18
    if rng.random() < 0.5:
        prints.append(Print("line", Box(area.x + width + 7, area.y - 10, 3, area.height + 20)))
        places = {
            ":1": Box(area.x, top, width, height),
            "1:": replace(area, x=area.right - rest, width=rest),
        }
    else:
        prints.append(Print("line", Box(area.x + rest + 7, area.y - 10, 3, area.height + 20)))
        places = {
            ":-1": replace(area, width=rest),
            "-1:": Box(area.right - width, top, width, height),
        }
    return [replace(field, at=at, groups=groups, marks=()) for groups, at in places.items()]
