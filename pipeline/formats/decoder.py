"""From a reader's character distributions to ranked texts, with formats as the prior."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import itemgetter

import numpy as np

from platewatch.pipeline.alphabet import TWINS, as_typed, fold_twins
from platewatch.pipeline.engine import Reading
from platewatch.pipeline.formats.catalogue import Formats
from platewatch.pipeline.formats.prior import Fit, Prior, ShapeIndex, Shapes
from platewatch.pipeline.plate import Candidate

MAX_CANDIDATES = 5
LEAST_CANDIDATE_SHARE = 0.002
FAINTEST_CHANCE = 0.001
MOST_CHOICES = 6
BEAM_WIDTH = 24
ODDS_OF_LETTER_TWIN = 1 / 3
"""Where no format decides: many countries leave out I and O."""
LEAST_SHARE_OF_TWIN = 0.1
"""A format spells a twin only in a way that the picture leaves this open. It may be missing the
plate's own format, and then it must not respell what was clearly seen."""
LEAST_SHARE_OF_SPELLING = 0.05
"""For it to count as left open."""
SURE_GAP = 0.9

_TWIN_OF = TWINS | {digit: letter for letter, digit in TWINS.items()}
_Choice = tuple[str, float, bool]
"""A symbol, its chance, and whether a format may prefer it to its twin."""
_Path = tuple[float, str, float, Shapes, bool]
"""The most that a text so far can weigh, its symbols, their chance, the shapes that they fit, and
whether a format may choose that spelling."""


@dataclass(slots=True)
class _Evidence:
    """The weight behind one text, over all readings and all spellings of its twins."""

    total: float = 0
    spellings: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    sources: dict[str, tuple[Reading, Fit]] = field(default_factory=dict)
    """For each spelling, the likeliest reading that gave it."""

    def candidate(self, scale: float) -> Candidate:
        symbols = max(self.spellings, key=self.spellings.__getitem__)
        reading, fit = self.sources[symbols]
        gaps = fit.gaps if reading.gaps is None else (reading.gaps > 0.5).tolist()
        spaced = as_typed(_with_gaps(symbols, gaps)) if any(gaps) else None
        least = LEAST_SHARE_OF_SPELLING * sum(self.spellings.values())
        twins = (
            as_typed(s) for s, weight in self.spellings.items() if s != symbols and weight > least
        )
        confidence = min(1.0, self.total * scale)
        return Candidate(as_typed(symbols), confidence, fit.region, spaced, tuple(twins))


class Decoder:
    """Ranks the texts that some readings allow. No text is refused for fitting no format."""

    def __init__(self, regions: Sequence[str] = (), own_formats: Formats | None = None) -> None:
        self._prior = Prior(regions, own_formats)

    def decode(self, readings: Sequence[Reading]) -> tuple[Candidate, ...]:
        """The likeliest texts, best first. Their confidences sum to at most the likelihoods'."""
        evidence: dict[str, _Evidence] = defaultdict(_Evidence)
        total = sum(self._weigh(r, evidence) for r in readings if len(r.characters))
        if not total:
            return ()
        scale = min(1.0, sum(reading.likelihood for reading in readings)) / total
        best, *others = sorted(evidence.values(), key=lambda text: -text.total)[:MAX_CANDIDATES]
        likely = [text for text in others if text.total >= LEAST_CANDIDATE_SHARE * total]
        return tuple(text.candidate(scale) for text in [best, *likely])

    def fits(self, text: str) -> bool:
        """Whether any of its formats allows these characters, in this order."""
        index = self._prior.of_length(len(text))
        shapes = index.every_shape
        for place, symbol in enumerate(text):
            shapes &= index.allowing(place, symbol)
        return bool(shapes)

    def _weigh(self, reading: Reading, evidence: dict[str, _Evidence]) -> float:
        """Add a reading's likeliest texts to `evidence`, and return the weight of all its texts."""
        index = self._prior.of_length(len(reading.characters))
        spaced_alike = _shapes_spaced_like(reading, index)
        weight = kept = 0.0
        for _, symbols, chance, shapes, may_spell in self._likeliest_paths(reading, index):
            fit, text = index.fit(shapes), evidence[fold_twins(symbols)]
            weight, kept = weight + chance * fit.pull, kept + chance
            text.total += reading.likelihood * chance * fit.pull
            by_format = index.fit(shapes & spaced_alike).pull - 1 if may_spell else 0
            by_default = ODDS_OF_LETTER_TWIN ** sum(map(symbols.count, TWINS))
            text.spellings[symbols] += reading.likelihood * chance * (by_format + by_default)
            text.sources.setdefault(symbols, (reading, fit))
        # The texts that were left out are taken to fit the formats as well as those that were kept.
        return reading.likelihood * weight / kept if kept else 0

    def _likeliest_paths(self, reading: Reading, index: ShapeIndex) -> list[_Path]:
        """A beam search, in which a text that may yet fit a format counts as if it did."""
        paths: list[_Path] = [(1, "", 1, index.every_shape, True)]
        pull = self._prior.max_pull
        for place, choices in enumerate(_choices_by_place(reading)):
            longer: list[_Path] = []
            for symbol, share, is_open in choices:
                allowing = index.allowing(place, symbol)
                for _, symbols, so_far, shapes, may_spell in paths:
                    chance, fitting = so_far * share, shapes & allowing
                    most = chance * pull if fitting else chance
                    longer.append((most, symbols + symbol, chance, fitting, may_spell and is_open))
            if len(longer) > BEAM_WIDTH:
                longer.sort(key=itemgetter(0), reverse=True)
            paths = longer[:BEAM_WIDTH]
        return paths


def _choices_by_place(reading: Reading) -> list[list[_Choice]]:
    chances = reading.characters
    where = np.nonzero(chances >= FAINTEST_CHANCE)
    places: list[dict[str, float]] = [{} for _ in range(len(chances))]
    for place, symbol, chance in zip(*(a.tolist() for a in (*where, chances[where])), strict=True):
        places[place][reading.alphabet[symbol]] = chance
    return list(map(_choices, places))


def _choices(chances: dict[str, float]) -> list[_Choice]:
    likeliest = sorted(chances.items(), key=itemgetter(1), reverse=True)[:MOST_CHOICES]
    return [
        (symbol, own, own >= LEAST_SHARE_OF_TWIN * (own + chances.get(_TWIN_OF.get(symbol, ""), 0)))
        for symbol, own in likeliest
    ]


def _shapes_spaced_like(reading: Reading, index: ShapeIndex) -> Shapes:
    """Those with a gap wherever one was surely seen: `WR 1R646` is not `WRI R646`."""
    shapes = index.every_shape
    if reading.gaps is not None:
        for gapped, chance in zip(index.with_gap_after, reading.gaps.tolist(), strict=False):
            if chance > SURE_GAP:
                shapes &= gapped
    # A row may break where no format has a gap.
    return shapes or index.every_shape


def _with_gaps(symbols: str, gaps: Iterable[bool]) -> str:
    return "".join(symbol + " " * bool(gap) for symbol, gap in itertools.zip_longest(symbols, gaps))
