"""Keeps the bitmaps. The newest passes are not in them until they fill a span."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, delete, insert, select

from app.storage.counters import Counter
from app.storage.rows import Values
from app.storage.search import terms
from app.storage.tables import passes, search_bitmaps, search_spans

SPAN_PASSES = 2048
"""Passes are indexed this many at a time, with the range of their times."""
BLOCK_PASSES = 32 * SPAN_PASSES
"""The passes of one bitmap. Pass 1 is the lowest bit of the first byte of block 0."""

Bits = NDArray[np.uint8]

_NAMED = (
    search_bitmaps.c.block == bindparam("block"),
    search_bitmaps.c.term.in_(bindparam("terms", expanding=True)),
)
_LOAD = select(*search_bitmaps.c["term", "bits"]).where(*_NAMED)
_DELETE = delete(search_bitmaps).where(*_NAMED)
_INDEXED = passes.c["number", "first_seen_us", "key", "camera", "confidence_steps", "list_keys"]


def load(connection: Connection, block: int, names: Collection[str]) -> dict[str, Bits]:
    """A term that no pass of the block has is left out."""
    rows = connection.execute(_LOAD, {"block": block, "terms": list(names)}).all()
    return {term: np.frombuffer(bits, np.uint8) for term, bits in rows}


def is_behind(connection: Connection) -> bool:
    return Counter.PASSES.read(connection) - Counter.INDEXED_PASSES.read(connection) >= SPAN_PASSES


def add_span(connection: Connection) -> None:
    if not is_behind(connection):  # another process was first
        return
    numbers = Counter.INDEXED_PASSES.take(connection, SPAN_PASSES)
    in_span = select(*_INDEXED).where(passes.c.number.between(numbers[0], numbers[-1]))
    rows = [row._asdict() for row in connection.execute(in_span)]
    if times := [row["first_seen_us"] for row in rows]:
        span = {"span": numbers[0] // SPAN_PASSES, "oldest_us": min(times), "newest_us": max(times)}
        connection.execute(insert(search_spans), span)
        _flip(connection, [(row["number"], terms.of_row(row)) for row in rows])


def update(connection: Connection, changes: Sequence[tuple[Values, Values | None]]) -> None:
    """Each change is a row as it was and as it is now, or None if it was deleted."""
    indexed = Counter.INDEXED_PASSES.read(connection)
    flips = [
        (old["number"], terms.of_row(old) ^ (terms.of_row(new) if new else set()))
        for old, new in changes
        if old["number"] <= indexed
    ]
    _flip(connection, flips)


def _flip(connection: Connection, flips: Sequence[tuple[int, set[str]]]) -> None:
    blocks: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, names in flips:
        block, place = divmod(number - 1, BLOCK_PASSES)
        for name in names:
            blocks[block][name].append(place)
    for block, places in blocks.items():
        _flip_in_block(connection, block, places)


def _flip_in_block(connection: Connection, block: int, places: dict[str, list[int]]) -> None:
    stored = load(connection, block, places)
    rows = []
    for name, flipped in places.items():
        mask = np.zeros(BLOCK_PASSES, bool)
        mask[flipped] = True
        bits = np.packbits(mask, bitorder="little") ^ stored.get(name, 0)
        if bits.any():
            rows.append({"block": block, "term": name, "bits": bits.tobytes()})
    connection.execute(_DELETE, {"block": block, "terms": list(places)})
    if rows:
        connection.execute(insert(search_bitmaps), rows)
