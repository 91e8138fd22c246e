"""The last network: the characters of a rectified plate, in printed order.

Each of its CTC steps holds a distribution over the alphabet and, last, the blank. A beam search
finds the likely texts. Those that differ only in a character or two become one reading.
"""

from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter, ne
from typing import TYPE_CHECKING

import numpy as np

from platewatch.pipeline.alphabet import ALPHABET
from platewatch.pipeline.engine import Reading
from platewatch.pipeline.geometry import Corners, Floats, Image
from platewatch.pipeline.neural.inputs import READER_VIEW

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

BLANK = -1
FAINTEST_CHANCE = 0.002
MOST_CHOICES = 5
BEAM_WIDTH = 12
LEAST_CHANCE_OF_WHOLE = 0.03
MOST_READINGS = 4
MOST_SUBSTITUTIONS = 3
LEAST_LIKELIHOOD = 0.01

Text = tuple[int, ...]
Choices = list[tuple[int, float]]
Beam = dict[tuple[Text, int], float]
"""The chance of each text so far, by the symbol of the last step."""


class NeuralReader:
    """A network that version 0.1 trained names no alphabet and sees no gaps."""

    def __init__(self, network: "InferenceSession") -> None:
        self._network = network
        self.alphabet: str = network.get_modelmeta().custom_metadata_map.get("alphabet", ALPHABET)

    def read(self, image: Image, corners: Corners) -> list[Reading]:
        outputs = self._network.run(None, {"image": READER_VIEW.of(image, corners)[None]})
        steps, chance_of_whole, *gaps = (output[0] for output in outputs)
        return readings_of(self.alphabet, steps, float(chance_of_whole), *gaps)


def readings_of(
    alphabet: str, steps: Floats, chance_of_whole: float, gaps: Floats | None = None
) -> list[Reading]:
    """`gaps` are the chance of one after the character that each step reads."""
    if chance_of_whole < LEAST_CHANCE_OF_WHOLE:
        return []
    seen = None if gaps is None else gaps[_first_steps(steps)]
    readings = []
    for family in _families(_likely_texts(steps)):
        characters, total = _distributions(family, len(alphabet)), sum(family.values())
        own_gaps = seen[:-1] if seen is not None and len(seen) == len(characters) else None
        likelihood = min(1.0, total) * chance_of_whole
        readings.append(Reading(characters / total, likelihood, alphabet, own_gaps))
    return sorted(readings, key=lambda reading: -reading.likelihood)


def _first_steps(steps: Floats) -> list[int]:
    """Where each character begins, if every step reads its likeliest symbol."""
    blank = steps.shape[1] - 1
    best = [*steps.argmax(axis=1).tolist(), blank]
    return [step for step, symbol in enumerate(best) if symbol not in (blank, best[step - 1])]


def _likely_texts(steps: Floats) -> list[tuple[Text, float]]:
    beam: Beam = {((), BLANK): 1.0}
    for choices in _choices_by_step(steps):
        beam = _extended(beam, choices)
    texts: dict[Text, float] = defaultdict(float)
    for (text, _), chance in beam.items():
        texts[text] += chance
    texts.pop((), None)
    return sorted(texts.items(), key=itemgetter(1), reverse=True)


def _choices_by_step(steps: Floats) -> Iterator[Choices]:
    """A run of certain blanks counts as one."""
    blank = steps.shape[1] - 1
    marked = np.flatnonzero(steps[:, blank] < 1 - FAINTEST_CHANCE)
    chances = steps[marked].ravel()
    likely = np.flatnonzero(chances >= FAINTEST_CHANCE)
    by_step: dict[int, Choices] = defaultdict(list)
    places = marked.tolist()
    for index, chance in zip(likely.tolist(), chances[likely].tolist(), strict=True):
        row, symbol = divmod(index, blank + 1)
        by_step[places[row]].append((BLANK if symbol == blank else symbol, chance))
    for step, choices in by_step.items():
        yield sorted(choices, key=itemgetter(1), reverse=True)[:MOST_CHOICES]
        if step + 1 not in by_step:
            yield [(BLANK, 1.0)]


def _extended(beam: Beam, choices: Choices) -> Beam:
    extended: Beam = defaultdict(float)
    least = max(beam.values()) * choices[0][1] * FAINTEST_CHANCE
    for (text, last), so_far in beam.items():
        for symbol, chance in choices:
            if so_far * chance < least:
                break
            is_new = symbol not in (BLANK, last)
            extended[(*text, symbol) if is_new else text, symbol] += so_far * chance
    if len(extended) <= BEAM_WIDTH:
        return extended
    return dict(sorted(extended.items(), key=itemgetter(1), reverse=True)[:BEAM_WIDTH])


def _families(texts: list[tuple[Text, float]]) -> list[dict[Text, float]]:
    families: dict[Text, dict[Text, float]] = defaultdict(dict)
    for text, chance in texts:
        leader = next((other for other in families if _divides_alike(text, other)), text)
        families[leader][text] = chance
    likely = [family for family in families.values() if sum(family.values()) >= LEAST_LIKELIHOOD]
    return likely[:MOST_READINGS]


def _divides_alike(one: Text, other: Text) -> bool:
    return len(one) == len(other) and sum(map(ne, one, other)) <= MOST_SUBSTITUTIONS


def _distributions(family: dict[Text, float], symbols: int) -> Floats:
    texts, chances = np.array(list(family)), np.array(list(family.values()))
    characters = np.zeros((texts.shape[1], symbols))
    np.add.at(characters, (np.arange(texts.shape[1]), texts), chances[:, None])
    return characters
