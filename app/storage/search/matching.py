"""Tests a filter against a whole block of passes at once, with a bit for each pass."""

from collections.abc import Iterator

import numpy as np

from app.storage.rows import CONFIDENCE_STEPS
from app.storage.search import index, terms
from app.storage.search.filter import ANY_ONE, ANY_RUN, PassFilter
from app.storage.search.index import Bits

Bitmaps = dict[str, Bits]

Progress = dict[int, Bits]
"""For each n, the passes whose first n characters match the pattern so far."""


def needed_terms(filter: PassFilter) -> set[str]:
    names = set(_required_terms(filter))
    if filter.pattern is not None:
        names |= {terms.OVERLONG, *map(terms.length, range(terms.MAX_LENGTH + 1))}
        names |= set(_character_terms(filter.pattern, slack=int(filter.fuzzy)))
    if filter.min_confidence_steps:
        names |= set(map(terms.confidence_bit, range(terms.CONFIDENCE_BITS)))
    return names


def candidates(filter: PassFilter, bitmaps: Bitmaps) -> Bits:
    """All passes that meet the filter but for its times, and hardly any others."""
    found = np.full(index.BLOCK_PASSES // 8, 0xFF, np.uint8)
    for name in _required_terms(filter):
        found &= bitmaps.get(name, 0)
    if filter.min_confidence_steps:
        found &= ~_more_doubtful(CONFIDENCE_STEPS - filter.min_confidence_steps, found, bitmaps)
    if filter.pattern is not None and found.any():
        spelled = _matching(filter.pattern, filter.fuzzy, found, bitmaps)
        found &= spelled | bitmaps.get(terms.OVERLONG, 0)
    return found


def _required_terms(filter: PassFilter) -> Iterator[str]:
    if filter.camera:
        yield terms.camera(filter.camera)
    if filter.list:
        yield terms.on_list(filter.list)


def _character_terms(pattern: str, slack: int) -> Iterator[str]:
    for place, symbol in enumerate(pattern):
        runs_before = pattern.count(ANY_RUN, 0, place)
        last = terms.MAX_LENGTH if runs_before else place + slack
        if symbol not in (ANY_RUN, ANY_ONE):
            positions = range(max(0, place - runs_before - slack), last + 1)
            yield from (terms.character(symbol, position) for position in positions)


def _more_doubtful(doubt: int, among: Bits, bitmaps: Bitmaps) -> Bits:
    """Compares from the lowest bit up: a higher bit that differs overrules those below."""
    if doubt < 0:
        return among
    greater = np.zeros_like(among)
    for bit in range(terms.CONFIDENCE_BITS):
        has_bit = bitmaps.get(terms.confidence_bit(bit), np.uint8(0))
        greater = greater & has_bit if doubt >> bit & 1 else greater | has_bit
    return greater


def _matching(pattern: str, fuzzy: bool, among: Bits, bitmaps: Bitmaps) -> Bits:
    lengths = {n: bitmaps.get(terms.length(n)) for n in range(terms.MAX_LENGTH + 1)}
    with_length = {n: bits for n, bits in lengths.items() if bits is not None}
    longest = max(with_length, default=0)
    exact: Progress = {0: among}
    edited = _either(exact, _advance(exact, ANY_ONE, bitmaps, longest)) if fuzzy else {}
    for symbol in pattern:
        before, exact = exact, _advance(exact, symbol, bitmaps, longest)
        if fuzzy:
            wrong_or_extra = _advance(_either(before, exact), ANY_ONE, bitmaps, longest)
            missing, edited_earlier = before, _advance(edited, symbol, bitmaps, longest)
            edited = _either(edited_earlier, missing, wrong_or_extra)
    found = np.zeros_like(among)
    for n, bits in _either(exact, edited).items():
        found |= bits & with_length.get(n, 0)
    return found


def _advance(progress: Progress, symbol: str, bitmaps: Bitmaps, longest: int) -> Progress:
    if symbol == ANY_ONE:
        return {n + 1: bits for n, bits in progress.items() if n < longest}
    if symbol == ANY_RUN:
        spread = dict(progress)
        for n in range(min(progress, default=longest), longest):
            spread[n + 1] = spread[n] | progress[n + 1] if n + 1 in progress else spread[n]
        return spread
    having = {n: bitmaps.get(terms.character(symbol, n)) for n in progress}
    return {n + 1: progress[n] & bits for n, bits in having.items() if bits is not None}


def _either(*progresses: Progress) -> Progress:
    union: Progress = {}
    for progress in progresses:
        for n, bits in progress.items():
            union[n] = union[n] | bits if n in union else bits
    return union
