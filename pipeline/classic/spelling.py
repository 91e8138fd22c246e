"""From the classifier's classes to the columns of the alphabet."""

import numpy as np

from pipeline.alphabet import ALPHABET, TWINS
from pipeline.geometry import Floats

LETTER_SHARE = 0.4


def spelling_matrix(classes: list[str]) -> tuple[str, Floats]:
    """The alphabet, extended by any new classes, and each class's distribution over it.

    O and I are one class with 0 and 1, so that a plate's format settles which is meant.
    """
    alphabet = ALPHABET + "".join(name for name in classes if name not in ALPHABET)
    matrix = (np.array(classes)[:, None] == np.array(list(alphabet))).astype(float)
    for letter, digit in TWINS.items():
        matrix[:, alphabet.index(letter)] = LETTER_SHARE * matrix[:, alphabet.index(digit)]
        matrix[:, alphabet.index(digit)] *= 1 - LETTER_SHARE
    return alphabet, matrix
