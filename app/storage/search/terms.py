"""The facts about a pass that each have a bitmap. These names are part of the stored format."""

from functools import lru_cache

from app.storage.rows import CONFIDENCE_STEPS, LIST_SEPARATOR, Values

MAX_LENGTH = 12
"""A longer text is not spelled out in the index, and is a candidate for any pattern."""

CONFIDENCE_BITS = CONFIDENCE_STEPS.bit_length()
OVERLONG = "overlong"


def character(symbol: str, position: int) -> str:
    return f"at:{position}:{symbol}"


def length(characters: int) -> str:
    return f"length:{characters}"


def camera(name: str) -> str:
    return f"camera:{name}"


def on_list(name: str) -> str:
    return f"list:{name.casefold()}"


def confidence_bit(bit: int) -> str:
    return f"confidence:{bit}"


def of_row(row: Values) -> set[str]:
    lists = [on_list(name) for name in row["list_keys"].split(LIST_SEPARATOR) if name]
    confidence = _of_confidence(row["confidence_steps"])
    return {*_of_key(row["key"]), camera(row["camera"]), *lists, *confidence}


def _of_key(key: str) -> list[str]:
    if len(key) > MAX_LENGTH:
        return [OVERLONG]
    return [length(len(key)), *map(character, key, range(len(key)))]


@lru_cache(maxsize=1024)
def _of_confidence(steps: int) -> tuple[str, ...]:
    # Counted down from certainty, which most reads are near, so that few bits are set.
    doubt = CONFIDENCE_STEPS - steps
    return tuple(confidence_bit(bit) for bit in range(CONFIDENCE_BITS) if doubt >> bit & 1)
