"""Turns the reader's steps into readings.

A step holds a distribution over the alphabet and, last, the blank. A beam search finds the likely
texts. Those that differ only in a character or two become one reading.
"""

from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter, ne

import numpy as np

from platewatch.pipeline.alphabet import ALPHABET
from platewatch.pipeline.engine import Reading
from platewatch.pipeline.geometry import Floats

BLANK = len(ALPHABET)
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


def readings_of(steps: Floats, chance_of_whole: float) -> list[Reading]:
    if chance_of_whole < LEAST_CHANCE_OF_WHOLE:
        return []
    readings = [_reading(family, chance_of_whole) for family in _families(_likely_texts(steps))]
    return sorted(readings, key=lambda reading: -reading.likelihood)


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
    where = np.nonzero(steps >= FAINTEST_CHANCE)
    by_step: list[Choices] = [[] for _ in steps]
    for step, symbol, chance in zip(*(a.tolist() for a in (*where, steps[where])), strict=True):
        by_step[step].append((symbol, chance))
    was_blank = True
    for choices in by_step:
        is_blank = len(choices) == 1 and choices[0][0] == BLANK
        if not (is_blank and was_blank):
            yield sorted(choices, key=itemgetter(1), reverse=True)[:MOST_CHOICES]
        was_blank = is_blank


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


def _reading(family: dict[Text, float], chance_of_whole: float) -> Reading:
    texts, chances = np.array(list(family)), np.array(list(family.values()))
    characters = np.zeros((texts.shape[1], len(ALPHABET)))
    np.add.at(characters, (np.arange(texts.shape[1]), texts), chances[:, None])
    total = float(chances.sum())
    return Reading(characters / total, min(1.0, total) * chance_of_whole)
