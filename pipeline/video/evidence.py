"""Fuses the reads of one plate, character by character."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from platewatch.pipeline.alphabet import ALPHABET
from platewatch.pipeline.engine import Reading
from platewatch.pipeline.formats.decoder import Decoder
from platewatch.pipeline.geometry import Box, Floats, side_lengths
from platewatch.pipeline.plate import Candidate, Plate
from platewatch.pipeline.video.texts import differences, is_fragment

READS_KEPT = 12
AMPLE_WIDTH_PX = 140
"""A wider plate reads no better."""
VETO_FLOOR = 0.01
"""Added to each chance before pooling, so that one bad frame cannot rule a character out."""
MOST_INDEPENDENT_READS = 1.6
"""Frames share their errors, so that any number of them counts as only this many."""
TRUSTED_WHOLE = 0.8


@dataclass(frozen=True, slots=True, eq=False)
class Read:
    plate: Plate
    readings: Sequence[Reading]
    width_px: float
    aspect: float
    weight: float

    @classmethod
    def of(cls, plate: Plate, readings: Sequence[Reading]) -> Self:
        width, height = side_lengths(plate.corners)
        size = min(width / AMPLE_WIDTH_PX, 1)
        wholeness = sum(reading.likelihood for reading in readings)
        weight = size**3 * wholeness * (0.1 + plate.confidence)
        return cls(plate, readings, width, width / max(height, 1), max(weight, 1e-12))

    @classmethod
    def remembered(cls, plate: Plate) -> Self:
        """Stands for the reads behind a stored text."""
        alphabet = "".join(dict.fromkeys(ALPHABET + plate.text))
        characters = np.eye(len(alphabet))[[alphabet.index(c) for c in plate.text]]
        return cls.of(plate, [Reading(characters, plate.confidence, alphabet)])

    def is_part_of(self, other: "Read") -> bool:
        if other.plate.confidence < TRUSTED_WHOLE:
            return False
        lacks = len(other.plate.text) - len(self.plate.text)
        is_narrower = self.aspect < 0.92 * other.aspect
        return (lacks > 1 or is_narrower) and is_fragment(self.plate.text, other.plate.text)


class Evidence:
    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self.reads: list[Read] = []
        """The best few, best first."""
        self.candidates: tuple[Candidate, ...] = ()

    @property
    def text(self) -> str:
        return self.candidates[0].text if self.candidates else ""

    @property
    def confidence(self) -> float:
        return self.candidates[0].confidence if self.candidates else 0

    @property
    def width_px(self) -> float:
        """Of the plate in its best read."""
        return self.reads[0].width_px if self.reads else 0

    @property
    def agreeing_reads(self) -> int:
        return sum(not differences(read.plate.text, self.text) for read in self.reads)

    def add(self, reads: Iterable[Read]) -> None:
        every = sorted([*self.reads, *reads], key=lambda read: -read.weight)
        whole = [read for read in every if not any(map(read.is_part_of, every))][:READS_KEPT]
        if whole != self.reads:
            self.reads = whole
            is_alone = len(whole) == 1
            fused = () if is_alone else self._decoder.decode(fuse(whole))
            self.candidates = fused or whole[0].plate.candidates


def fuse(reads: Sequence[Read]) -> list[Reading]:
    """One reading for each length of text, from a weighted geometric mean of the reads."""
    total = sum(read.weight for read in reads)
    alphabets = {reading.alphabet for read in reads for reading in read.readings}
    alphabet = "".join(dict.fromkeys("".join(sorted(alphabets))))
    by_length: dict[int, list[tuple[float, Floats]]] = defaultdict(list)
    for read in reads:
        for reading in read.readings:
            share = read.weight * reading.likelihood / total
            by_length[len(reading.characters)].append((share, _over(alphabet, reading)))
    power = _independent_reads(reads)
    chances = {length: sum(share for share, _ in votes) for length, votes in by_length.items()}
    no_plate = max(0, 1 - sum(chances.values()))
    scale = sum(chance**power for chance in [no_plate, *chances.values()])
    return [
        Reading(_pool(by_length[length], power), chance**power / scale, alphabet)
        for length, chance in sorted(chances.items(), key=lambda item: -item[1])[:3]
        if length and chance > 1e-4
    ]


def _over(alphabet: str, reading: Reading) -> Floats:
    """A remembered text may lack letters that a user's model has learnt."""
    if reading.alphabet == alphabet:
        return reading.characters
    characters = np.zeros((len(reading.characters), len(alphabet)))
    characters[:, [alphabet.index(c) for c in reading.alphabet]] = reading.characters
    return characters


def _pool(votes: list[tuple[float, Floats]], power: float) -> Floats:
    shares = np.array([share for share, _ in votes])
    logs = np.log(np.stack([characters for _, characters in votes]) + VETO_FLOOR)
    mean = np.exp(np.einsum("v,vpc->pc", shares / shares.sum(), logs))
    pooled = np.maximum(mean - VETO_FLOOR, 1e-9) ** power
    return np.asarray(pooled / pooled.sum(axis=1, keepdims=True))


def _independent_reads(reads: Sequence[Read]) -> float:
    """From 1, when the plate has not moved, towards the most that any number can count for."""
    places: list[tuple[Box, float]] = []
    for read in reads:
        box = read.plate.box
        if all(box.iou(other) < 0.85 for other, _ in places):
            places.append((box, read.weight))
    weights = [weight for _, weight in places]
    return 1 + (MOST_INDEPENDENT_READS - 1) * (1 - max(weights) / sum(weights))
