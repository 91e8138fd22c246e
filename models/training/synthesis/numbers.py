"""Random plate numbers, in printed order and with separators between their groups."""

import re
from collections.abc import Sequence
from random import Random

from platewatch.pipeline.alphabet import DIGITS, LETTERS, as_printed, as_typed, normalise
from platewatch.pipeline.formats.catalogue import country, country_files
from platewatch.pipeline.formats.pattern import GAP, JOIN, Part, parse, separated

REPEAT_CHANCE = 0.13
"""That a group is one character over and over. People pay for those, and readers lose count."""

# A digit for the size of each group of characters.
_GROUP_SIZES = (
    2, 3, 4, 5, 5, 6, 6, 6, 7, 7, 7, 8, 9, 12, 13, 14, 15, 16, 22, 23, 32, 24, 42, 33, 33, 34, 43,
    25, 52, 44, 35, 41, 222, 132, 133, 232, 223, 224, 142, 241, 233, 323, 332, 234, 243, 422, 431,
    532, 2224, 2132, 2222,
)  # fmt: skip


def number_of(region: str, rng: Random) -> str:
    """A number in one of a region's formats, as it is typed, with a space for each gap."""
    return as_typed(plainly_spaced(number_in(country(region).patterns, rng)))


def with_gaps(text: str, region: str) -> str:
    """Space a number as the first of the region's formats that it fits, if it has no gaps yet."""
    patterns = country(region).patterns if region in country_files() else []
    return plainly_spaced(fitted(text, patterns) or as_written(text))


def number_in(patterns: Sequence[str], rng: Random, repeat_chance: float = REPEAT_CHANCE) -> str:
    """The earlier patterns are taken more often."""
    pattern = rng.choices(patterns, [1 / rank for rank in range(1, len(patterns) + 1)])[0]
    number, repeats = "", rng.random() < repeat_chance
    for part in parse(pattern):
        for _ in range(rng.choice(part.counts)):
            again = repeats and number and number[-1] in part.choices and rng.random() < 0.8
            number += number[-1] if again else _pick(part, rng)
    return number


def free_number(rng: Random) -> str:
    """A vanity or foreign number, so that a reader does not learn to expect a format."""
    if rng.random() < 0.2:
        word = made_up_word(rng, 3, 9).upper()
        return word + rng.choice(["", "", "1", f" {rng.randint(1, 99)}"]) * (len(word) < 8)
    kinds = (DIGITS, DIGITS, LETTERS, LETTERS, DIGITS + LETTERS)
    sizes = str(rng.choice(_GROUP_SIZES))
    separator = rng.choice("    --.")
    return separator.join("".join(rng.choices(rng.choice(kinds), k=int(size))) for size in sizes)


def off_format(number: str, rng: Random) -> str:
    """The same groups, with any Latin letter or digit in a place or two."""
    return re.sub(
        "[0-9A-Z]", lambda c: rng.choice(DIGITS + LETTERS) if rng.random() < 0.25 else c[0], number
    )


def fitted(text: str, patterns: Sequence[str]) -> str | None:
    """A typed text as the first of some patterns that it fits would print it. Its own gaps stay."""
    symbols, own = as_printed(normalise(text)), as_written(text)
    fits = [fit for pattern in patterns if (fit := separated(symbols, pattern))]
    if fits and GAP in own and own.isascii() and all(plainly_spaced(fit) != own for fit in fits):
        return own if own.count(GAP) == len(re.findall(r"[ ._-]", fits[0])) else fits[0]
    return next((fit for fit in fits if plainly_spaced(fit) == own), fits[0] if fits else None)


def as_written(text: str) -> str:
    return GAP.join(normalise(text.replace("-", GAP), keep=GAP).split())


def plainly_spaced(number: str) -> str:
    return re.sub(r"[-.]", GAP, number).replace(JOIN, "")


def made_up_word(rng: Random, least: int = 3, most: int = 10) -> str:
    sounds = ("bcdfghjklmnprstvwxyzlnrstt", "aeiouaeo")
    first = rng.randrange(2)
    return "".join(rng.choice(sounds[(first + n) % 2]) for n in range(rng.randint(least, most)))


def made_up_phrase(rng: Random, most_words: int = 3) -> str:
    phrase = " ".join(made_up_word(rng) for _ in range(rng.randint(1, most_words)))
    return rng.choice([phrase.upper(), phrase.upper(), phrase.title()])


def filled_in(template: str, rng: Random) -> str:
    """With a digit for each `#`, and a letter for each `@`."""
    return re.sub("[#@]", lambda m: rng.choice(DIGITS if m[0] == "#" else LETTERS), template)


def _pick(part: Part, rng: Random) -> str:
    """Where both may stand, digits are as common as letters."""
    mixed = "0" in part.choices and "A" in part.choices
    return rng.choice(DIGITS if mixed and rng.random() < 0.4 else part.choices)
