"""Random plate numbers, with a space for each gap."""

from random import Random

from platewatch.models.training.synthesis.ornaments import made_up_word
from platewatch.pipeline.alphabet import DIGITS, LETTERS, normalise
from platewatch.pipeline.formats.catalogue import shipped_formats
from platewatch.pipeline.formats.pattern import GAP, Shape, expand, without_gaps

# A digit for the size of each group of characters.
_GROUP_SIZES = (
    3, 4, 5, 5, 6, 6, 6, 7, 7, 7, 8, 12, 13, 22, 23, 32, 24, 42, 33, 33, 34, 43, 25, 15, 44,
    222, 132, 232, 223, 224, 142, 241, 233, 323, 2224,
)  # fmt: skip


def number_of(region: str, rng: Random) -> str:
    """A number in one of a region's formats, the commoner ones more often."""
    patterns = shipped_formats()[region]
    weights = [1 / rank for rank in range(1, len(patterns) + 1)]
    shape = rng.choice(expand(rng.choices(patterns, weights)[0]))
    return "".join(_pick(allowed, rng) for allowed in shape)


def free_number(rng: Random) -> str:
    """A vanity or foreign number, so that a reader does not learn to expect a format."""
    if rng.random() < 0.2:
        return made_up_word(rng, 3, 7).upper() + rng.choice(["", "", "1", f" {rng.randint(1, 99)}"])
    kinds = (DIGITS, DIGITS, LETTERS, LETTERS, DIGITS + LETTERS)
    sizes = str(rng.choice(_GROUP_SIZES))
    return GAP.join("".join(rng.choices(rng.choice(kinds), k=int(size))) for size in sizes)


def with_gaps(text: str, region: str) -> str:
    """Space a number as the first of the region's formats that it fits, if it has no gaps yet."""
    plain = normalise(text)
    for pattern in shipped_formats().get(region, ()):
        for shape in expand(pattern):
            if _fits(plain, shape):
                characters = iter(plain)
                return "".join(GAP if allowed == GAP else next(characters) for allowed in shape)
    return normalise(text.replace("-", GAP), keep=GAP)


def _pick(allowed: str, rng: Random) -> str:
    """Where both may stand, digits are as common as letters."""
    mixed = "0" in allowed and "A" in allowed
    return rng.choice(DIGITS if mixed and rng.random() < 0.4 else allowed)


def _fits(text: str, shape: Shape) -> bool:
    places = without_gaps(shape)
    return len(text) == len(places) and all(
        c in allowed for c, allowed in zip(text, places, strict=True)
    )
