"""Lettering that is not a plate: signs, badges, phone numbers and camera overlays."""

from collections.abc import Callable
from random import Random

import cv2
import numpy as np

from platewatch.models.training.synthesis import colours
from platewatch.models.training.synthesis.blank import set_line
from platewatch.models.training.synthesis.mounting import paintwork
from platewatch.models.training.synthesis.numbers import filled_in, made_up_phrase, made_up_word
from platewatch.models.training.synthesis.ornaments import gradient
from platewatch.models.training.synthesis.placing import paste
from platewatch.models.training.synthesis.typefaces import TypeCase
from platewatch.pipeline.geometry import Corners, Image, part_of

_SIGN_WORDS = (
    "STOP", "EXIT", "TAXI", "OPEN", "SALE", "POLICE", "PARKING", "NO PARKING", "ONE WAY", "SLOW",
    "HOTEL", "BUS STOP", "CAFE", "ENTRY", "PRIVATE", "DANGER", "FOR SALE", "24 HOURS", "SHOP",
    "KEEP CLEAR", "GIVE WAY", "PHARMACY", "SCHOOL", "GARAGE", "PIZZA", "BAKERY", "CAR WASH",
    "ENTRANCE", "RESERVED", "SERVICE", "DELIVERY", "AMBULANCE", "MARKET", "WELCOME", "NO ENTRY",
    "EXIT ONLY", "STOP HERE", "PAY HERE", "KEEP LEFT", "SLOW DOWN", "STAFF ONLY", "WAY OUT",
    "VISITORS", "LOADING", "FIRE LANE", "NO EXIT", "RECEPTION",
)  # fmt: skip
_PLACE_WORDS = (
    "UNIT", "DOCK", "ZONE", "LANE", "GATE", "PLOT", "LEVEL", "BLOCK", "DOOR", "AREA", "EXIT",
    "SPACE", "FLOOR", "RAMP", "Unit", "Bay", "Gate",
)  # fmt: skip
"""Not BAY or ROW: three capitals and a number are somebody's plate."""
_BADGE_WORDS = (
    "TDI", "GTI", "4X4", "V6", "V8", "TURBO", "HYBRID", "SPORT", "AWD", "4WD", "16V", "2.0",
    "1.6 HDI", "LIMITED", "XL", "GT",
)  # fmt: skip
_PHONE_SHAPES = (
    "0### ### ####", "(###) ###-####", "###-###-####", "+## ### ### ###", "1-800-###-####",
    "0#### ######", "8 (###) ###-##-##", "Tel. ###-####", "0# ## ## ## ##", "TEL ### ####",
    "CALL ###-####", "###-##-##", "###-####",
)  # fmt: skip
_CLOCK_SHAPES = (
    "20##-0#-1# 1#:2#:3#", "0#/2#/20## 0#:4#:5#", "1#:3#:0#", "2#:5#:1#", "20##-1#-0#",
    "1#.0#.20##",
)  # fmt: skip


def lookalike_text(rng: Random) -> tuple[str, bool]:
    """Some lettering, and whether it stands on a panel of its own."""
    kinds: list[Callable[[Random], tuple[str, bool]]] = [
        _sign,
        _sign,
        _site_sign,
        _badge,
        _phone,
        _overlay,
    ]
    return rng.choice(kinds)(rng)


def paste_lookalike(
    scene: Image, corners: Corners, text: str, on_panel: bool, case: TypeCase, rng: Random
) -> None:
    """The lettering fills `corners` as a number fills its plate."""
    paper, ink = colours.paper_and_ink(rng)
    if on_panel:
        panel = cv2.resize(gradient(colours.varied(rng, paper)), (128, 48))
        if rng.random() < 0.5:
            cv2.rectangle(panel, (2, 2), (125, 45), ink, rng.randint(1, 2))
        paste(scene, panel, corners)
    elif rng.random() < 0.5:
        body = cv2.addWeighted(paintwork(rng), 0.25, cv2.resize(gradient(paper), (48, 48)), 0.75, 0)
        paste(scene, body, part_of(corners, -0.5, -1.5, 1.5, 2.5))
    else:
        ink = rng.choice(
            [colours.WHITE, colours.WHITE, colours.BLACK, colours.YELLOW, colours.GREY]
        )
    typeface = case.pick_for_print(rng) if rng.random() < 0.75 else case.pick(rng, "any", "din")
    mask = set_line(typeface, text, rng.randint(3, 22))
    mask = cv2.resize(mask, (256, 40), interpolation=cv2.INTER_AREA)
    side, above = rng.uniform(0.02, 0.1), rng.uniform(0.08, 0.25)
    place = part_of(corners, side, above, 1 - side, 1 - above)
    if not on_panel and rng.random() < 0.4:
        paste(scene, np.zeros((40, 256, 3), np.uint8), place + 1, mask)
    paste(scene, cv2.resize(gradient(ink), (256, 40)), place, mask)


def _sign(rng: Random) -> tuple[str, bool]:
    words = rng.choice(_SIGN_WORDS)
    long_phrase = f"{made_up_word(rng, 5, 9)} {made_up_word(rng, 4, 9)}".upper()
    distance = filled_in(rng.choice(["#0 m", "#00 m", "#0 km", "#0 MPH", "#.# t", "MAX #0"]), rng)
    choices = [words, words, distance, words.title(), made_up_phrase(rng, 2).title(), long_phrase]
    return rng.choice(choices), rng.random() < 0.7


def _badge(rng: Random) -> tuple[str, bool]:
    name, trim = made_up_word(rng, 4, 8).upper(), rng.choice(_BADGE_WORDS)
    model = rng.choice("ACEFGQSX") + filled_in(rng.choice(["#", " ##0", "-#50", "##0"]), rng)
    return rng.choice([name, name, f"{name} {trim}", trim, model, f"{model} {trim}"]), False


def _phone(rng: Random) -> tuple[str, bool]:
    shape = rng.choice([*_PHONE_SHAPES, f"www.{made_up_word(rng)}.com"])
    # On a panel, seven digits are somebody's plate.
    return filled_in(shape, rng), len(shape) > 9 and rng.random() < 0.4


def _overlay(rng: Random) -> tuple[str, bool]:
    name = rng.choice(["CAM", "Camera", "CAMERA", "CH", "GATE", "Gate", "IPC", "DVR", "REC"])
    shape = rng.choice([rng.choice(_CLOCK_SHAPES), name + rng.choice([" #", " 0#", "0#", "#"])])
    return filled_in(shape, rng), rng.random() < 0.25


def _site_sign(rng: Random) -> tuple[str, bool]:
    place = f"{rng.choice(_PLACE_WORDS)} {rng.choice(['#', '##', '##', '##@', '@##', '###', '@'])}"
    return filled_in(rng.choice([place, place, place, "MAX #.#M", "#0 km/h"]), rng), True
