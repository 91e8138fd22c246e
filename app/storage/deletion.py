"""Removes passes and pictures from every table that knows of them."""

import math
from collections.abc import Sequence
from itertools import accumulate

from sqlalchemy import Connection, delete, insert, update

from app.storage.counters import Counter
from app.storage.database import AnyRow
from app.storage.search import index
from app.storage.tables import dismissed_passes, passes, pictures

Rows = Sequence[AnyRow]

STEP_PICTURE_BYTES = 4_000_000


def one_step(rows: Rows, enough_bytes: float = math.inf) -> Rows:
    """The first few. Deleting is writing: new passes wait for it, and it needs room on the disk."""
    bytes_before = accumulate((row.picture_bytes for row in rows), initial=0)
    limit = min(enough_bytes, STEP_PICTURE_BYTES)
    return [row for row, before in zip(rows, bytes_before, strict=False) if before < limit]


def delete_passes(connection: Connection, rows: Rows) -> None:
    """Their pictures and events go with them, by the tables' foreign keys."""
    if not rows:
        return
    connection.execute(delete(passes).where(passes.c.number.in_([row.number for row in rows])))
    index.update(connection, [(row._asdict(), None) for row in rows])
    Counter.PICTURE_BYTES.add(connection, -sum(row.picture_bytes for row in rows))
    if in_view := [{"id": row.id} for row in rows if row.is_open]:
        connection.execute(insert(dismissed_passes), in_view)


def delete_pictures(connection: Connection, rows: Rows) -> None:
    if not rows:
        return
    numbers = [row.number for row in rows]
    connection.execute(delete(pictures).where(pictures.c.pass_number.in_(numbers)))
    connection.execute(update(passes).where(passes.c.number.in_(numbers)).values(picture_bytes=0))
    Counter.PICTURE_BYTES.add(connection, -sum(row.picture_bytes for row in rows))
