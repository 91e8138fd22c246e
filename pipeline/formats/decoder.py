"""From a reader's character distributions to ranked texts, with formats as the prior."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from platewatch.pipeline.alphabet import TWINS, fold_twins
from platewatch.pipeline.engine import Reading
from platewatch.pipeline.formats.catalogue import Formats, select_formats
from platewatch.pipeline.formats.prior import Prior, priors_by_length, stack_prior
from platewatch.pipeline.geometry import Floats
from platewatch.pipeline.plate import Candidate

MAX_WEIGHT_WITH_REGION = 60
MAX_WEIGHT_WITHOUT_REGION = 8
MAX_CANDIDATES = 5
LEAST_CANDIDATE_SHARE = 0.002
SHAPES_TRIED = 3
SECOND_GUESSES_TRIED = 3
ODDS_OF_LETTER_TWIN = 1 / 3
"""Where no format decides: many countries leave out I and O."""
OTHER_LETTERING = r"[0-9OI]{9,}|[A-Z]{9,}|(CAM|CAMERA|CHANNEL)[0-9OI]{1,2}"
"""A phone number, a name or a camera's caption, unless a format claims it."""


@dataclass(slots=True)
class _Evidence:
    """The weight behind one text, over all readings and both spellings of its twins."""

    total: float = 0
    spellings: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    shapes: list[tuple[Prior, Floats]] = field(default_factory=list)
    """For each reading, the weight under each shape of its prior."""

    def candidate(self, scale: float) -> Candidate:
        text = max(self.spellings, key=self.spellings.__getitem__)
        return Candidate(text, min(1.0, self.total * scale), self._clear_region())

    def _clear_region(self) -> str | None:
        regions: dict[str | None, float] = defaultdict(float)
        for prior, weights in self.shapes:
            for region, weight in zip(prior.regions, weights.tolist(), strict=True):
                regions[region] += weight
        return next((name for name, weight in regions.items() if weight > self.total / 2), None)


class Decoder:
    def __init__(self, regions: Sequence[str] = (), own_formats: Formats | None = None) -> None:
        max_weight = MAX_WEIGHT_WITH_REGION if regions else MAX_WEIGHT_WITHOUT_REGION
        self._priors = priors_by_length(select_formats(regions, own_formats), max_weight)

    def decode(self, readings: Sequence[Reading]) -> tuple[Candidate, ...]:
        """The likeliest texts, best first. Their confidences sum to at most the likelihoods'."""
        evidence: dict[str, _Evidence] = defaultdict(_Evidence)
        total = sum(self._weigh(r, evidence) for r in readings if len(r.characters))
        if not total:
            return ()
        scale = min(1.0, sum(reading.likelihood for reading in readings)) / total
        best, *others = sorted(evidence.values(), key=lambda text: -text.total)[:MAX_CANDIDATES]
        likely = [text for text in others if text.total >= LEAST_CANDIDATE_SHARE * total]
        candidates = tuple(text.candidate(scale) for text in [best, *likely])
        return () if _is_other_lettering(candidates[0]) else candidates

    def _weigh(self, reading: Reading, evidence: dict[str, _Evidence]) -> float:
        """Add a reading's likeliest texts to `evidence`, and return the weight of all its texts."""
        length = len(reading.characters)
        prior = self._priors.get(length) or stack_prior(length, [])
        chances = prior.allowed_over(reading.alphabet) * reading.characters.astype(np.float32)
        weights = prior.weights * reading.likelihood
        shape_weights = weights * chances.sum(axis=2).prod(axis=1)
        texts = _likeliest_texts(chances, shape_weights)

        places, twins = np.arange(length), _twin_indices(reading.alphabet)[texts]
        as_spelled = chances[:, places, texts]
        as_twin = chances[:, places, twins] * (twins != texts)
        spelled = weights[:, None] * as_spelled.prod(axis=2)
        by_shape = weights[:, None] * (as_spelled + as_twin).prod(axis=2)
        counted = set()
        for indices, own, shares in zip(texts.tolist(), spelled.T, by_shape.T, strict=True):
            text = "".join(reading.alphabet[index] for index in indices)
            key = fold_twins(text)
            evidence[key].spellings[text] += _spelling_weight(text, own)
            if key not in counted:
                counted.add(key)
                evidence[key].total += float(shares.sum())
                evidence[key].shapes.append((prior, shares))
        return float(shape_weights.sum())


def _spelling_weight(text: str, by_shape: Floats) -> float:
    in_no_format, *in_formats = by_shape.tolist()
    letter_twins = sum(map(text.count, TWINS))
    return float(in_no_format * ODDS_OF_LETTER_TWIN**letter_twins + sum(in_formats))


def _is_other_lettering(best: Candidate) -> bool:
    return best.region is None and bool(re.fullmatch(OTHER_LETTERING, best.text))


@cache
def _twin_indices(alphabet: str) -> Floats:
    """For each character the index of its twin, or its own."""
    both_ways = TWINS | {digit: letter for letter, digit in TWINS.items()}
    return np.array([alphabet.index(both_ways.get(c, c)) for c in alphabet])


def _likeliest_texts(chances: Floats, shape_weights: Floats) -> Floats:
    """The best text of each leading shape and of no shape, then the leader's second guesses."""
    leaders = np.argsort(-shape_weights)[:SHAPES_TRIED]
    texts = [tuple(text) for text in chances[[*leaders, 0]].argmax(axis=2).tolist()]
    best, others = texts[0], chances[leaders[0]].copy()
    others[np.arange(len(best)), best] = 0
    for place in np.argsort(-others.max(axis=1))[:SECOND_GUESSES_TRIED]:
        texts.append((*best[:place], int(others[place].argmax()), *best[place + 1 :]))
    return np.array(list(dict.fromkeys(texts)))
