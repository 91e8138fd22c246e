"""Walks the index from the newest passes back, testing a whole block of them at once."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, select

from platewatch.app.passes.filter import ANY_ONE, ANY_RUN, CONFIDENCE_STEPS, PassFilter
from platewatch.app.storage.database.tables import Counter, passes, search_spans
from platewatch.app.storage.search import index
from platewatch.app.storage.search.index import Bits

Bitmaps = dict[str, Bits]

Progress = dict[int, Bits]
"""For each n, the passes whose first n characters match the pattern so far."""
BATCH_PASSES = 128
"""Candidates are gathered until there are this many, to save statements."""


def needed_terms(filter: PassFilter) -> set[str]:
    names = {index.of_tag(tag) for tags in filter.wanted_tags for tag in tags}
    if filter.pattern is not None:
        names |= {index.OVERLONG, *map(index.length, range(index.MAX_LENGTH + 1))}
        names |= set(_character_terms(filter.pattern, slack=int(filter.fuzzy)))
    if filter.min_confidence_steps:
        names |= set(map(index.confidence_bit, range(index.CONFIDENCE_BITS)))
    return names


def candidates(filter: PassFilter, bitmaps: Bitmaps) -> Bits:
    """All passes that meet the filter but for its times, and hardly any others."""
    found = np.full(index.BLOCK_PASSES // 8, 0xFF, np.uint8)
    for tags in filter.wanted_tags:
        found &= reduce(or_, (bitmaps.get(index.of_tag(tag), np.uint8(0)) for tag in tags))
    if filter.min_confidence_steps:
        found &= ~_more_doubtful(CONFIDENCE_STEPS - filter.min_confidence_steps, found, bitmaps)
    if filter.pattern is not None and found.any():
        spelled = _matching(filter.pattern, filter.fuzzy, found, bitmaps)
        found &= spelled | bitmaps.get(index.OVERLONG, 0)
    return found


def _character_terms(pattern: str, slack: int) -> Iterator[str]:
    for place, symbol in enumerate(pattern):
        runs_before = pattern.count(ANY_RUN, 0, place)
        last = index.MAX_LENGTH if runs_before else place + slack
        if symbol not in (ANY_RUN, ANY_ONE):
            positions = range(max(0, place - runs_before - slack), last + 1)
            yield from (index.character(symbol, position) for position in positions)


def _more_doubtful(doubt: int, among: Bits, bitmaps: Bitmaps) -> Bits:
    """Compares from the lowest bit up: a higher bit that differs overrules those below."""
    if doubt < 0:
        return among
    greater = np.zeros_like(among)
    for bit in range(index.CONFIDENCE_BITS):
        has_bit = bitmaps.get(index.confidence_bit(bit), np.uint8(0))
        greater = greater & has_bit if doubt >> bit & 1 else greater | has_bit
    return greater


def _matching(pattern: str, fuzzy: bool, among: Bits, bitmaps: Bitmaps) -> Bits:
    lengths = {n: bitmaps.get(index.length(n)) for n in range(index.MAX_LENGTH + 1)}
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
    having = {n: bitmaps.get(index.character(symbol, n)) for n in progress}
    return {n + 1: progress[n] & bits for n, bits in having.items() if bits is not None}


def _either(*progresses: Progress) -> Progress:
    union: Progress = {}
    for progress in progresses:
        for n, bits in progress.items():
            union[n] = union[n] | bits if n in union else bits
    return union


class Period(NamedTuple):
    since_us: int
    until_us: int


class Batch(NamedTuple):
    condition: ColumnElement[bool]
    later_newest_us: int | None
    """No pass of a later batch is newer than this. None if there is no later batch."""


def batches(connection: Connection, filter: PassFilter, period: Period) -> Iterator[Batch]:
    """Conditions on `number` that between them cover each matching pass once."""
    indexed = Counter.INDEXED_PASSES.read(connection)
    spans = _spans_newest_first(connection, period, indexed)
    newest = [*(newest_us for _, newest_us in spans), None]
    # With both ends given, no planner takes this for a large part of the table.
    yield Batch(passes.c.number.between(indexed + 1, Counter.PASSES.read(connection)), newest[0])
    gathered: list[int] = []
    for numbers, later in zip(_in_spans(connection, filter, spans), newest[1:], strict=True):
        gathered += numbers
        if len(gathered) >= BATCH_PASSES or (gathered and later is None):
            yield Batch(_among(gathered), later)
            gathered = []


def _spans_newest_first(
    connection: Connection, period: Period, indexed: int
) -> Sequence[tuple[int, int]]:
    span, oldest, newest = search_spans.c
    overlapping = newest >= period.since_us, oldest < period.until_us
    query = select(span, newest).where(span < indexed // index.SPAN_PASSES, *overlapping)
    return [(row[0], row[1]) for row in connection.execute(query.order_by(newest.desc())).all()]


def _in_spans(
    connection: Connection, filter: PassFilter, spans: Sequence[tuple[int, int]]
) -> Iterator[list[int]]:
    names = needed_terms(filter)

    @lru_cache(maxsize=64)
    def in_block(block: int) -> dict[int, index.Bits]:
        bits = candidates(filter, index.load(connection, block, names))
        by_span = bits.reshape(-1, index.SPAN_PASSES // 8)
        occupied = np.flatnonzero(by_span.any(axis=1)).tolist()
        return {block * len(by_span) + i: by_span[i] for i in occupied}

    for span, _ in spans:
        start = span * index.SPAN_PASSES
        bits = in_block(start // index.BLOCK_PASSES).get(span)
        if bits is None:
            yield []
        else:
            yield (np.flatnonzero(np.unpackbits(bits, bitorder="little")) + start + 1).tolist()


def _among(numbers: list[int]) -> ColumnElement[bool]:
    first, last = min(numbers), max(numbers)
    # Scanning one span is quicker than naming much of it.
    in_one_span = (first - 1) // index.SPAN_PASSES == (last - 1) // index.SPAN_PASSES
    return passes.c.number.between(first, last) if in_one_span else passes.c.number.in_(numbers)
