"""Walks the index from the newest passes back, naming those that may meet a filter."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, select

from app.storage.counters import Counter
from app.storage.search import index, matching
from app.storage.search.filter import PassFilter
from app.storage.tables import passes, search_spans

BATCH_PASSES = 128
"""Candidates are gathered until there are this many, to save statements."""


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
    names = matching.needed_terms(filter)

    @lru_cache(maxsize=64)
    def in_block(block: int) -> dict[int, index.Bits]:
        bits = matching.candidates(filter, index.load(connection, block, names))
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
