"""How the texts of two reads relate."""

from rapidfuzz.distance import Levenshtein

from platewatch.pipeline.alphabet import fold_twins

LEAST_FRAGMENT_LENGTH = 3


def differences(one: str, other: str) -> int:
    return Levenshtein.distance(fold_twins(one), fold_twins(other))


def is_fragment(part: str, whole: str) -> bool:
    """Whether a text could be what shows of a longer one, with a half-hidden character misread."""
    part, whole = fold_twins(part), fold_twins(whole)
    if not LEAST_FRAGMENT_LENGTH <= len(part) < len(whole):
        return False
    is_end = whole.startswith(part[:-1]) or whole.endswith(part[1:])
    return part in whole or (is_end and len(part) > LEAST_FRAGMENT_LENGTH)


def either_is_fragment(one: str, other: str) -> bool:
    return is_fragment(one, other) or is_fragment(other, one)
